"""A document as JSON in UTF-8, whatever Python's strings may hold."""

import json
import re
from typing import Any

# The schema would build an error for each unknown key. No real object has nearly this many.
_MOST_KEYS = 1000
# UTF-8 has no surrogates, which Python gives for bytes that it could not decode, so they are
# escaped. A reader would join two escapes into one character, so a surrogate that follows a high
# one is written as its three bytes instead.
_SURROGATE = re.compile(r"(?<![\ud800-\udbff])[\ud800-\udfff]")


def encoded(document: dict[str, Any]) -> bytes:
    text = json.dumps(document, default=str, ensure_ascii=False, separators=(",", ":")) + "\n"
    text = _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode("utf-8", "surrogatepass")


def decoded(content: bytes) -> Any:
    try:
        return json.loads(content, object_hook=_with_few_keys)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _with_few_keys(entries: dict[str, Any]) -> dict[str, Any]:
    if len(entries) > _MOST_KEYS:
        raise ValueError(f"an object has over {_MOST_KEYS:,} keys")
    return entries
