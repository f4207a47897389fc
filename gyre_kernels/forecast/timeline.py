"""The archive indexed by "what was known of this hour at that time?".

All that a forecast sees passes through here, which is why none can see its own future.
Wind direction is carried as the two parts of a unit vector, so that every series is linear.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import cached_property

import numpy as np
import polars as pl

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import HOUR, MINUTE, Array, instant, to_seconds
from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES
from gyre_kernels.forecast.truth import hourly_truth, minutely_truth

STALE_AFTER_H = 36  # a source that is polled once a day stays fresh
LONGEST_STEP_H = 6  # longer gaps in a run are not interpolated
LONGEST_LEAD_H = 16 * 24
LOOKS_BACK = timedelta(days=18)  # no forecast or score reads rows older than this

DIRECTION, EAST, NORTH = "wind_dir_deg", "wind_east", "wind_north"
_TIME_BITS, _STEP_BITS, _HOUR_BITS = 32, 27, 21


def series_of(variables: Iterable[str]) -> list[str]:
    return [s for name in variables for s in ((EAST, NORTH) if name == DIRECTION else (name,))]


def _linear(variable: str, values: Array) -> list[Array]:
    if variable == DIRECTION:
        return [np.sin(np.radians(values)), np.cos(np.radians(values))]
    return [values]


class Revisions:
    """Finds the newest row of a subject that was available at a time."""

    def __init__(self, subject: Array, available_at: Array) -> None:
        keys = subject << _TIME_BITS | available_at
        order = np.argsort(keys, kind="stable")
        self._keys, self._rows = np.append(-1, keys[order]), np.append(-1, order)

    def find(self, subject: Array, at: Array | int) -> Array:
        """Row numbers, with -1 for none."""
        found = np.searchsorted(self._keys, subject << _TIME_BITS | at, side="right") - 1
        return np.where(self._keys[found] >> _TIME_BITS == subject, self._rows[found], -1)


class Observed:
    """The station's series on a grid of hours or of minutes."""

    def __init__(
        self, variables: Iterable[str], truth: Callable[[str], pl.DataFrame], step_s: int
    ) -> None:
        parts = [
            (to_seconds(table["time"]) // step_s, to_seconds(table["available_at"]), values)
            for name in variables
            for table in [truth(name)]
            for values in _linear(name, table["value"].to_numpy())
        ]
        steps, available_at, values = zip(*parts, strict=True)
        subjects = [series << _STEP_BITS | step for series, step in enumerate(steps)]
        self._series = np.arange(len(parts)) << _STEP_BITS
        self._revisions = Revisions(np.concatenate(subjects), np.concatenate(available_at))
        self._values = np.concatenate([*values, [np.nan]], dtype=np.float32)

    def at(self, steps: Array, time: Array | int) -> Array:
        """[series, *steps], as known at that time."""
        return np.asarray(
            self._values[self._revisions.find(np.add.outer(self._series, steps), time)]
        )


class Forecast:
    """Every source's runs, on whole hours."""

    def __init__(self, rows: pl.DataFrame, sources: tuple[str, ...], names: Iterable[str]) -> None:
        source = rows["source"].cast(pl.Enum(sources)).to_physical().to_numpy().astype(np.int64)
        issued_at, available_at, valid_at = (
            to_seconds(rows[name]) for name in ("issued_at", "available_at", "valid_at")
        )
        continues = (np.diff([source, issued_at, available_at]) == 0).all(0)
        row, hour, share = _whole_hours(valid_at, continues)
        self._values = np.stack(
            [
                _between_steps(name, values, row, share, valid_at[row] - hour * HOUR)
                for name in names
                for values in _linear(name, rows[name].to_numpy())
            ]
        )
        self._sources = np.arange(len(sources)) << _HOUR_BITS
        self._revisions = Revisions(source[row] << _HOUR_BITS | hour, available_at[row])
        self._issued_at = np.append(issued_at[row], 0)
        self.reach_h = min(
            LONGEST_LEAD_H, int((valid_at - available_at).max(initial=0)) // HOUR + 1
        )

    def at(self, hours: Array, time: Array) -> Array:
        """[source, series, *hours]: each source's newest value at that time, unless it is stale."""
        rows = self._revisions.find(np.add.outer(self._sources, hours), time)
        rows[time - self._issued_at[rows] > STALE_AFTER_H * HOUR] = -1
        return np.take(self._values, rows, axis=1).swapaxes(0, 1)


def _whole_hours(valid_at: Array, continues: Array) -> tuple[Array, Array, Array]:
    """Each hour that a run spans: the row at or after it, and the share of the row before."""
    step = np.diff(valid_at, prepend=0)
    bridged = np.append(False, continues)[: len(step)] & (step <= LONGEST_STEP_H * HOUR)
    step = np.where(bridged, step, 1)
    count = valid_at // HOUR - (valid_at - step) // HOUR
    row = np.repeat(np.arange(len(step)), count)
    hour = valid_at[row] // HOUR - (np.cumsum(count)[row] - 1 - np.arange(len(row)))
    return row, hour, ((valid_at[row] - hour * HOUR) / step[row]).astype(np.float32)


def _between_steps(name: str, values: Array, row: Array, share: Array, early_s: Array) -> Array:
    """A series on whole hours, with one absent value at the end for rows that are not found."""
    after = values[row]
    if HOURLY_VARIABLES[name].is_rain:  # one hour's rain says nothing of the hours before it
        hourly = np.where(early_s < HOUR, after, np.nan)
    else:
        hourly = np.where(share > 0, after + share * (values[row - 1] - after), after)
    return np.append(hourly, np.float32("nan"))


class Timeline:
    """Answers for times from `start` to `end`, at a cost that depends on that span alone."""

    def __init__(self, archive: Archive, start: int, end: int) -> None:
        self.archive = archive
        self.series = series_of(archive.variables)
        self._span = start, end
        self._recent = pl.col("available_at").is_between(instant(start) - LOOKS_BACK, instant(end))
        self._observations = archive.observations.filter(self._recent)

    @cached_property
    def forecast(self) -> Forecast:
        rows = self.archive.forecasts.filter(self._recent)
        return Forecast(rows, self.archive.sources, self.archive.variables)

    @cached_property
    def hourly(self) -> Observed:
        rows, averaged = self._observations, self.archive.averaged
        variables = self.archive.variables
        return self.archive.once(
            ("hourly", *self._span),
            lambda: Observed(variables, lambda name: hourly_truth(rows, name, averaged), HOUR),
        )

    @cached_property
    def minutely(self) -> Observed:
        rows = self._observations
        return Observed(self.archive.variables, lambda name: minutely_truth(rows, name), MINUTE)
