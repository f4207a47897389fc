"""A CSV file of points, as a spreadsheet or a person writes it."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import display_path
from gyre_resources.terrain.options import MAX_POINTS, Point

MAX_BYTES = 50_000_000
HEADER_WITHIN_LINES = 50
SEPARATORS = ",;\t| "
HEADINGS = {
    "x": ("x", "easting"),
    "y": ("y", "northing"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "latitude": ("latitude", "lat"),
    "name": ("name", "label", "mast", "station", "id"),
}
PAIRS = (("x", "y"), ("longitude", "latitude"))
UNIT = r"[(\[]?(m|deg|°)[)\]]?"
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")


def read_points(path: Path) -> list[Point]:
    name = display_path(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"too large: over {MAX_BYTES:,} bytes", "Use the maps instead.", name)
    try:
        text = path.read_text(encoding="utf-8-sig")
        separator, start, width, columns = _header(text.split("\n")[:HEADER_WITHIN_LINES], name)
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except (UnicodeDecodeError, csv.Error):
        raise InputError("it is not CSV in UTF-8", "Save it as 'CSV UTF-8'.", name) from None
    rows = [(n, row) for n, row in rows if n > start and any(row) and not _is_comment(row, columns)]
    if not 0 < len(rows) <= MAX_POINTS:
        raise InputError(f"it has {len(rows):,} points", f"Give 1 to {MAX_POINTS:,}.", name)
    mark = _decimal_mark(cell for _, row in rows for cell in _position(row, columns))
    return [_point(row, width, columns, mark, f"{name}:{line}") for line, row in rows]


def _header(lines: list[str], name: str) -> tuple[str, int, int, dict[str, int]]:
    """The separator, the header's line and width, and the columns that are read."""
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            words = [re.sub(rf"^#\s*|[\s_(\[]+{UNIT}$", "", c.strip().lower()) for c in cells]
            found = {
                key: words.index(spelling)
                for key, spellings in HEADINGS.items()
                for spelling in reversed(spellings)
                if spelling in words
            }
            for pair in PAIRS:
                if set(pair) <= found.keys() and (separator != " " or not set(line) & set(",;")):
                    if any(words.count(words[found[key]]) > 1 for key in pair):
                        problem = "two columns have the same name"
                        raise InputError(problem, "Remove one.", f"{name}:{number}")
                    columns = {key: found[key] for key in (*pair, "name") if key in found}
                    return separator, number, len(cells), columns
    raise InputError("it has no columns x and y", "Start it with the line x,y.", name)


def _is_comment(row: list[str], columns: dict[str, int]) -> bool:
    """Or a row of units. A point may well be named #1."""
    if row[0].startswith("#"):
        return columns.get("name") != 0 or not any(row[2:])
    return all(re.fullmatch(UNIT, cell) for cell in _position(row, columns))


def _position(row: list[str], columns: dict[str, int]) -> list[str]:
    return [cell for key, cell in _cells(row, columns).items() if key != "name"]


def _decimal_mark(cells: Iterable[str]) -> str | None:
    """The one that the file shows beyond doubt, where it shows only one."""
    ungrouped = (cell for cell in cells if not GROUPED.fullmatch(cell))
    marks = {re.sub(r"[^.,]", "", cell)[-1:] for cell in ungrouped} - {""}
    return marks.pop() if len(marks) == 1 else None


def _point(
    row: list[str], width: int, columns: dict[str, int], mark: str | None, place: str
) -> Point:
    if any(row[width:]):
        remedy = "Write decimals with a point, and put quotes around a name with a comma."
        raise InputError("the row has more values than the header has names", remedy, place)
    cells = _cells(row, columns)
    name = re.sub(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]", "", cells.pop("name", "")) or None
    numbers = {key: _number(text, mark, key, place) for key, text in cells.items()}
    try:
        return Point.model_validate({"name": name, **numbers})
    except ValidationError:
        raise InputError("the point is not on the earth", "Check its numbers.", place) from None


def _cells(row: list[str], columns: dict[str, int]) -> dict[str, str]:
    return {key: row[column] if column < len(row) else "" for key, column in columns.items()}


def _number(written: str, mark: str | None, key: str, place: str) -> float:
    text = re.sub(r"[\s'’]", "", written).replace("−", "-")
    if grouped := re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", text):
        if grouped[2] or grouped[3] or (mark and mark != grouped[1]):
            text = text.replace(grouped[1], "")
        elif grouped[1] == "," and not mark:
            problem = f"in '{written}' the comma may mark decimals or thousands"
            raise InputError(problem, "Write decimals with a point, and thousands unmarked.", place)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        problem = f"{key} is '{written}', not a number" if written else f"{key} is missing"
        raise InputError(problem, "Correct the row, or remove it.", place) from None
