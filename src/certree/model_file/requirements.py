"""Whether a document's figures about requirements are those of the requirements that it lists."""

from certree.model.requirements import parse_requirements
from certree.model_file.schema import ClassifierDocument, Document


def check_requirements(document: Document) -> None:
    """Reports state that the tree meets its requirements, so the result must bear that out."""
    given = document.parameters.get("requirements")
    listed = given if isinstance(given, list) else [] if given is None else [given]
    if len(texts := [text for text in listed if isinstance(text, str)]) < len(listed):
        raise ValueError("requirements must be a list of texts")
    requirements = parse_requirements(texts)
    n_classes = len(document.classes.values) if isinstance(document, ClassifierDocument) else 0
    if (requirements or document.parameters.get("maximize") is not None) and n_classes != 2:
        raise ValueError("requirements and maximize need two classes")

    trained = document.result.requirement_values if document.result else {}
    if trained.keys() != set(texts):
        raise ValueError("its result must have a value for each requirement, and no other")
    for requirement in requirements:
        if not requirement.is_met_by(trained[requirement.text]):
            raise ValueError(f"its result does not meet the requirement {requirement.text!r}")
    if document.validation and document.validation.requirement_values.keys() != set(texts):
        raise ValueError("its validation must have a value for each requirement, and no other")
