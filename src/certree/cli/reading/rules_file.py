"""A text file with a rule on each line."""

from pathlib import Path

from certree.cli.reading.delimited import decode

_MOST_BYTES = 10 * 2**20


def read_rules(path: Path) -> list[str]:
    """Without blank lines, and those that start with #."""
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise ValueError(f"{path} is over the limit of {_MOST_BYTES // 2**20} MB for a rules file")
    if (text := decode(content)) is None:
        raise ValueError(f"{path} is not a text file; save the rules as plain text in UTF-8")
    lines = [line.strip() for line in text.splitlines()]
    if not (rules := [line for line in lines if line and not line.startswith("#")]):
        raise ValueError(f"{path} holds no rules")
    return rules
