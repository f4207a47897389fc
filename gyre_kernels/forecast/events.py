"""The chance of a site's own events, such as frost at some hour of the night."""

from datetime import UTC, datetime, time, timedelta
from statistics import NormalDist
from typing import TypedDict
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from gyre_kernels.forecast.arrays import Array, seconds, to_seconds
from gyre_kernels.forecast.catalogue import QUANTILES, VARIABLES

NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in QUANTILES.values()])
# Between the errors of one hour and the next. Showers come and go faster than air masses.
CORRELATION, RAIN_CORRELATION = 0.9, 0.6
GRID = np.linspace(-5, 5, 401)


class Chance(TypedDict):
    start: datetime
    end: datetime
    probability: float


def event_probabilities(
    hourly: pl.DataFrame,
    timezone: str,
    variable: str,
    below: float | None,
    above: float | None,
    between: tuple[time, time],
) -> list[Chance]:
    """For each daily period that the forecast reaches the end of, from the hours still to come."""
    rows = hourly.filter(pl.col("variable") == variable).sort("valid_at")
    if rows.is_empty():
        return []
    valid_at, quantiles = to_seconds(rows["valid_at"]), rows.select(*QUANTILES).to_numpy()
    if below is not None:  # the same as its negative being above
        quantiles, above = -quantiles[:, ::-1], -below
    assert above is not None
    limits = np.array([_normal_score(hour, above) for hour in quantiles])
    correlation = RAIN_CORRELATION if VARIABLES[variable].is_rain else CORRELATION
    first_offset = 0 if VARIABLES[variable].truth == "instant" else 1  # stamped at the hour's end
    chances = []
    for start, end in _periods(rows["valid_at"][0], rows["valid_at"][-1], timezone, between):
        inside = (seconds(start) + first_offset <= valid_at) & (valid_at <= seconds(end))
        if inside.any():
            probability = round(1 - _all_below(limits[inside], correlation), 3)
            chances.append(Chance(start=start, end=end, probability=probability))
    return chances


def _periods(
    first: datetime, last: datetime, timezone: str, between: tuple[time, time]
) -> list[tuple[datetime, datetime]]:
    zone, (opens, closes) = ZoneInfo(timezone), between
    today, overnight = first.astimezone(zone).date(), timedelta(days=closes <= opens)
    days = [today + timedelta(days=n) for n in range(-1, (last - first).days + 2)]
    periods = [
        (datetime.combine(day, opens, zone), datetime.combine(day + overnight, closes, zone))
        for day in days
    ]
    return [(start.astimezone(UTC), end.astimezone(UTC)) for start, end in periods if end <= last]


def _normal_score(quantiles: Array, threshold: float) -> float:
    """Φ⁻¹ of the chance of not passing the threshold, with normal tails beyond the quantiles."""
    if quantiles[0] <= threshold < quantiles[-1]:
        return float(np.interp(threshold, quantiles, NORMAL_SCORES))
    edge = 0 if threshold < quantiles[0] else -1
    middle = len(quantiles) // 2
    slope = (quantiles[edge] - quantiles[middle]) / NORMAL_SCORES[edge]
    return float(NORMAL_SCORES[edge] + (threshold - quantiles[edge] + 1e-9) / max(slope, 1e-12))


def _all_below(limits: Array, correlation: float) -> float:
    """P(every zₜ ≤ limitₜ) for a standard normal AR(1) series, by stepping its density."""
    spacing = GRID[1] - GRID[0]
    step = np.exp(-((GRID[:, None] - correlation * GRID) ** 2) / (2 * (1 - correlation**2)))
    step /= step.sum(0)
    mass = np.exp(-(GRID**2) / 2)
    mass /= mass.sum()
    for limit in limits:
        mass = step @ (mass * np.clip((limit - GRID) / spacing + 0.5, 0, 1))
    return min(float(mass.sum()), 1)
