"""The forecasts that omni-weather-forecast-apis has collected in its database."""

from math import cos, hypot, radians
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.times import TIME, read_instants
from gyre_resources.stations.files import column_names, open_database, query

COLUMNS = {
    "temp_c": "temperature",
    "dew_point_c": "dew_point",
    "humidity_pct": "humidity",
    "wind_speed_ms": "wind_speed",
    "wind_gust_ms": "wind_gust",
    "wind_dir_deg": "wind_direction",
    "pressure_sea_hpa": "pressure_sea",
    "precip_mm": "precipitation",
    "pop": "precipitation_probability",
}
# It stores these providers' rain under the start of its hour, as they send it.
RAIN_BY_HOUR_STARTING = ("met_norway", "nws", "google_weather", "weatherkit")
SAME_PLACE_KM, NEAR_ENOUGH_KM, KM_PER_DEGREE = 1, 25, 111.2

RUNS = """
    SELECT forecast.id, forecast.provider, forecast.model,
        coalesce(result.fetched_at, run.completed_at), run.latitude, run.longitude
    FROM source_forecasts forecast
    JOIN provider_results result ON result.id = forecast.provider_result_id
    JOIN forecast_runs run ON run.id = result.run_id
    WHERE result.status = 'success'
"""
RUN = pl.Schema(
    {"id": pl.Int64(), "provider": pl.String(), "model": pl.String(), "fetched_at": pl.String()}
    | {"latitude": pl.Float64(), "longitude": pl.Float64()}
)


def read_omni(path: Path, latitude: float, longitude: float) -> pl.DataFrame:
    """`source`, `issued_at`, `valid_at` and variables, for the place nearest to the site."""
    with open_database(path) as db:
        if not (present := column_names(db, "hourly_points")):
            remedy = "Name the database that omni-weather-forecast-apis writes."
            raise InputError("the database has no table of forecasts", remedy)
        runs = _nearest(query(db, RUNS, RUN), latitude, longitude)
        columns = {ours: theirs for ours, theirs in COLUMNS.items() if theirs in present}
        names = ", ".join(["source_forecast_id", "timestamp_unix", *columns.values()])
        kinds = {"id": pl.Int64(), "valid_at": pl.Int64(), **dict.fromkeys(columns, pl.Float32())}
        points = query(db, f"SELECT {names} FROM hourly_points", pl.Schema(kinds))
    provider, model = pl.col("provider"), pl.col("model")
    unnamed = (model == provider) | model.is_in(["", "best_match"])
    runs = runs.with_columns(
        source=pl.when(unnamed).then(provider).otherwise(provider + "_" + model),
        issued_at=read_instants(runs["fetched_at"], None, "UTC"),
    )
    rows = points.join(runs, "id", maintain_order="left").sort("id", "valid_at")
    follows = (pl.col("valid_at").diff() == 3600) & (pl.col("id").diff() == 0)
    starting = provider.is_in(RAIN_BY_HOUR_STARTING)
    rain = [
        pl.when(~starting).then(name).when(follows).then(pl.col(name).shift()).alias(name)
        for name in ("precip_mm", "pop")
        if name in columns
    ]
    return (
        rows.with_columns(*rain, valid_at=(pl.col("valid_at") * 1_000_000).cast(TIME))
        .filter(pl.col("valid_at") > pl.col("issued_at"))
        .select("source", "issued_at", "valid_at", *columns)
    )


def _nearest(runs: pl.DataFrame, latitude: float, longitude: float) -> pl.DataFrame:
    def km(north: float, east: float) -> float:
        turn = (east - longitude + 180) % 360 - 180
        return KM_PER_DEGREE * hypot(north - latitude, turn * cos(radians(latitude)))

    distances = pl.Series([km(*place) for place in runs.select("latitude", "longitude").rows()])
    if (least := min(distances, default=None)) is None or least > NEAR_ENOUGH_KM:
        problem = f"it has no forecast for within {NEAR_ENOUGH_KM} km of the site"
        raise InputError(problem, "Check the site's latitude and longitude.")
    return runs.filter(distances <= least + SAME_PLACE_KM)
