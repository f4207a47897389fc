"""Station files on disk: exports as text, and the databases of logging programs."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.exports import LINE, Export, Reading, Settings
from gyre_kernels.stations.headings import Headings
from gyre_kernels.stations.sheets import read_export
from gyre_resources.core.documents import display_path
from gyre_resources.stations.feeds import Feed, ObservationFeed

MOST_TEXT_BYTES = 4 * 2**30
ROWS_AT_ONCE = 100_000
STATION_TABLES = ("observations", "archive")  # ambientweather2sqlite's and WeeWX's


def read_station_file(path: Path, feed: ObservationFeed, site_timezone: str | None) -> Export:
    settings = Settings(
        feed.columns, feed.units, feed.timezone, feed.date_order, feed.station, site_timezone
    )
    with errors_in(path):
        if format_of(path) == "sqlite":
            return _read_database(path, settings)
        return read_export(read_text(path, feed), settings)


def format_of(path: Path) -> Literal["parquet", "sqlite", "text"]:
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError("it is a workbook or is compressed", "Unpack it, or save it as CSV.")
    if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        return "parquet"
    return "sqlite" if start == b"SQLite format 3\0" else "text"


def read_text(path: Path, feed: Feed) -> str:
    """Only ASCII carries meaning here, so a degree sign in another encoding does no harm."""
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise InputError("it is over 4 GiB", "Split it by year, and name the parts with a glob.")
    text = path.read_text(feed.encoding, errors="replace")
    if "\0" in text[:200]:
        remedy = "If a spreadsheet saved it as Unicode text, set `encoding` to utf-16."
        raise InputError(f"it is not text in {feed.encoding.removesuffix('-sig')}", remedy)
    return text


@contextmanager
def errors_in(path: Path) -> Iterator[None]:
    """Name the file in an error that has at most a line for its place."""
    try:
        yield
    except InputError as error:
        if error.place and not error.place.isdigit():
            raise
        place = ":".join(filter(None, (display_path(path), error.place)))
        raise InputError(error.problem, error.remedy, place) from None
    except OSError as error:
        problem = f"cannot read: {error.strerror}"
        raise InputError(problem, "Check the path.", display_path(path)) from None


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Read-only and in one transaction, since its owner may be writing to it."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", 30, uri=True)) as db:
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        remedy = "Check that it is the right file, and that its folder may be written to."
        raise InputError(f"cannot read the database: {error}", remedy) from None


def column_names(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]


def query(db: sqlite3.Connection, sql: str, schema: pl.Schema) -> pl.DataFrame:
    cursor, parts = db.execute(sql), [schema.to_frame()]
    while rows := cursor.fetchmany(ROWS_AT_ONCE):
        columns = zip(schema.items(), zip(*rows, strict=True), strict=True)
        parts.append(
            pl.DataFrame([pl.Series(n, cells, kind, strict=False) for (n, kind), cells in columns])
        )
    return pl.concat(parts)


def _read_database(path: Path, settings: Settings) -> Export:
    with open_database(path) as db:
        table = next((table for table in STATION_TABLES if column_names(db, table)), "")
        names, units = column_names(db, table), _ambient_units(db, path)
        headings = Headings(
            [f"{name} ({units[name]})" if name in units else name for name in names]
        )
        if not (layout := headings.layout(settings.columns)):
            remedy = "Gyre reads ambientweather2sqlite's and WeeWX's. Export others as CSV."
            raise InputError("the database has no table of readings", remedy)
        reading = Reading(headings, layout, settings)
        return reading.read(_cells(db, table, names, reading.places, reading.time))


def _cells(
    db: sqlite3.Connection, table: str, names: list[str], places: list[int], times: Sequence[int]
) -> pl.DataFrame:
    quoted = ['"{}"'.format(names[place].replace('"', '""')) for place in places]
    kinds = {str(place): pl.String() if place in times else pl.Float64() for place in places}
    cells = query(db, f"SELECT {', '.join(quoted)} FROM {table}", pl.Schema(kinds))
    whole_seconds = (pl.col(str(p)).str.replace(r"(:\d\d)\.\d+", "${1}") for p in times)
    return cells.with_columns(whole_seconds).with_row_index(LINE, 1)


def _ambient_units(db: sqlite3.Connection, path: Path) -> dict[str, str]:
    """ambientweather2sqlite notes the console's units in a table or, formerly, in a file."""
    if column_names(db, "aw2sqlite_sensor_columns"):
        noted = "SELECT column_name, unit FROM aw2sqlite_sensor_columns WHERE unit IS NOT NULL"
        if units := dict(db.execute(noted)):
            return units
    try:
        metadata = json.loads(path.with_name(f"{path.stem}_metadata.json").read_bytes())
        return dict(metadata["databases"][path.stem]["tables"]["observations"]["units"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
