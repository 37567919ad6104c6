"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option


def _separator(text: str) -> str:
    separator = "\t" if text in {"tab", r"\t"} else text
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise typer.BadParameter("give one character of ASCII, or 'tab'")
    return separator


Data = Annotated[
    Path, Argument(metavar="DATA", help="A CSV or TSV file, gzipped or not, xlsx or Parquet.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file written by fit --out.")]
Separator = Annotated[
    str | None,
    Option(parser=_separator, metavar="CHAR", help="Between cells, if it is not found by itself."),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Such as cp1250, for text that is not Unicode.")
]
KeepCase = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Its a and A are two levels; may be repeated.")
]
IgnoreCase = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Its a and A are one level; may be repeated.")
]
TotalRow = Annotated[
    Literal["keep", "skip"] | None, Option(help="Whether a row named Total is data.")
]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The decimal mark, if the numbers leave it open.")
]
NoHeader = Annotated[
    bool, Option("--no-header", help="The file has none; its columns are column1, column2, ...")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook to read.")]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    Option(help="The order of day, month and year, if the dates leave it open."),
]
Missing = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="A further spelling of a missing value; may be repeated."),
]
KnownTarget = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="The true values; by default, the model's own target."),
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="The column of the rows' weights.")]
SkipMissingTarget = Annotated[
    bool, Option("--skip-missing-target", help="Leave out the rows without a target.")
]
Page = Annotated[
    Path | None, Option(metavar="FILE", help="Also write a page, such as report.html.")
]
Json = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
Reward = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="For a policy, one action's reward; repeat it for each action."),
]
Treatment = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="For a policy, the arm that each row got; --target is its outcome."
    ),
]
Event = Annotated[
    str | None,
    Option(metavar="COLUMN", help="For survival, 1 or 0: whether the event came at time --target."),
]
