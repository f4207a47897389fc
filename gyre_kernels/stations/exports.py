"""A station's table, cell by cell, as metric readings at known instants."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations import layouts
from gyre_kernels.stations.cells import CellError, read_numbers
from gyre_kernels.stations.headings import Chosen, Column, Headings
from gyre_kernels.stations.inference import infer_unit
from gyre_kernels.stations.layouts import Layout
from gyre_kernels.stations.readings import to_metric
from gyre_kernels.stations.times import DateOrder, Stamps, read_instants, read_stamps, to_utc
from gyre_kernels.stations.units import QUANTITIES, UNITS, Dimension, Unit, find_unit

LINE = "line"
TELLING = ("available_at", "usUnits", "REPORT_TYPE", "REM")  # read too, where a table has them


class NoReadingsError(InputError):
    """A table has its headings and nothing under them."""


@dataclass(frozen=True)
class Settings:
    """What the user says of a file. All of it outranks what the file seems to say."""

    columns: Chosen = field(default_factory=dict)
    units: Mapping[Dimension, str] = field(default_factory=dict)
    timezone: str | None = None
    date_order: DateOrder | None = None
    station: str | None = None
    site_timezone: str | None = None  # serves the layouts that are known to keep local time


@dataclass(frozen=True)
class Export:
    layout: str
    readings: pl.DataFrame  # `time`, perhaps `available_at`, and quantities, in the file's order
    columns: dict[str, dict[str, str]]  # by quantity: its `heading` and its `unit`
    unused: list[str]
    notes: list[str]  # all that was inferred or left out


class Reading:
    """One table being read. Ask for the columns at `places`, and hand them to `read`."""

    def __init__(self, headings: Headings, layout: Layout, settings: Settings) -> None:
        self.headings, self.layout, self.settings = headings, layout, settings
        self.time = headings.time(layout, settings.columns)
        self.columns = headings.columns(layout, settings.columns)
        telling = (headings.place(name) for name in (*TELLING, layout.station))
        measured = (column.place for column in self.columns.values())
        self.places = sorted({*self.time, *measured, *(p for p in telling if p is not None)})
        self.notes: list[str] = []

    def read(self, cells: pl.DataFrame) -> Export:
        """`cells` has a column named for each of `places`, and each row's LINE."""
        self._cells = cells
        try:
            return self._read()
        except CellError as error:
            raise error.at(self._cells[LINE]) from None

    def _read(self) -> Export:
        self._take_units_under_headings()
        self._keep_readings()
        self._keep_one_station()
        written = pl.DataFrame([self._numbers(name) for name in self.columns])
        written = written.select(column.name for column in written if column.count())
        if written.is_empty():
            raise NoReadingsError(
                "it holds no readings", "Export a period in which the station ran."
            )
        if self.layout is layouts.KNMI and "precip_mm" in written:
            written = written.with_columns(pl.col("precip_mm").replace(-1, 0))  # a trace
        units = self._units(written)
        readings = pl.DataFrame(
            [*self._times(), *(self._metric(c, units[c.name]) for c in written)]
        )
        if self.layout.airport:
            readings = self._as_an_airport_reports(readings)
        named = self.headings.written
        used = {*self.time, *(self.columns[name].place for name in units)}
        return Export(
            self.layout.name,
            readings,
            {n: {"heading": named[self.columns[n].place], "unit": units[n].name} for n in units},
            [heading for place, heading in enumerate(named) if heading and place not in used],
            self.notes,
        )

    def _column(self, place: int) -> pl.Series:
        return self._cells[str(place)].alias(self.headings.written[place])

    def _text(self, heading: str) -> pl.Series | None:
        place = self.headings.place(heading)
        return None if place is None else self._column(place).cast(pl.String).str.strip_chars()

    def _take_units_under_headings(self) -> None:
        for name, (place, unit) in self.columns.items():
            below = self._column(place).head(3).drop_nulls().cast(pl.String).head(1).to_list()
            if not unit and below and not any(map(str.isdigit, below[0])):
                self.columns[name] = Column(place, find_unit(QUANTITIES[name].dimension, below[0]))

    def _keep_readings(self) -> None:
        """Leave out empty rows, further headings, totals and footers."""

        def has_digit(place: int, pattern: str) -> pl.Expr:
            cell = pl.col(str(place))
            is_text = self._cells[str(place)].dtype == pl.String
            return cell.str.contains(pattern).fill_null(False) if is_text else cell.is_not_null()

        dated = pl.all_horizontal(has_digit(place, r"\d") for place in self.time)
        measured = pl.any_horizontal(
            False, *(has_digit(column.place, r"^[^A-Za-z]*\d") for column in self.columns.values())
        )
        flags = self._cells.select(LINE, dated=dated, measured=measured).filter(~pl.col("dated"))
        if undated := flags.filter("measured")[LINE].to_list():
            self.notes.append(f"{len(undated)} rows without a time are left out, from {undated[0]}")
        self._cells = self._cells.filter(dated & measured)

    def _keep_one_station(self) -> None:
        if (stations := self._text(self.layout.station)) is None:
            return
        names, wanted = stations.drop_nulls().unique().sort().to_list(), self.settings.station
        if not names or (wanted is None and len(names) == 1):
            return
        same = [name for name in names if name.lstrip("0K") == (wanted or "").upper().lstrip("0K")]
        if not same:
            problem = f"it has no station '{wanted}'" if wanted else "it holds several stations"
            raise InputError(problem, f"Set `station` to one of: {', '.join(names[:20])}.")
        self._cells = self._cells.filter(stations.is_in(same))

    def _numbers(self, name: str) -> pl.Series:
        place, stated = self.columns[name]
        values, unit = read_numbers(self._column(place), QUANTITIES[name].dimension)
        self.columns[name] = Column(place, stated or unit)
        return values.alias(name)

    def _units(self, written: pl.DataFrame) -> dict[str, Unit]:
        usual = {"humidity": "%", "direction": "deg", **self._system(written), **self.layout.units}
        units, inferred = {}, dict[Dimension, Unit]()
        for name in written.columns:
            dimension, (place, unit) = QUANTITIES[name].dimension, self.columns[name]
            if given := self.settings.units.get(dimension) or (not unit and usual.get(dimension)):
                unit = find_unit(dimension, given)
            if not unit and dimension not in inferred:
                inferred[dimension] = self._infer(dimension, written, self.headings.written[place])
            units[name] = unit or inferred[dimension]
        return units

    def _infer(self, dimension: Dimension, written: pl.DataFrame, heading: str) -> Unit:
        stated = (n for n in written.columns if self.columns[n].unit and n != "humidity_pct")
        if not (found := infer_unit(dimension, written.drop(stated), self.layout.whole_mph)):
            raise InputError(f"the unit of '{heading}' is not stated", _how_to_state(dimension))
        self.notes.append(f"{dimension} is in {found[0].name}, since {found[1]}")
        return found[0]

    def _system(self, written: pl.DataFrame) -> Mapping[Dimension, str]:
        """The units of the layouts that come in several, and do not put them in headings."""
        if self.layout is layouts.WEEWX and (codes := self._text("usUnits")) is not None:
            systems = codes.cast(pl.Float64, strict=False).drop_nulls().unique().to_list()
            if len(systems) != 1 or systems[0] not in layouts.WEEWX_UNITS:
                raise InputError("'usUnits' names no one system of units", "Export each apart.")
            return layouts.WEEWX_UNITS[systems[0]]
        if self.layout is layouts.LCD and (found := infer_unit("pressure", written, False)):
            system = "US" if found[0].name == "inHg" else "metric"
            self.notes.append(f"units are {system}, since pressure is in {found[0].name}")
            return layouts.IMPERIAL if system == "US" else layouts.METRIC
        return {}

    def _metric(self, written: pl.Series, unit: Unit) -> pl.Series:
        """A stray impossible value is a code for a gap. Many different ones betray another unit."""
        values = to_metric(written, unit)
        impossible = written.filter(values.is_null()).drop_nulls()
        if len(impossible):
            heading = self.headings.written[self.columns[written.name].place]
            problem = f"{len(impossible)} values under '{heading}' are impossible in {unit.name}"
            if len(impossible) > 0.2 * written.count() and impossible.n_unique() > 2:
                remedy = _how_to_state(QUANTITIES[written.name].dimension)
                raise InputError(f"{problem}, such as {impossible[0]:g}", remedy)
            self.notes.append(f"{problem}, such as {impossible[0]:g}, and are left out")
        return values.cast(pl.Float32)

    def _times(self) -> list[pl.Series]:
        stamps = read_stamps(self._written_times(), self.settings.date_order)
        self.notes += filter(None, [stamps.note])
        zone, standard = self._zone(stamps), self.layout.clock == "standard"
        times = [to_utc(stamps, zone, standard).alias("time")]
        if (cells := self._text("available_at")) is not None:
            arrivals = read_instants(cells, self.settings.date_order, zone)
            times.append(arrivals.alias("available_at"))
        return times

    def _written_times(self) -> pl.Series:
        """One text a row, from a date and a time or from year, month, day, hour and minute."""
        parts = [pl.col(str(place)).cast(pl.String).str.strip_chars() for place in self.time]
        if len(parts) > 1:  # whole numbers come back from pandas as 2019.0
            parts = [part.str.replace(r"^(\d+)[.,]0$", "${1}") for part in parts]
        if len(parts) > 3:
            hands = [parts[3], *(minute.str.zfill(2) for minute in parts[4:])]
            parts = [pl.concat_str(parts[:3], separator="-"), pl.concat_str(hands, separator=":")]
        if len(parts) > 1:
            clock = parts[1].str.replace(r"^(\d\d?)[.h]?(\d\d)$", "${1}:${2}")
            clock = clock.str.replace(r"^(\d\d?)$", "${1}:00")
            day = parts[0].str.replace(r"[ T]0?0:00(:00)?$", "")
            parts = [pl.concat_str(day, clock, *parts[2:], separator=" ")]
        return self._cells.select(parts).to_series()

    def _zone(self, stamps: Stamps) -> str | None:
        heading = "".join(self.headings.written[place] for place in self.time).upper()
        if self.layout.clock == "utc" or "UTC" in heading or "GMT" in heading:
            return "UTC"
        if self.layout is layouts.LCD and (reports := self._text("REM")) is not None:
            utc_hour = reports.str.extract(r" \d\d(\d\d)\d\dZ ").cast(pl.Int64)
            offsets = ((stamps.wall.dt.hour() - utc_hour + 11) % 24 - 11).drop_nulls()
            if len(offsets):
                zone = f"UTC{offsets.mode().sort()[0]:+}"
                self.notes.append(f"times are {zone}, as the reports under 'REM' show")
                return zone
        known = self.settings.site_timezone if self.layout.clock != "unknown" else None
        return self.settings.timezone or known

    def _as_an_airport_reports(self, readings: pl.DataFrame) -> pl.DataFrame:
        """Only routine reports give the hour's rain. No gust reported means none above the wind."""
        if "precip_mm" in readings:
            minute = pl.col("time").dt.minute()
            kinds, stations = self._text("REPORT_TYPE"), self._text(self.layout.station)
            routine = minute == minute.mode().max() if kinds is None else kinds == "FM-15"
            rain = pl.when(routine).then("precip_mm")
            readings = readings.with_columns(precip_mm=rain)
            if self.layout is layouts.IEM and stations is not None and not _is_in_us(stations[0]):
                self.notes.append("rain is left out, since outside the US it always reads zero")
                readings = readings.drop("precip_mm")
        if "wind_speed_ms" in readings and "wind_gust_ms" in self.columns:
            gust = pl.coalesce(pl.col("^wind_gust_ms$"), "wind_speed_ms")
            readings = readings.with_columns(wind_gust_ms=gust)
        return readings


def _is_in_us(station: str) -> bool:
    return len(station) == 3 or station.startswith(("K", "PA", "PH", "PG", "TJ", "TI"))


def _how_to_state(dimension: Dimension) -> str:
    choices = ", ".join(unit.name for unit in UNITS[dimension])
    return f"Set `units: {{{dimension}: UNIT}}`, where UNIT is one of: {choices}."
