"""A served document as JSON. The same heading and rows always give the same object."""

from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from gyre_kernels.forecast.catalogue import PRODUCTS, QUANTILES
from gyre_kernels.releases.documents import Heading
from gyre_kernels.releases.modelled import modelled_wind
from gyre_kernels.releases.records import Json

SLICE_NAME = pl.concat_str("product", "variable", "bucket", separator=".")

_PER_VALUE = ("values", "quantiles", "calibrated", "methods", "releases")


def render(heading: Heading, rows: pl.DataFrame) -> Json:
    document = heading.as_json()
    del document["basis"]
    document["modelled_wind"] = modelled_wind(document.pop("exposures"), rows)
    zone = ZoneInfo(heading.timezone)
    for product in PRODUCTS:
        periods = _periods(rows.filter(product=product))
        if product == "daily":
            for period in periods:
                start = datetime.fromisoformat(period["valid_at"])
                period["date"] = start.astimezone(zone).date().isoformat()
        document[product] = periods
    return document


def _periods(rows: pl.DataFrame) -> list[Json]:
    table = rows.sort("valid_at", maintain_order=True).select(
        pl.col("valid_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        *("variable", "forecast", "calibrated", "method", "release_id", *QUANTILES),
    )
    periods: dict[str, Json] = {}
    for valid_at, variable, value, calibrated, method, release_id, *levels in table.iter_rows():
        if valid_at not in periods:
            periods[valid_at] = {"valid_at": valid_at} | {key: {} for key in _PER_VALUE}
        period = periods[valid_at]
        period["values"][variable] = value
        period["methods"][variable] = method
        period["releases"][variable] = release_id
        if levels[0] is not None:
            period["quantiles"][variable] = dict(zip(QUANTILES, levels, strict=True))
            period["calibrated"][variable] = calibrated
    return list(periods.values())
