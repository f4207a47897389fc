"""What holds whichever method is served, in backtests as in production."""

from collections.abc import Sequence

import numpy as np

from gyre_kernels.forecast.arrays import Array, mean_present, median_present
from gyre_kernels.forecast.catalogue import VARIABLES

# (lower, upper, the one that gives way)
ORDERED = (
    ("temp_c", "temp_max_c", "temp_c"),
    ("temp_min_c", "temp_max_c", "temp_min_c"),
    ("temp_min_c", "temp_c", "temp_c"),
    ("dew_point_c", "temp_c", "dew_point_c"),
    ("wind_speed_ms", "wind_gust_ms", "wind_gust_ms"),
)
TOLERATED_ERRORS = 3  # a source may always be this many typical errors from the others
BROKEN_FACTOR = 2.5  # times the steadiest source's error
LEAST_ERRORS_SEEN = 12
# Sound sources can miss a sheltered station's wind, or a shower, by any amount; these they cannot.
AIR_MASS = ("temp_c", "dew_point_c", "humidity_pct", "pressure_sea_hpa")


def usual_distances(sources: Array, past_column: Array) -> Array:
    """[source, series, issue]: each source's median distance from the others over the past."""
    distance = np.abs(sources - median_present(sources))
    sampled = distance[..., past_column[:, ::11]]  # 11 steps through every hour of the day
    return median_present(np.moveaxis(sampled, -1, 0))


def drop_outliers(sources: Array, series: Sequence[str], usual: Array | None = None) -> Array:
    """Blank the values, in [source, series, ...], that are far beyond their usual distance.

    The allowance for habit is capped, so a source that stays broken never becomes usual. Showers
    and veering winds differ too widely to be judged, and two sources cannot outvote each other.
    """
    for row, name in enumerate(series):
        if name not in VARIABLES or VARIABLES[name].is_rain:
            continue
        values, tolerated = sources[:, row], TOLERATED_ERRORS * VARIABLES[name].typical_error
        apart = np.fmax.reduce(values) - np.fmin.reduce(values) > 2 * tolerated
        if not apart.any():
            continue
        doubted = values[:, apart]
        distance = np.abs(doubted - median_present(doubted))
        habit = np.inf if usual is None else usual[:, row, np.nonzero(apart)[0]]
        limit = tolerated + np.fmin(2 * habit, tolerated) + 2 * median_present(distance)
        values[:, apart] = np.where(distance > limit, np.nan, doubted)
    return sources


def find_broken(errors: Array, series: Sequence[str]) -> Array:
    """[source, series, issue]: whose errors [..., hour] alone are large, and no mere bias.

    Such a source is for another place or time. Its distance from the rest cannot show that where
    they are few, but the station can.
    """
    scatter = mean_present(np.abs(errors - mean_present(errors, -1)[..., None]), -1)
    scatter[(~np.isnan(errors)).sum(-1) < LEAST_ERRORS_SEEN] = np.nan
    large = [[2 * VARIABLES[name].typical_error if name in AIR_MASS else np.inf] for name in series]
    return np.asarray(scatter > np.maximum(BROKEN_FACTOR * np.fmin.reduce(scatter), large))


def drop_broken(sources: Array, broken: Array) -> Array:
    """Blank those sources in [source, series, issue, hour], wherever another is left."""
    if not broken.any():
        return sources
    sound = np.where(broken[..., None], np.nan, sources)
    return np.where(np.isnan(sound).all(0), sources, sound)


def bounds(variables: Sequence[str]) -> tuple[Array, Array]:
    """The lowest and highest possible values, as columns."""
    limits = np.array([[VARIABLES[v].low, VARIABLES[v].high] for v in variables], np.float32)
    return limits[:, :1], limits[:, 1:]


def reconcile(variables: Sequence[str], values: Array, quantiles: Array) -> None:
    """Make values [..., variable, case] and their quantiles agree with one another, in place."""
    row = {name: index for index, name in enumerate(variables)}
    for array in (values, quantiles):
        for lower, upper, yields in ORDERED:
            if lower in row and upper in row:
                low, high = array[..., row[lower], :], array[..., row[upper], :]
                target, limit = (low, high) if yields == lower else (high, low)
                np.copyto(target, limit, where=low > high)
        if "precip_mm" in row and "pop" in row:
            np.copyto(array[..., row["precip_mm"], :], 0, where=values[..., row["pop"], :] == 0)


def with_companions(variables: Sequence[str]) -> set[str]:
    """The variables, and those that guard them."""
    needed = set(variables) | ({"pop"} if "precip_mm" in variables else set())
    for lower, upper, yields in reversed(ORDERED):
        if yields in needed:
            needed |= {lower, upper}
    return needed
