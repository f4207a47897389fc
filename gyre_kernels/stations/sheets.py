"""Finds the table in a text, whatever separates its cells and whatever stands above it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.cells import CellError, read_numbers
from gyre_kernels.stations.exports import LINE, Export, Reading, Settings
from gyre_kernels.stations.headings import Headings
from gyre_kernels.stations.layouts import PLAIN, Layout
from gyre_kernels.stations.times import DateOrder, read_instants
from gyre_kernels.stations.units import QUANTITIES, plain

SEPARATORS = ",;\t| "  # the last stands for any run of spaces
INDOOR = ("indoor", "inside", "innen")
FORECAST_KEYS = ("source", "issued_at", "valid_at")
HEADINGS_WITHIN_LINES, MOST_COLUMNS = 200, 2000


@dataclass(frozen=True)
class Sheet:
    """A guess at the table in a text."""

    text: str
    line: int  # of the headings, from 1
    start: int  # of the line after them
    separator: str
    headings: Headings
    stacked: bool

    def cells(self, places: Sequence[int]) -> pl.DataFrame:
        """The text of those columns, each named for its place, and each row's LINE."""
        width, body = len(self.headings.written), self.text[self.start :]
        if self.separator == " ":
            body = _single_spaced(body)
        # The first row sets the width: one more than the headings', to catch rows that overflow.
        rows = pl.scan_csv(
            (self.separator * width + "\n" + body).encode(),
            has_header=False,
            separator=self.separator,
            schema=dict.fromkeys(map(str, range(width + 1)), pl.String()),
            truncate_ragged_lines=True,
        ).with_row_index(LINE, self.line)
        try:
            cells = rows.select(LINE, *map(str, places), str(width)).collect()
        except pl.exceptions.PolarsError:
            raise InputError("its quotation marks do not pair up", "Export it again.") from None
        if len(long := cells.filter(pl.col(str(width)).str.contains(r"\d"))):
            remedy = "If numbers have decimal commas, separate the cells with semicolons."
            raise InputError("the row has more cells than headings", remedy, str(long[LINE][0]))
        return cells[1:]


def read_export(text: str, settings: Settings) -> Export:
    """An error's place is its line, if it has one."""
    found: list[tuple[Sheet, Layout]] = []
    for sheet in possible_sheets(text):
        if found and _is_row_of(found[-1][0], sheet):
            break
        is_new = all(sheet.headings.written != other.headings.written for other, _ in found)
        if is_new and (layout := sheet.headings.layout(settings.columns, sheet.stacked)):
            found.append((sheet, layout))
    if found:
        # A title or a preamble may name a time and a temperature too, but it stands higher up.
        sheet, layout = max(found, key=lambda each: (each[1] is not PLAIN, each[0].line))
        reading = Reading(sheet.headings, layout, settings)
        return reading.read(sheet.cells(reading.places))
    remedy = (
        "Name them, as in `columns: {time: [Date, Hour], temp_c: Outside}`. "
        f"The file begins: {text.strip()[:200].partition(chr(10))[0]!r}."
    )
    raise InputError("no line of headings names a time and an outdoor reading", remedy)


def read_forecast_sheet(
    text: str, variables: Iterable[str], zone: str | None, order: DateOrder | None
) -> pl.DataFrame:
    """A table under Gyre's own names, in which times without a zone are UTC unless one is given."""
    keyed = (s for s in possible_sheets(text) if None not in map(s.headings.place, FORECAST_KEYS))
    if not (sheet := next(keyed, None)):
        raise InputError(f"no line of headings names {', '.join(FORECAST_KEYS)}", "Add one.")
    names = (*FORECAST_KEYS, "available_at", *variables)
    places = {name: place for name in names if (place := sheet.headings.place(name)) is not None}
    cells = sheet.cells(list(places.values()))
    cells = cells.select(LINE, **{name: str(place) for name, place in places.items()})
    cells = cells.filter(pl.any_horizontal(pl.col("issued_at", "valid_at").str.contains(r"\d")))

    def read(column: pl.Series) -> pl.Series:
        if column.name.endswith("_at"):
            return read_instants(column, order, zone or "UTC")
        if column.name == "source":
            return column
        dimension = QUANTITIES[column.name].dimension if column.name in QUANTITIES else None
        return read_numbers(column, dimension)[0]

    try:
        return pl.DataFrame([read(column) for column in cells.drop(LINE)])
    except CellError as error:
        raise error.at(cells[LINE]) from None


def possible_sheets(text: str) -> Iterator[Sheet]:
    above = ""
    for number, match in enumerate(islice(re.finditer(".*\n?", text), HEADINGS_WITHIN_LINES), 1):
        line = match[0][: 50 * MOST_COLUMNS].rstrip("\n")
        marks = sorted(SEPARATORS[:-1], key=line.count, reverse=True)
        for separator in [mark for mark in marks if mark in line] or " ":
            with suppress(csv.Error):
                alone, stacked = _headings(above, line, separator)
                if 1 < len(alone) <= MOST_COLUMNS:
                    yield Sheet(text, number, match.end(), separator, Headings(stacked), True)
                    yield Sheet(text, number, match.end(), separator, Headings(alone), False)
        above = line if line.strip(SEPARATORS) else above


def _headings(above: str, line: str, separator: str) -> tuple[list[str], list[str]]:
    """A line's cells, and the same with the words that stand over each."""
    if separator == " ":
        words, upper = (list(re.finditer(r"\S+", text)) for text in (line, above))
        cells = [word[0] for word in words]
        over = [
            " ".join(u[0] for u in upper if u.start() < word.end() and word.start() < u.end())
            for word in words[:MOST_COLUMNS]
        ]
    else:
        cells, over = (next(csv.reader([text], delimiter=separator), []) for text in (line, above))
    over += [""] * len(cells)
    # Over a group of columns stands one title, and those under "Indoor" must carry it.
    titles = [plain(title) for title in over]
    groups: Iterable[str] = accumulate(titles, lambda left, title: title or left)
    cells = [f"Indoor {c}" if g in INDOOR else c for g, c in zip(groups, cells, strict=False)]
    return cells, [f"{top} {cell}" for top, cell in zip(over, cells, strict=False)]


def _is_row_of(table: Sheet, line: Sheet) -> bool:
    if line.stacked or line.separator != table.separator:
        return False
    cells = list(filter(None, line.headings.written))
    return 2 * sum(bool(re.match(r"\W*\d", cell)) for cell in cells) >= len(cells) > 0


def _single_spaced(text: str) -> str:
    lines = pl.Series([text]).str.replace_all(r"(?m)^ +| +$", "").str.replace_all(" {2,}", " ")
    return str(lines.str.replace_all(r"(?i)(:\d\d) ([ap]m?)\b", "${1}${2}").item())
