"""What the columns of a file before version 6 leave unsaid, worked out from what it does hold."""

import re
from typing import Any

import numpy as np

from certree.model.columns import LEVEL_KEYS, Level, LevelType
from certree.model.tree import FEW_LEVELS
from certree.table.levels import type_of_text_levels

# Those files hold a level that is a date in the form in which pandas prints a timestamp.
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?([+-]\d\d:\d\d)?")


def complete_columns(document: Any) -> None:
    for column in document["columns"]["types"]:
        levels, is_category = column["levels"], column["kind"] == "category"
        has_levels = is_category or column["kind"] == "ordered"
        column["level_type"] = _level_type(levels) if has_levels else None
        column["has_many_levels"] = is_category and len(levels) + column["has_missing"] > FEW_LEVELS
        column["reading"] = {}
        # The file does not say how many rows had a level, so any of them may be rare.
        column["rare_levels"] = list(range(len(levels))) if is_category else []
    document["columns"] |= {
        "thresholds_to_round": [],
        "fine_thresholds": _fine_thresholds(document),
    }


def _level_type(levels: list[Level]) -> LevelType:
    if levels and not isinstance(levels[0], str):
        return "boolean" if isinstance(levels[0], bool) else "number"
    texts = list(map(str, levels))
    matches = list(filter(None, map(_TIMESTAMP.fullmatch, texts)))
    if len(matches) == len(texts) and len({bool(match[2]) for match in matches}) == 1:
        level_type: LevelType = "instant" if matches[0][2] else "date"
        if _are_distinct_times(texts, level_type):
            return level_type
    return type_of_text_levels(texts)


def _are_distinct_times(texts: list[str], level_type: LevelType) -> bool:
    try:
        return len(set(map(LEVEL_KEYS[level_type], texts))) == len(texts)
    except (ValueError, OverflowError):
        return False


def _fine_thresholds(document: Any) -> list[tuple[int, list[float]]]:
    """Guesses which thresholds float32 cannot express, as the training rows are gone. A threshold
    has only the digits that it took to separate two rows, so it counts as too fine if its last
    digit is worth less than two steps of float32."""
    splits = [node["split"] for node in document.get("nodes", ()) if node["split"]]
    pairs = [(split["column"], split["threshold"]) for split in splits]
    for tree in document.get("trees", ()):
        pairs += zip(tree["column"], tree["threshold"], strict=True)
    others = {one["column"] for one in document["columns"]["types"] if one["kind"] != "number"}
    pairs = [pair for pair in pairs if pair[1] and pair[0] not in others]
    thresholds = np.array([threshold for _, threshold in pairs], dtype=np.float64)
    with np.errstate(all="ignore"):
        step = np.spacing(abs(thresholds).astype(np.float32)).astype(np.float64)
        digits = thresholds / 10 ** np.ceil(np.log10(2 * step))
        is_coarse = (abs(digits - np.rint(digits)) < 1e-6) & (np.rint(digits) != 0)
    fine: dict[int, set[float]] = {}
    for at in np.flatnonzero(~is_coarse).tolist():
        fine.setdefault(pairs[at][0], set()).add(pairs[at][1])
    return [(column, sorted(own)) for column, own in fine.items()]
