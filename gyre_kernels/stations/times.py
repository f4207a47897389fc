"""Written times as instants. A date or a time of day is read once, however often it occurs."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal, NamedTuple

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.cells import CellError, first_row

DateOrder = Literal["dmy", "mdy", "ymd"]

TIME = pl.Datetime("us", "UTC")
YEARS = range(1900, 2100)
SPREADSHEET_EPOCH_DAYS = 25569  # 1970-01-01, as spreadsheets count days
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
CLOCK = (
    r"(?i)^(?<h>\d\d?):(?<m>[0-5]\d)(?::(?<s>[0-5]\d(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?(?:m\.?)?)?"
    r"\s*(?<zone>(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zh>\d\d?):?(?<zm>\d\d)?)?)$"
)
FIXED_ZONE = re.compile(r"(?:UTC|GMT)?\s*([-+])(\d\d?):?(\d\d)?", re.IGNORECASE)


class Stamps(NamedTuple):
    wall: pl.Series  # as the station's clock showed it
    offset_s: pl.Series  # from UTC, where the cell says
    note: str = ""  # what was inferred


def read_stamps(cells: pl.Series, order: DateOrder | None = None) -> Stamps:
    """Every cell must hold a time."""
    text = cells.cast(pl.String).str.strip_chars()
    at = text.str.find(r"\d\d?:\d\d")
    if not at.count():
        return _from_numbers(text)
    at = at.fill_null(text.str.len_bytes())  # spreadsheets leave out midnight
    dates, clocks = text.str.slice(0, at), text.str.slice(at, None)
    days, note = _days(dates.unique(maintain_order=True).to_list(), order)
    day = dates.replace_strict(days, return_dtype=pl.Date)
    clock = clocks.to_frame("text").join(_clocks(clocks), "text", "left", maintain_order="left")
    wall = day.cast(pl.Datetime("us")) + clock["since_midnight"]
    _refuse_unread(text, wall)
    return Stamps(wall, clock["offset_s"], note)


def read_instants(cells: pl.Series, order: DateOrder | None, zone: str | None) -> pl.Series:
    """For a column in no particular order, in which a cell may be empty."""
    written = cells.filter(cells.str.contains(r"\d")).unique(maintain_order=True)
    try:
        instants = to_utc(read_stamps(written, order), zone)
    except CellError as error:
        error.row = first_row(cells == written[error.row])
        raise
    return cells.replace_strict(written, instants, default=None, return_dtype=TIME)


def to_utc(stamps: Stamps, zone: str | None, standard: bool = False) -> pl.Series:
    """`standard` is a clock that ignores daylight saving. `zone` may be a fixed offset."""
    wall, offset_s = stamps.wall, stamps.offset_s
    if offset_s.has_nulls():
        if zone is None:
            remedy = (
                "Give the zone of the station's clock: `timezone` beside the file in the site "
                "file, or --timezone. Write it like Europe/Oslo, UTC or UTC-6."
            )
            raise InputError("its times name no time zone", remedy)
        offset_s = offset_s.fill_null(_offsets_s(wall, zone, standard))
    return (wall - (offset_s * 1_000_000).cast(pl.Duration("us"))).dt.replace_time_zone("UTC")


def _offsets_s(wall: pl.Series, zone: str, standard: bool) -> pl.Series:
    if fixed := FIXED_ZONE.fullmatch(zone):
        seconds = int(f"{fixed[1]}1") * (3600 * int(fixed[2]) + 60 * int(fixed[3] or 0))
        return pl.repeat(seconds, len(wall), dtype=pl.Int64, eager=True)
    if standard:
        noon = wall.dt.truncate("1d") + timedelta(hours=12)
        return noon.dt.replace_time_zone(zone).dt.base_utc_offset().dt.total_seconds()
    # When the clocks go back an hour comes twice, and the order of the rows tells which is which.
    newest_first = len(wall) > 1 and wall[0] > wall[-1]
    ordered = wall.reverse() if newest_first else wall
    again = (ordered <= ordered.cum_max().shift()).fill_null(False)
    which = again.replace_strict({False: "earliest", True: "latest"})
    local = ordered.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
    local = local.reverse() if newest_first else local
    skipped = wall.filter(local.is_null())
    if len(skipped) and (skipped + timedelta(hours=1)).is_in(wall.implode()).any():
        problem = f"{skipped[0]:%Y-%m-%d %H:%M} never happened in {zone}, where the clocks jumped"
        remedy = "If the station's clock ignores daylight saving, set its `timezone` like UTC+1."
        raise CellError(problem, remedy, first_row(local.is_null()))
    offsets = (local.dt.base_utc_offset() + local.dt.dst_offset()).dt.total_seconds()
    return offsets.fill_null(strategy="backward" if newest_first else "forward")


def _clocks(written: pl.Series) -> pl.DataFrame:
    part = pl.col("text").replace("", "0:00").str.extract_groups(CLOCK)
    h, m, zh, zm = (pl.col(name).cast(pl.Int64) for name in ("h", "m", "zh", "zm"))
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(h).otherwise(h % 12 + 12 * (half == "p"))
    seconds = pl.col("s").str.replace(",", ".").cast(pl.Float64).fill_null(0).floor()
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset_s = sign * (3600 * zh.fill_null(0) + 60 * zm.fill_null(0))
    return (
        written.unique()
        .to_frame("text")
        .with_columns(part.struct.unnest())
        .select(
            "text",
            since_midnight=pl.when(h <= 24).then(
                pl.duration(hours=hours, minutes=m, seconds=seconds.cast(pl.Int64))
            ),
            offset_s=pl.when(pl.col("zone") != "").then(offset_s),
        )
    )


def _days(written: list[str], order: DateOrder | None) -> tuple[dict[str, date | None], str]:
    def read(order: DateOrder) -> dict[str, date | None]:
        return {text: _day(text, order) for text in written}

    if order or any("." in text for text in written):  # with dots, nobody puts the month first
        return read(order or "dmy"), ""
    day_first, month_first = read("dmy"), read("mdy")
    if day_first == month_first:
        return day_first, ""
    # One order fails to give dates, or else scatters consecutive days over months.
    (failures, breaks), (other_failures, other_breaks) = map(_flaws, (day_first, month_first))
    if failures != other_failures or (breaks == 0) != (other_breaks == 0):
        if (failures, breaks) < (other_failures, other_breaks):
            return day_first, "dates are day first, since only that gives a run of days"
        return month_first, "dates are month first, since only that gives a run of days"
    example = next(text for text in written if day_first[text] != month_first[text])
    problem = f"in '{example.strip()}' either the day or the month may come first"
    raise InputError(problem, "Set `date_order` to dmy or mdy.")


def _flaws(days: dict[str, date | None]) -> tuple[int, int]:
    """Dates that do not exist, and days that are left out between the first and the last."""
    found = {day.toordinal() for day in days.values() if day}
    left_out = max(found) - min(found) + 1 - len(found) if found else 0
    return sum(day is None for day in days.values()), left_out


def _day(text: str, order: DateOrder) -> date | None:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)
    numbers = re.findall(r"\d+", text)
    named = [MONTHS.index(w[:3]) + 1 for w in re.findall("[a-z]+", text.lower()) if w[:3] in MONTHS]
    fields: str = "ymd" if numbers and len(numbers[0]) == 4 else order
    with suppress(ValueError):
        part = dict(zip(fields.replace("m", "") if named else fields, numbers, strict=True))
        year = int(part["y"])
        year += 0 if len(part["y"]) > 2 else 2000 if year < 70 else 1900
        if year in YEARS:
            return date(year, named[0] if named else int(part["m"]), int(part["d"]))
    return None


def _from_numbers(text: pl.Series) -> Stamps:
    """2018091500, seconds or milliseconds since 1970, or a spreadsheet's count of days."""
    unstated = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    text = text.str.replace(r"[.,]0{1,2}$", "")
    if text.str.contains(r"^(19|20)\d{8}(\d\d){0,2}$").all():
        wall = text.str.pad_end(14, "0").str.to_datetime("%Y%m%d%H%M%S", strict=False)
        if not wall.has_nulls():
            return Stamps(wall, unstated)
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False).to_frame("n")
    n = pl.col("n")
    is_serial = n.is_between(20_000, 80_000) & (n != n.floor()).any()
    is_whole = text.str.contains(r"^\d{9}")  # 1.7E+09 has lost its digits
    seconds = (
        pl.when(is_serial)
        .then(((n - SPREADSHEET_EPOCH_DAYS) * 86400).round())
        .when(pl.lit(is_whole) & n.is_between(1e8, 4e9))
        .then(n)
        .when(pl.lit(is_whole) & n.is_between(1e11, 4e12))
        .then(n / 1000)
    )
    wall, offset_s = number.select(
        wall=(seconds.cast(pl.Int64) * 1_000_000).cast(pl.Datetime("us")),
        offset_s=pl.when(~is_serial).then(pl.lit(0, pl.Int64)),
    )
    _refuse_unread(text, wall)
    return Stamps(wall, offset_s)


def _refuse_unread(text: pl.Series, wall: pl.Series) -> None:
    if wall.has_nulls():
        row = first_row(wall.is_null())
        remedy = "Write it like 2026-03-01 06:00. Daily summaries cannot serve as readings."
        raise CellError(f"'{text[row][:40]}' is not a date with a time of day", remedy, row)
