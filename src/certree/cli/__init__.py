"""The `certree` command, built on the public interface."""
