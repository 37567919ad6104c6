"""The names and positions by which rules refer to targets, and to columns of X."""

import difflib
import reprlib
import unicodedata
from collections.abc import Sequence
from functools import cached_property

from certree.constraints.formulas import Formula, column
from certree.constraints.syntax import as_typed
from certree.model.columns import Columns

_KINDS = {"date": "dates", "ordered": "levels", "category": "levels"}
# With more columns than this, a misspelt name gets no suggestion from among them.
_MOST_COLUMNS_COMPARED = 10_000


class Names:
    """Looks names up. Each error message continues a sentence that starts with the rule."""

    are_known = True

    def __init__(
        self,
        count: int,
        names: Sequence[str] | None,
        n_helpers: int = 0,
        columns: Columns | None = None,
    ) -> None:
        self._count, self._names, self._columns = count, names, columns
        self._positions = range(count + n_helpers)
        self._places = _places_of(names or ())

    def every(self) -> list[int]:
        return list(range(self._count))

    def named(self, name: str) -> list[int] | Formula:
        """A target's name wins over a column's."""
        if (place := _place_in(self._places, name)) is not None:
            return [place]
        if self._names is None and name == "y":
            return self.every()
        return self._column_named(name)

    def at(self, position: int | slice) -> list[int]:
        if places := _chosen(self._positions, position):
            return places
        last = len(self._positions) - 1
        raise ValueError(f"asks for no target, or one that is not among y[0] to y[{last}]")

    def columns_at(self, position: int | slice) -> list[Formula]:
        if self._columns is None:
            raise ValueError("names a column of X, so it needs X")
        if places := _chosen(range(self._columns.count), position):
            return list(map(self._column, places))
        last = self._columns.count - 1
        raise ValueError(f"asks for no column, or one that is not among X[0] to X[{last}]")

    @cached_property
    def _column_names(self) -> list[str]:
        columns = self._columns
        return list(map(columns.name_of, range(columns.count))) if columns else []

    @cached_property
    def _column_places(self) -> dict[str, int]:
        return _places_of(self._column_names)

    def _column_named(self, name: str) -> Formula:
        if (place := _place_in(self._column_places, name)) is not None:
            return self._column(place)
        others = [*self._column_names[:_MOST_COLUMNS_COMPARED], *(self._names or ())]
        by_folded = {other.casefold(): other for other in others}
        if close := difflib.get_close_matches(name.casefold()[:100], by_folded, n=1):
            advice = f"did you mean {as_typed(by_folded[close[0]])}?"
        elif self._names is None:
            advice = "the targets have no names; pass them as a frame, or write y[0], y[1], ..."
        else:
            advice = f"the targets are {reprlib.repr(list(self._names))}"
        if self._columns is None:
            raise ValueError(
                f"names {reprlib.repr(name)}, which needs X if it is a column, and is not a "
                f"target; {advice}"
            )
        raise ValueError(
            f"names {reprlib.repr(name)}, which is not a column of X and not a target; {advice}"
        )

    def _column(self, place: int) -> Formula:
        assert self._columns
        if kind := _KINDS.get(self._columns.type_of(place).kind):
            name = reprlib.repr(self._columns.name_of(place))
            raise ValueError(f"names the column {name}, which holds {kind} and not numbers")
        return column(place)


class AnyColumns(Names):
    """Takes any other name for a column, so that a rule can be checked before there is an X."""

    are_known = False

    def columns_at(self, position: int | slice) -> list[Formula]:
        return [column(0)]

    def _column_named(self, name: str) -> Formula:
        return column(0)


class AnyNames(AnyColumns):
    """The same before the targets are known. A name may then be one of those too."""

    def __init__(self) -> None:
        super().__init__(1, ())

    def at(self, position: int | slice) -> list[int]:
        return [self._places.setdefault(f"y[{position}]", 1 + len(self._places))]


def _chosen(places: range, position: int | slice) -> list[int]:
    size = len(places)
    ends = [position] if isinstance(position, int) else [position.start, position.stop]
    if not all(end is None or -size <= end <= size - isinstance(position, int) for end in ends):
        return []
    return [places[position]] if isinstance(position, int) else list(places[position])


def _places_of(names: Sequence[str]) -> dict[str, int]:
    spelt = list(enumerate(names))
    return {_normal(name): place for place, name in spelt} | {name: place for place, name in spelt}


def _place_in(places: dict[str, int], name: str) -> int | None:
    return places.get(name, places.get(_normal(name)))


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)
