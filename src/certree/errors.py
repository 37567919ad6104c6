"""The package's own exceptions."""


class ModelFileError(ValueError):
    """A file is damaged, is not a certree model, or comes from a newer release."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, is for another problem, or comes from a newer release."""


class SolverError(RuntimeError):
    """A solver failed, or its answer broke the rules. No prediction is made from it."""
