"""The as-of dataset: for each issue time and valid time, only what was known at the issue time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import (
    DAY,
    HOUR,
    MINUTE,
    Array,
    known,
    mean_present,
    shortest_turn,
)
from gyre_kernels.forecast.catalogue import (
    BUCKETS,
    EXTREMES,
    GUESSES,
    VARIABLES,
    Product,
    variables_of,
)
from gyre_kernels.forecast.outlook import BEHIND_H, look_out
from gyre_kernels.forecast.products import Periods, schedule
from gyre_kernels.forecast.timeline import DIRECTION, EAST, NORTH, Timeline, series_of


@dataclass(frozen=True)
class Cases:
    """Forecasts to be made. Wind directions are unwound to lie within 180° of `mean`."""

    issued_at: Array  # [case]
    valid_at: Array  # [case]
    bucket: Array  # [case], numbered from 0
    mean: Array  # [variable, case]: the equal-weight blend; absent where no source reaches
    spread: Array  # [variable, case]: the sources' mean distance from it
    sources: Array  # [source, variable, case]
    guesses: Array  # [guess, variable, case], in the order of GUESSES
    weather: Array  # [series, case]: how unusual each series is forecast to be

    def __post_init__(self) -> None:
        for array in vars(self).values():  # all methods read them, so none may change them
            array.setflags(write=False)

    def __len__(self) -> int:
        return len(self.valid_at)

    def __getitem__(self, which: slice | Array) -> Self:
        return type(self)(*(getattr(self, field.name)[..., which] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts], -1) for f in fields(cls)))

    def guess(self, name: str) -> Array:
        return np.asarray(self.guesses[GUESSES.index(name)])

    @cached_property
    def lead_h(self) -> Array:
        return np.asarray(np.maximum(self.valid_at - self.issued_at, 0) / HOUR, np.float32)

    @cached_property
    def daily_cycle(self) -> list[Array]:
        """The cosine and sine of the time of day, and of twice that."""
        angle = (2 * np.pi / DAY * (self.valid_at % DAY)).astype(np.float32)
        return [wave(k * angle) for k in (1, 2) for wave in (np.cos, np.sin)]

    @cached_property
    def by_bucket(self) -> list[tuple[int, Array]]:
        """Each bucket that has cases, and their numbers."""
        return [(b, np.flatnonzero(self.bucket == b)) for b in np.unique(self.bucket).tolist()]


def forecast_variables(archive: Archive, product: Product) -> tuple[str, ...]:
    return tuple(v for v in variables_of(product) if EXTREMES.get(v, v) in archive.variables)


def assemble(
    timeline: Timeline, product: Product, variables: Sequence[str], issued_at: Array, sparse: bool
) -> Cases:
    """The cases of some issue times, in their order. `sparse` thins leads that tell the same."""
    timezone, reach_h = timeline.archive.timezone, timeline.forecast.reach_h
    periods, lead, ahead_h = schedule(product, issued_at, timezone, reach_h, sparse)
    outlook = look_out(timeline, issued_at, ahead_h + 1)
    series = np.concatenate([outlook.sources, outlook.guesses, outlook.anomaly[None]])
    if product == "daily":  # today's past hours are no longer a forecast
        behind = series[:-1, ..., :BEHIND_H]
        np.copyto(behind, outlook.observed, where=~np.isnan(outlook.observed))
    series[..., -1] = np.nan  # stands for every hour beyond the sources' reach
    width = series.shape[-1]
    flat = series.reshape(*series.shape[:2], -1)

    def read(variable: str, name: str) -> Array:
        hours, weights = periods.hours(variable)
        column = np.minimum(hours - outlook.first_hour[:, None, None], width - 1)
        column += width * np.arange(len(issued_at))[:, None, None]
        values = np.take(flat[:, timeline.series.index(name)], column, axis=-1)
        return periods.read(variable, values, weights).reshape(len(series), -1)

    columns = {
        (variable, name): read(variable, name)
        for variable in dict.fromkeys([*timeline.archive.variables, *variables])
        for name in series_of([EXTREMES.get(variable, variable)])
    }
    count = len(outlook.sources)
    values = np.stack([_values(v, lambda *key: columns[key][:-1], count) for v in variables], 1)
    mean = mean_present(values[:count])
    weather = [columns[v, s][-1] for v in timeline.archive.variables for s in series_of([v])]
    cases = Cases(
        issued_at=np.repeat(issued_at, lead.shape[1]),
        valid_at=periods.start.ravel(),
        bucket=np.searchsorted(list(BUCKETS[product].values()), lead.ravel(), side="right") - 1,
        mean=mean,
        spread=known(mean_present(np.abs(values[:count] - mean))),
        sources=values[:count],
        guesses=values[count:],
        weather=known(np.stack(weather)),
    )
    return cases[np.flatnonzero(~np.isnan(mean).all(0))]


def _values(variable: str, read: Callable[[str, str], Array], sources: int = 1) -> Array:
    """A variable from its series. Directions are unwound around that of the first rows."""
    if variable != DIRECTION:
        return read(variable, EXTREMES.get(variable, variable))
    east, north = read(variable, EAST), read(variable, NORTH)
    centre = np.degrees(np.arctan2(mean_present(east[:sources]), mean_present(north[:sources])))
    return np.asarray(centre + shortest_turn(np.degrees(np.arctan2(east, north)) - centre))


def observe(
    timeline: Timeline, product: Product, variables: Sequence[str], valid_at: Array, at: int
) -> Array:
    """[variable, case]: the truth, as far as it was known at a time."""
    starts, case = np.unique(valid_at, return_inverse=True)
    periods = Periods.starting(product, starts, timeline.archive.timezone)
    first = starts[0] // HOUR
    hourly = timeline.hourly.at(np.arange(first, starts[-1] // HOUR + 27), at)

    def read(variable: str, name: str) -> Array:
        row = timeline.series.index(name)
        if product == "minutely" and VARIABLES[variable].truth == "instant":
            return timeline.minutely.at(starts // MINUTE, at)[row, None]
        hours, weights = periods.hours(variable)
        return periods.read(variable, hourly[row, hours - first], weights)[None]

    return np.concatenate([_values(variable, read) for variable in variables])[:, case]
