"""From the text of a rule to its syntax tree. Nothing is compiled to code or evaluated."""

import ast
import keyword
import re

_QUOTED_NAME = r"`(?:[^`]|``)+`"
_SIGNS = {
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
}
_MASKED = re.compile(rf"{_QUOTED_NAME}|[\s{''.join(_SIGNS)}]")
# Python only warns of these: a number run into a word, as in "1or b", and some escapes in text.
_SLIPS = re.compile(r"(?<!\w)\d[\w.]*?(and|else|for|if|in|is|not|or)|\\")
_BACKTICKS = "a name with spaces or signs goes in backticks, as in `net sales` >= 0"
_HINTS = {
    r"(?<![<>=!])=(?![<>=])": "equality is written ==",
    r"=[<>]": "write <= or >=",
    r"\b(if|then)\b": "write 'if a > 0 then b >= 5' as 'a <= 0 or b >= 5'",
    r"&|\||\b(AND|OR|And|Or)\b": "join conditions with 'and' or 'or'",
    r"\d\s*%": "write 5% as 0.05",
    r"(?<![\w.])[\d.]+\s*(?!and\b|or\b|e[-+]?\d)[^\W\d]": "write 2*a for two times a",
}


class Source:
    """Names in backticks are masked byte for byte, so a node's offsets fit the rule as typed."""

    def __init__(self, rule: str) -> None:
        self._typed = rule.strip().encode(errors="replace")
        masked = _MASKED.sub(_mask, self._typed.decode())
        _refuse_several_lines(self._typed.decode())
        if re.search(r"\S#", masked):
            raise ValueError(f"has a # that would hide the rest of it; {_BACKTICKS}")
        has_text = re.match(r"[^#]*['\"]", masked)  # in which a # would start no comment
        try:
            if _SLIPS.search(masked if has_text else masked.partition("#")[0]):
                raise SyntaxError
            self.root = ast.parse(masked, mode="eval").body
        except (SyntaxError, ValueError):
            raise ValueError(f"is malformed; {_hint(masked)}") from None

    def text_of(self, node: ast.expr) -> str:
        return self._typed[node.col_offset : node.end_col_offset].decode()

    def name_of(self, node: ast.Name) -> str:
        text = self.text_of(node)
        return text[1:-1].replace("``", "`") if re.fullmatch(_QUOTED_NAME, text) else text


def names_in(rule: str) -> set[str]:
    """All that the rule may refer to a column by, such as total and X[2]."""
    source = Source(rule)
    nodes = list(ast.walk(source.root))
    words = {node.func for node in nodes if isinstance(node, ast.Call)}
    subscripts = [node for node in nodes if isinstance(node, ast.Subscript)]
    words |= {node.value for node in subscripts}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in words]
    typed = {source.name_of(node) for node in names if source.text_of(node) != "all"}
    return typed | set(map(source.text_of, subscripts))


def as_typed(name: str) -> str:
    """How a rule must spell this name."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and name != "all"
    return name if is_plain else "`" + name.replace("`", "``") + "`"


def _refuse_several_lines(rule: str) -> None:
    """Two rules on two lines, such as "a <= 1" and "-b <= 0", must not be read as one."""
    depth = 0
    for line in re.sub(_QUOTED_NAME, "_", rule).splitlines()[:-1]:
        if not (depth := depth + line.count("(") - line.count(")")) or "#" in line:
            raise ValueError(
                "has several lines; give a list of rules, or put one long rule in brackets"
            )


def _mask(match: re.Match[str]) -> str:
    size = len(match[0].encode())
    return "_" * size if match[0].startswith("`") else _SIGNS.get(match[0], "").ljust(size)


def _hint(masked: str) -> str:
    if masked.count("(") != masked.count(")") or "`" in masked:
        return "a bracket or a backtick is left open"
    hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, masked))
    return next(hints, f"a rule reads like a + b == total, and {_BACKTICKS}")
