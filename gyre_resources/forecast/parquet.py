"""Users' tables in Gyre's own layout, as Parquet files hold them."""

from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.arrays import TIME
from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES
from gyre_resources.core.documents import display_path
from gyre_resources.core.names import suggest

EARLIEST, LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
MOST_SOURCES = 64


def read_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        place = display_path(path)
        raise InputError("not a readable Parquet file", "Export it as Parquet.", place) from None


def read_observations(path: Path) -> pl.DataFrame:
    return _checked(read_parquet(path), ("time",), display_path(path))


def checked_forecasts(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    table = _checked(table, ("source", "issued_at", "valid_at"), display_path(path))
    if (count := table["source"].n_unique()) > MOST_SOURCES:
        problem = f"it has {count} sources, and the limit is {MOST_SOURCES}"
        raise InputError(problem, "Name a source by its model, not its run.", display_path(path))
    return table


def stamped(table: pl.DataFrame, made_at: str, delay: timedelta) -> pl.DataFrame:
    """With `available_at`. A row is never available before it was made, whatever its file says."""
    stated = pl.col("available_at") if "available_at" in table else pl.lit(None, TIME)
    available_at = pl.max_horizontal(stated.fill_null(pl.col(made_at) + delay), made_at)
    return table.with_columns(available_at=available_at)


def _checked(table: pl.DataFrame, keys: tuple[str, ...], place: str) -> pl.DataFrame:
    table = _known_columns(table, keys, place)
    table = table.filter(~pl.all_horizontal(pl.all().is_null()))
    table = pl.DataFrame([_typed(column, f"{place}: {column.name}") for column in table])
    for key in keys:
        if table[key].has_nulls():
            problem = f"{table[key].null_count()} rows have no value"
            raise InputError(problem, "Fill them in, or remove those rows.", f"{place}: {key}")
    return table


def _known_columns(table: pl.DataFrame, keys: tuple[str, ...], place: str) -> pl.DataFrame:
    """Other columns are left alone, unless one looks like a misspelt variable."""
    known, columns = [*keys, "available_at", *HOURLY_VARIABLES], {}
    for column in table.columns:
        if (name := column.strip().lower()) in columns:
            raise InputError(f"two columns are named '{name}'", "Remove one of them.", place)
        columns[name] = column
    for key in keys:
        if key not in columns:
            remedy = f"It needs {', '.join(keys)}; it has {', '.join(table.columns[:20])}."
            raise InputError(f"the column '{key}' is missing", remedy, place)
    absent = [name for name in HOURLY_VARIABLES if name not in columns]
    for name in columns.keys() - known:
        if meant := get_close_matches(name, absent, n=1, cutoff=0.8):
            remedy = f"Convert it to '{meant[0]}' or, if it is something else, remove it."
            raise InputError(f"unknown column '{columns[name]}'", remedy, place)
    if len(absent) == len(HOURLY_VARIABLES):
        raise InputError("no column is a known variable", suggest("", HOURLY_VARIABLES), place)
    return table.select(
        pl.nth(table.columns.index(columns[n])).alias(n) for n in known if n in columns
    )


def _typed(column: pl.Series, place: str) -> pl.Series:
    if column.name == "source":
        return column.cast(pl.String).str.strip_chars()
    return _numbers(column, place) if column.name in HOURLY_VARIABLES else _times(column, place)


def _numbers(column: pl.Series, place: str) -> pl.Series:
    """A stray impossible value is dropped later; many of them betray another unit."""
    try:
        values = column.cast(pl.Float32).fill_nan(None)
    except pl.exceptions.PolarsError:
        raise InputError("not all values are numbers", "Leave gaps empty.", place) from None
    variable = HOURLY_VARIABLES[column.name]
    impossible = values.filter(~values.is_between(variable.low, variable.high + 0.05))
    if len(impossible) > 0.2 * values.count() and impossible.n_unique() > 2:  # not a code for gaps
        problem = (
            f"{len(impossible)} of {values.count()} values are impossible, as {impossible[0]:g}"
        )
        remedy = f"Convert them to the unit in its name, from {variable.low} to {variable.high}."
        raise InputError(problem, remedy, place)
    return values


def _times(column: pl.Series, place: str) -> pl.Series:
    """Times without a zone are UTC, as the layout says."""
    if column.dtype == pl.String:
        try:
            if not column.str.contains(r"^\d{4}-").all():
                raise pl.exceptions.ComputeError
            column = column.str.to_datetime(time_zone="UTC")
        except pl.exceptions.PolarsError:
            remedy = "Store timestamps, or write them all like 2026-03-01T06:00:00Z."
            raise InputError("the text is not ISO 8601 times", remedy, place) from None
    if column.dtype not in (pl.Datetime, pl.Null):
        raise InputError(f"it holds {column.dtype}, not times", "Store timestamps.", place)
    times = column.cast(TIME)
    if not times.is_between(EARLIEST, LATEST).all():
        problem = f"some times are outside {EARLIEST.year} to {LATEST.year}"
        raise InputError(problem, "Check the unit that they were converted from.", place)
    return times
