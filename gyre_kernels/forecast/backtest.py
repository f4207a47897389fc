"""The one loop behind backtest, replay and serving: live through the archive a day at a time.

At each UTC midnight the methods learn from the truth that has arrived. All of that day's
forecasts then come from that state, so each is what would have been served at its issue time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import DAY, HOUR, MINUTE, Array, instant, seconds
from gyre_kernels.forecast.dataset import Cases, assemble
from gyre_kernels.forecast.forecaster import Forecaster, Plan
from gyre_kernels.forecast.forecasts import Forecasts
from gyre_kernels.forecast.methods.base import Setting
from gyre_kernels.forecast.tally import Tally
from gyre_kernels.forecast.timeline import Timeline

# Rehearsals drift through every hour and minute of the day, as requests for a forecast do.
REHEARSAL_EVERY_S = {
    "minutely": 7 * HOUR + 7 * MINUTE,
    "hourly": 7 * HOUR + 7 * MINUTE,
    "daily": 13 * HOUR + 7 * MINUTE,
}
DAYS_INDEXED = 64  # at a time, which bounds the memory that a long archive takes
ISSUES_ASSEMBLED = 40
SCORED_WITHIN_DAYS = 26  # of a forecast's arrival: its stay, the longest lead, and late truth


@dataclass(frozen=True)
class Day:
    start: datetime
    forecaster: Forecaster
    tally: Tally | None  # of the cases whose truth had arrived by the start
    forecasts: Forecasts | None  # for the issue times that were asked for, if any

    @property
    def scores(self) -> pl.DataFrame:
        return self.forecaster.table(self.tally)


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
        rehearsed = _rehearsals(timeline, setting, span)
        for day in span:
            forecaster.rehearse(next(rehearsed))
            tally = forecaster.learn(timeline, day)
            today = asked[slice(*np.searchsorted(asked, [day * DAY, (day + 1) * DAY]))]
            forecasts = _issue(forecaster, timeline, today) if len(today) else None
            yield Day(instant(day * DAY), forecaster, tally, forecasts)


def issue(forecasters: Iterable[Forecaster], archive: Archive, time: datetime) -> list[Forecasts]:
    """The forecasts of one issue time, from each state as it is."""
    now = seconds(time)
    timeline = Timeline(archive, now, now)
    return [_issue(forecaster, timeline, np.array([now])) for forecaster in forecasters]


def _issue(forecaster: Forecaster, timeline: Timeline, issued_at: Array) -> Forecasts:
    setting = forecaster.setting
    batches = np.array_split(issued_at, -(-len(issued_at) // ISSUES_ASSEMBLED))
    cases = [assemble(timeline, setting.product, setting.variables, b, False) for b in batches]
    return forecaster.predict(Cases.join(cases))


def _days_to_live(archive: Archive, lived: int | None, today: int) -> range:
    """Long after the last forecast nothing is left to score, and the state stands still."""
    arrived = archive.forecasts["available_at"]
    first, last = seconds(arrived[0]) // DAY, seconds(arrived[-1]) // DAY
    return range(first if lived is None else lived + 1, min(today, last + SCORED_WITHIN_DAYS) + 1)


def _rehearsals(timeline: Timeline, setting: Setting, days: range) -> Iterator[Cases]:
    """For each day, the cases of the day before it, assembled several days at a time."""
    every_s = REHEARSAL_EVERY_S[setting.product]
    at_once = ISSUES_ASSEMBLED * every_s // DAY
    for first in range(days.start, days.stop, at_once):
        midnights = DAY * np.arange(first - 1, min(first + at_once, days.stop))
        start = -(-midnights[0] // every_s) * every_s
        issued_at = np.arange(start, midnights[-1], every_s)
        cases = assemble(timeline, setting.product, setting.variables, issued_at, True)
        cuts = np.searchsorted(cases.issued_at, midnights)
        yield from (cases[start:stop] for start, stop in pairwise(cuts))
