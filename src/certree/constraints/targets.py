"""The names and positions by which rules refer to targets."""

import difflib
import reprlib
import unicodedata
from collections.abc import Sequence

from certree.constraints.syntax import as_typed


class Targets:
    """Looks targets up. Each error message continues a sentence that starts with the rule."""

    def __init__(self, count: int, names: Sequence[str] | None, n_helpers: int = 0) -> None:
        self._count, self._names = count, names
        self._positions = range(count + n_helpers)
        spelt = list(enumerate(names or ()))
        self._places = {_normal(name): place for place, name in spelt}
        self._places |= {name: place for place, name in spelt}

    def every(self) -> list[int]:
        return list(range(self._count))

    def named(self, name: str) -> list[int]:
        if (place := self._places.get(name, self._places.get(_normal(name)))) is not None:
            return [place]
        if self._names is None:
            if name == "y":
                return self.every()
            advice = "the targets have no names; pass them as a frame, or write y[0], y[1], ..."
        else:
            by_folded = {other.casefold(): other for other in self._names}
            close = difflib.get_close_matches(name.casefold()[:100], by_folded, n=1)
            advice = f"the targets are {reprlib.repr(list(self._names))}"
            if close:
                advice = f"did you mean {as_typed(by_folded[close[0]])}?"
        raise ValueError(f"names {reprlib.repr(name)}, which is not a target; {advice}")

    def at(self, position: int | slice) -> list[int]:
        size = len(self._positions)
        ends = [position] if isinstance(position, int) else [position.start, position.stop]
        highest = size - isinstance(position, int)
        if all(end is None or -size <= end <= highest for end in ends):
            chosen = self._positions[position]
            if places := [chosen] if isinstance(chosen, int) else list(chosen):
                return places
        raise ValueError(f"asks for no target, or one that is not among y[0] to y[{size - 1}]")


class UnknownTargets(Targets):
    """Accepts any name, so that a rule's form can be checked before there is data."""

    def __init__(self) -> None:
        super().__init__(0, None)

    def every(self) -> list[int]:
        return self.named("")

    def named(self, name: str) -> list[int]:
        return [self._places.setdefault(name, len(self._places))]

    def at(self, position: int | slice) -> list[int]:
        return self.named(f"y[{position}]")


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)
