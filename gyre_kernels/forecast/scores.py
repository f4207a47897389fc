"""How good forecasts were. Score tables hold daily sums, from which any period's scores follow."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import polars as pl

from gyre_kernels.forecast.arrays import Array, shortest_turn
from gyre_kernels.forecast.catalogue import EQUAL_WEIGHT, QUANTILES, VARIABLES

TRACE_MM = 0.05  # keeps the deviance finite when rain follows a forecast of none

SLICE = ("product", "variable", "bucket")
COUNTS = ("cases", "covered", "within_80")
SUMS = ("loss", "absolute_error", "squared_error", "error", "crps")
SCORE_SCHEMA = pl.Schema(
    dict.fromkeys((*SLICE, "method"), pl.String())
    | dict.fromkeys(("issued_on", "scored_on"), pl.Date())
    | dict.fromkeys(COUNTS, pl.Int32())
    | dict.fromkeys(SUMS, pl.Float32())
)


def loss(variable: str, forecast: Array, truth: Array) -> Array:
    """What a variable is elected on.

    Absolute error would reward "it never rains". The Poisson deviance is least for the expected
    amount, as the squared error is, but one cloudburst does not decide a month.
    """
    error = forecast - truth
    match VARIABLES[variable].loss:
        case "absolute":
            return np.abs(shortest_turn(error) if VARIABLES[variable].circular else error)
        case "brier":
            return np.asarray(error**2)
        case "poisson":
            observed, expected = truth + TRACE_MM, forecast + TRACE_MM
            return np.asarray(2 * (observed * np.log(observed / expected) + error))


def losses(variables: Sequence[str], forecasts: Array, truth: Array) -> Array:
    """The loss of forecasts [..., variable, case]."""
    rows = [loss(name, forecasts[..., row, :], truth[row]) for row, name in enumerate(variables)]
    return np.stack(rows, axis=-2)


def crps(quantiles: Array, truth: Array) -> Array:
    """2 · mean over levels τ of (𝟙[y < q] − τ)(q − y), from quantiles [level, ...]."""
    miss, levels = quantiles - truth, np.array(list(QUANTILES.values()), quantiles.dtype)
    weighted = np.tensordot(levels, miss, 1)
    return np.asarray((np.maximum(miss, 0, out=miss).sum(0) - weighted) * (2 / len(levels)))


def standard_error(daily: Array) -> float:
    """Of the mean of a daily series, taken as AR(1): today's error is much like yesterday's."""
    days = len(daily)
    if days < 2:
        return float("inf")
    anomaly = daily - daily.mean()
    if not (squares := float(anomaly @ anomaly)):
        return 0.0
    correlation = min(max(float(anomaly[1:] @ anomaly[:-1]) / squares, 0), 0.9)
    return float(np.sqrt(squares / (days - 1) / days * (1 + correlation) / (1 - correlation)))


def student_cdf(t: float, freedom: int) -> float:
    """By its finite series in θ = atan(t/√ν). Importing SciPy would outlast an election."""
    angle, is_odd = np.arctan(t / np.sqrt(freedom)), freedom % 2
    k = np.arange(2 + is_odd, freedom, 2)
    series = np.sin(angle) * (1 + np.cumprod((k - 1) / k * np.cos(angle) ** 2).sum())
    central = (angle + (freedom > 1) * np.cos(angle) * series) * 2 / np.pi if is_odd else series
    return float(np.clip((1 + central) / 2, 0, 1))


def summarise(scores: pl.DataFrame | pl.LazyFrame) -> pl.DataFrame:
    """One row for each slice and method. `p_value` is of a loss no lower than equal weight's."""
    day = [*SLICE, "scored_on"]
    exact = scores.lazy().cast({pl.Float32: pl.Float64})
    daily = exact.group_by(*day, "method").agg(pl.col(*COUNTS, *SUMS).sum())
    reference = daily.filter(pl.col("method") == EQUAL_WEIGHT).select(*day, reference="loss")
    gain = (pl.col("reference") - pl.col("loss")).sort_by("scored_on")
    is_chance = pl.col("variable") == "pop"

    def mean(name: str) -> pl.Expr:
        return pl.col(name) / pl.col("cases")

    table = (
        daily.join(reference, on=day)
        .group_by(*SLICE, "method")
        .agg(pl.col(*COUNTS, *SUMS, "reference").sum(), gains=gain, days=pl.len())
        .sort(*SLICE, "loss", "method")
        .collect()
    )
    return table.select(
        *SLICE,
        "method",
        "cases",
        "days",
        answered=mean("covered"),
        loss=mean("loss"),
        skill=(1 - pl.col("loss") / pl.col("reference")).fill_nan(None),
        p_value=pl.Series(
            [_p_value(np.array(g)) for g in table["gains"].to_list()], dtype=pl.Float64
        ),
        mae=mean("absolute_error"),
        rmse=mean("squared_error").sqrt(),
        bias=mean("error"),
        crps=pl.when(~is_chance).then(mean("crps")),
        brier=pl.when(is_chance).then(mean("squared_error")),
        coverage_80=pl.when(~is_chance).then(mean("within_80")),
    )


def _p_value(gains: Array) -> float | None:
    """Diebold and Mariano's test, one-sided."""
    error = standard_error(gains)
    return NormalDist().cdf(-gains.mean() / error) if 0 < error < np.inf else None
