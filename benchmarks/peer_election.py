"""What grounded-weather-forecast would have served. Runs in its environment and its site folder.

Its own election sees the first half of its folds. The second half's forecasts, of every method,
go to the file that is named, with the elected ones marked.
"""

import sys
from pathlib import Path

import polars as pl
from grounded_weather_forecast.config import load_config
from grounded_weather_forecast.reports.leaderboard import leaderboard, slice_winners

scores = pl.read_parquet("data/scores/scores_hourly_*.parquet")
folds = scores["fold_origin"].unique().sort()
is_early = pl.col("fold_origin") < folds[len(folds) // 2]
early, promotion = scores.filter(is_early), load_config(Path("config.toml")).promotion
winners = slice_winners(leaderboard(early), early, promotion.rule, promotion.alpha)
(
    scores.filter(~is_early)
    .join(
        winners.select("variable", "lead_bucket", winner="method_id"),
        on=["variable", "lead_bucket"],
        how="left",
    )
    .select(
        "variable",
        issued_at="issue_time",
        valid_at="valid_time",
        method="method_id",
        elected=pl.col("method_id") == pl.col("winner").fill_null("equal_weight"),
        forecast="y_pred",
        truth="y_true",
        levels=pl.col("quantile_levels_json").str.json_decode(pl.List(pl.Float64)),
        quantiles=pl.col("quantiles_json").str.json_decode(pl.List(pl.Float64)),
    )
    .write_parquet(sys.argv[1])
)
