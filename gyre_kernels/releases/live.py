"""Scoring what was really served, beside what the yardsticks would have served."""

from datetime import datetime

import numpy as np
import polars as pl

from gyre_kernels.forecast.arrays import seconds, to_seconds
from gyre_kernels.forecast.catalogue import YARDSTICKS
from gyre_kernels.forecast.dataset import forecast_variables, observe
from gyre_kernels.forecast.products import RIPE_AFTER
from gyre_kernels.forecast.scores import loss
from gyre_kernels.forecast.timeline import Timeline
from gyre_kernels.releases.decision import Served
from gyre_kernels.releases.gate import SERVED
from gyre_kernels.releases.losses import tabulate
from gyre_kernels.releases.rendering import SLICE_NAME

COLUMNS = {SERVED: "forecast"} | {yardstick: yardstick for yardstick in YARDSTICKS}
NEEDED = ("product", "variable", "bucket", "method", "issued_at", "valid_at", *COLUMNS.values())


def with_truth(rows: pl.DataFrame, timeline: Timeline, now: datetime) -> pl.DataFrame:
    """Served rows with their `truth`, which is null where it is not known by now."""
    truth, valid_at = np.full(len(rows), np.nan), to_seconds(rows["valid_at"])
    for product in rows["product"].unique():
        variables = forecast_variables(timeline.archive, product)
        row = rows["variable"].cast(pl.Enum(variables), strict=False).to_physical()
        ripe = ((rows["product"] == product) & row.is_not_null()).to_numpy()
        ripe = np.flatnonzero(ripe & (valid_at <= seconds(now - RIPE_AFTER[product])))
        if len(ripe):
            observed = observe(timeline, product, variables, valid_at[ripe], seconds(now))
            truth[ripe] = observed[row[ripe].to_numpy(), np.arange(len(ripe))]
    return rows.with_columns(truth=pl.Series(truth, nan_to_null=True))


def daily_sums(rows: pl.DataFrame) -> pl.DataFrame:
    """A score table of the rows that have truth, whose `choice` is a slice and its method."""
    rows = rows.drop_nulls(["truth", *COLUMNS.values()]).sort("variable")
    losses = [np.empty((0, len(COLUMNS)))]
    for (variable,), part in rows.group_by("variable", maintain_order=True):
        forecasts, truth = part.select(COLUMNS.values()).to_numpy(), part["truth"].to_numpy()
        losses.append(np.column_stack([loss(str(variable), f, truth) for f in forecasts.T]))
    return (
        rows.lazy()
        .select(
            choice=pl.concat_str(SLICE_NAME, "method", separator=" "),
            issued_on=pl.col("issued_at").dt.date(),
            scored_on=pl.col("valid_at").dt.date(),
        )
        .with_columns(pl.DataFrame(np.concatenate(losses), list(COLUMNS), orient="row"))
        .group_by("choice", "issued_on", "scored_on")
        .agg(pl.col(*COLUMNS).sum(), cases=pl.len())
        .collect()
    )


def served_losses(sums: pl.DataFrame) -> Served:
    days = ["choice", "issued_on", "scored_on"]
    scores = (
        sums.lazy()
        .group_by(days)
        .sum()
        .unpivot(list(COLUMNS), index=[*days, "cases"], variable_name="method", value_name="loss")
        .with_columns(covered="cases")
        .collect()
    )
    groups = tabulate(scores, list(COLUMNS), pl.col("choice"))
    return {(key.partition(" ")[0], key.partition(" ")[2]): group for key, group in groups.items()}
