"""The one loop behind backtest, replay and serving: live through the archive a day at a time.

At each UTC midnight the methods learn from the truth that has arrived. All of that day's
forecasts then come from that state, so each is what would have been served at its issue time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import DAY, HOUR, MINUTE, Array, instant, seconds
from gyre_kernels.forecast.dataset import Cases, assemble
from gyre_kernels.forecast.forecaster import Forecaster, Plan
from gyre_kernels.forecast.forecasts import Forecasts
from gyre_kernels.forecast.methods.base import Setting
from gyre_kernels.forecast.timeline import Timeline

# Rehearsals drift through every hour and minute of the day, as requests for a forecast do.
REHEARSAL_EVERY_S = 5 * HOUR + 7 * MINUTE
DAYS_INDEXED = 64  # at a time, which bounds the memory that a long archive takes
ISSUES_ASSEMBLED = 40


@dataclass(frozen=True)
class Day:
    start: datetime
    scores: pl.DataFrame  # of the cases whose truth had arrived by the start
    forecasts: Forecasts | None  # for the issue times that were asked for, if any


def live_through(
    archive: Archive,
    plan: Plan,
    until: datetime,
    issue_times: Sequence[datetime] = (),
    forecaster: Forecaster | None = None,
) -> Iterator[Day]:
    """Each day up to that of `until`. A forecaster that is given carries on where it stopped."""
    forecaster = forecaster or Forecaster(plan, archive)
    setting = forecaster.setting
    if not setting.variables:
        return
    asked = np.unique(np.array([seconds(time) for time in issue_times], np.int64))
    days = _days_to_live(archive, forecaster.day, seconds(until) // DAY)
    for first in range(days.start, days.stop, DAYS_INDEXED):
        span = range(first, min(first + DAYS_INDEXED, days.stop))
        timeline = Timeline(archive, first * DAY, span.stop * DAY)
        rehearsals = np.arange(
            -(-(first - 1) * DAY // REHEARSAL_EVERY_S), span[-1] * DAY / REHEARSAL_EVERY_S
        )
        rehearsed = _daily_cases(
            timeline, setting, rehearsals.astype(np.int64) * REHEARSAL_EVERY_S, sparse=True
        )
        for day in span:
            forecaster.rehearse(next(rehearsed))
            scores = forecaster.learn(timeline, day)
            today = asked[slice(*np.searchsorted(asked, [day * DAY, (day + 1) * DAY]))]
            forecasts = _issue(forecaster, timeline, today) if len(today) else None
            if plan.variables:
                scores = scores.filter(pl.col("variable").is_in(plan.variables))
            yield Day(instant(day * DAY), scores, forecasts)


def issue(forecaster: Forecaster, archive: Archive, time: datetime) -> Forecasts:
    """The forecasts of one issue time, from the state as it is."""
    now = seconds(time)
    return _issue(forecaster, Timeline(archive, now, now), np.array([now]))


def _issue(forecaster: Forecaster, timeline: Timeline, issued_at: Array) -> Forecasts:
    setting = forecaster.setting
    batches = np.array_split(issued_at, -(-len(issued_at) // ISSUES_ASSEMBLED))
    cases = [assemble(timeline, setting.product, setting.variables, b, False) for b in batches]
    return forecaster.predict(Cases.join(cases))


def _days_to_live(archive: Archive, lived: int | None, today: int) -> range:
    """Long after the last forecast nothing is left to score, and the state stands still."""
    arrived = archive.forecasts["available_at"]
    first, last = seconds(arrived[0]) // DAY, seconds(arrived[-1]) // DAY
    return range(first if lived is None else lived + 1, min(today, last + 26) + 1)


def _daily_cases(
    timeline: Timeline, setting: Setting, issued_at: Array, sparse: bool
) -> Iterator[Cases]:
    """The cases of each day in turn, assembled several days at a time."""
    day = issued_at // DAY
    at_once = ISSUES_ASSEMBLED * REHEARSAL_EVERY_S // DAY
    for first in range(day[0], day[-1] + 1, at_once):
        batch = issued_at[(first <= day) & (day < first + at_once)]
        cases = assemble(timeline, setting.product, setting.variables, batch, sparse)
        cuts = np.searchsorted(cases.issued_at, DAY * np.arange(first, batch[-1] // DAY + 2))
        yield from (cases[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False))
