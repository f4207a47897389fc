"""What a backfill says there is to gain at a station."""

import polars as pl

from gyre_kernels.forecast.catalogue import EQUAL_WEIGHT, HOURLY_VARIABLES
from gyre_kernels.forecast.scores import summarise


def gains(scores: pl.DataFrame) -> pl.DataFrame:
    """The providers' mean error and the best method's, over all leads. Rain is left out."""
    names = pl.Enum([name for name, variable in HOURLY_VARIABLES.items() if not variable.is_rain])
    mae, method = pl.col("mae"), pl.col("method")
    return (
        summarise(scores.with_columns(bucket=pl.lit("all")))
        .with_columns(pl.col("variable").cast(names, strict=False))
        .with_columns(raw_mae=mae.filter(method == EQUAL_WEIGHT).first().over("variable"))
        .filter(pl.col("variable").is_not_null(), pl.col("answered") >= 0.8, pl.col("raw_mae") > 0)
        .sort("variable", "mae")
        .unique("variable", keep="first", maintain_order=True)
        .select("variable", "method", "days", "raw_mae", "mae", gain=1 - mae / pl.col("raw_mae"))
    )
