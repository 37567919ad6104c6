"""Comparing names and levels as a person would, and putting counts into words."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence


def folded(text: str) -> str:
    """Without the differences of case, character width and kind of space."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def outline(text: str) -> str:
    """What is left of a label or level when the usual slips of typing are taken away."""
    return folded(text).replace(" ", "").rstrip(".")


def lookalikes(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    first_spelling: dict[str, str] = {}
    for text in texts:
        first = first_spelling.setdefault(outline(text), text)
        if first != text:
            yield first, text


def with_accents_merged(texts: Sequence[str]) -> list[str]:
    """An accent may be one character with its letter or two. A file that has both means one."""
    known = set(texts)
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    return [one if one in known else text for one, text in zip(composed, texts, strict=True)]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most} more" * (len(items) > most)


def abridged(lines: list[str], most: int = 20) -> list[str]:
    rest = len(lines) - most
    return lines[:most] + [f"and {counted(rest, 'more note')} like these"] * (rest > 0)
