"""Hour by hour around each issue time: what the sources say, and what the recent past suggests.

Arrays end in [series, issue, hour]. A *guess* is a forecast made by one rule of thumb; how far
to trust each is what the methods learn.
"""

from dataclasses import dataclass

import numpy as np

from gyre_kernels.forecast.arrays import HOUR, MINUTE, Array, known, mean_present, ratio
from gyre_kernels.forecast.catalogue import GUESSES
from gyre_kernels.forecast.guards import drop_broken, drop_outliers, find_broken, usual_distances
from gyre_kernels.forecast.timeline import Timeline

PAST_DAYS = 14
PAST_H = 24 * PAST_DAYS
BEHIND_H = 26  # the outlook starts early enough to hold all of today
LATEST_WITHIN_MIN = 180
EARLIER_RUN_H = 12


@dataclass(frozen=True)
class Outlook:
    first_hour: Array  # [issue], in hours since 1970
    sources: Array  # [source, series, issue, hour]
    guesses: Array  # [guess, series, issue, hour]
    anomaly: Array  # of the blend, from its mean over the past days
    observed: Array  # the hours behind the issue time


def look_out(timeline: Timeline, issued_at: Array, ahead_h: int) -> Outlook:
    now = issued_at[:, None]
    past, ahead = now // HOUR + np.arange(1 - PAST_H, 1), now // HOUR + np.arange(1, ahead_h + 1)

    # For a past hour, the sources' last word before it.
    hours = np.arange(past.min(), past.max() + 1)
    last_word, past_column = timeline.forecast.at(hours, hours * HOUR), past - hours[0]
    usual = usual_distances(last_word, past_column)
    last_word = drop_outliers(last_word, timeline.series)
    observed = timeline.hourly.at(past, now)
    last_week = slice(-7 * 24, None, 5)
    misses = last_word[..., past_column[:, last_week]] - observed[..., last_week]
    broken = find_broken(misses, timeline.series)
    if broken.any():
        past_blend = mean_present(drop_broken(last_word[..., past_column], broken))
    else:
        past_blend = mean_present(last_word)[:, past_column]

    def sources_at(time: Array) -> Array:
        coming = drop_outliers(timeline.forecast.at(ahead, time), timeline.series, usual)
        behind = last_word[..., past_column[:, -BEHIND_H:]]
        return drop_broken(np.concatenate([behind, coming], axis=-1), broken)

    sources = sources_at(now)
    blend = mean_present(sources)
    latest, latest_error = _latest_reading(timeline, issued_at, blend)
    error = observed - past_blend
    guesses = {
        "persistence": latest,
        "yesterday": _same_hour(observed, 0.2, ahead_h),
        "climate": _same_hour(observed, 10, ahead_h),
        "last_day": _recent(observed, 16),
        "latest_error": blend + latest_error,
        "error_6h": blend + _recent(error, 4),
        "error_1d": blend + _recent(error, 20),
        "error_4d": blend + _recent(error, 96),
        "error_same_hour": blend + _same_hour(error, 2, ahead_h),
        "error_usual_hour": blend + _same_hour(_smooth(error, 1), 10, ahead_h),
        "earlier_runs": blend + mean_present(sources_at(now - EARLIER_RUN_H * HOUR) - sources),
        "hour_before": np.roll(blend, 1, axis=-1),
        "smoothed": _smooth(blend, 3),
        "day_mean": _smooth(blend, 12),
    }
    return Outlook(
        first_hour=past[:, -BEHIND_H],
        sources=sources,
        guesses=np.stack([np.broadcast_to(guesses[name], blend.shape) for name in GUESSES]),
        anomaly=blend - mean_present(past_blend, axis=-1)[..., None],
        observed=observed[..., -BEHIND_H:],
    )


def _latest_reading(timeline: Timeline, issued_at: Array, blend: Array) -> tuple[Array, Array]:
    """The station's newest reading, and how far the blend was from it."""
    now = issued_at[:, None]
    minutes = now // MINUTE + np.arange(-LATEST_WITHIN_MIN, 1)
    readings = timeline.minutely.at(minutes, now)
    age = np.argmax(~np.isnan(readings[..., ::-1]), axis=-1, keepdims=True)
    latest = np.take_along_axis(readings, LATEST_WITHIN_MIN - age, axis=-1)
    column, minute = np.divmod(now // MINUTE - age - (now // HOUR - BEHIND_H + 1) * 60, 60)
    before, after = (np.take_along_axis(blend, column + step, axis=-1) for step in (0, 1))
    return latest, latest - before - known(after - before) * (minute / 60).astype(np.float32)


def _fading(count: int, half_life: float) -> Array:
    return np.asarray(np.exp2(np.arange(1 - count, 1, dtype=np.float32) / half_life))


def _recent(past: Array, half_life_h: float) -> Array:
    """A mean in which the newest hours count most, and those ten half-lives back not at all."""
    count = min(PAST_H, int(10 * half_life_h))
    return mean_present(past[..., -count:], -1, _fading(count, half_life_h))[..., None]


def _same_hour(past: Array, half_life_days: float, ahead_h: int) -> Array:
    """For each hour of the outlook, a fading mean of that hour on the past days."""
    days = past.reshape(*past.shape[:-1], PAST_DAYS, 24)
    cycle = mean_present(days, -2, _fading(PAST_DAYS, half_life_days)[:, None])
    return cycle[..., np.arange(-BEHIND_H, ahead_h) % 24]


def _smooth(series: Array, reach_h: int) -> Array:
    """A running mean of the hours that are present."""

    def running_sum(values: Array) -> Array:
        padding = [(0, 0)] * (values.ndim - 1) + [(reach_h + 1, reach_h)]
        total = np.pad(values, padding).cumsum(-1, dtype=np.float64)
        return np.asarray(total[..., 2 * reach_h + 1 :] - total[..., : -2 * reach_h - 1])

    return ratio(running_sum(known(series)), running_sum(~np.isnan(series))).astype(np.float32)
