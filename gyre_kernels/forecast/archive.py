"""A site's rows, each with the time at which it became available."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar, cast

import polars as pl

from gyre_kernels.forecast.arrays import TIME
from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES, WET_MM
from gyre_kernels.stations.readings import dew_point_c, humidity_pct

T = TypeVar("T")

FORECAST_KEYS = pl.Schema(
    {"available_at": TIME, "source": pl.String(), "issued_at": TIME, "valid_at": TIME}
)
OBSERVATION_KEYS = pl.Schema({"available_at": TIME, "time": TIME})


@dataclass(frozen=True)
class Archive:
    """Both tables hold their keys, then every variable, in order of arrival."""

    forecasts: pl.DataFrame
    observations: pl.DataFrame
    timezone: str
    averaged: frozenset[str] = frozenset()  # the variables whose truth is the hour's mean

    @classmethod
    def of(cls, forecasts: pl.DataFrame, observations: pl.DataFrame, timezone: str) -> "Archive":
        return cls(_tidy(forecasts, FORECAST_KEYS), _tidy(observations, OBSERVATION_KEYS), timezone)

    def until(self, time: datetime) -> "Archive":
        """The archive as it stood at that time."""
        forecasts, observations = _arrived(self.forecasts, time), _arrived(self.observations, time)
        if (len(forecasts), len(observations)) == (len(self.forecasts), len(self.observations)):
            return self
        return self.once(
            ("until", len(forecasts), len(observations)),
            lambda: replace(self, forecasts=forecasts, observations=observations),
        )

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What follows from these rows alone is worked out once, and shared by the products."""
        if key not in self._worked_out:
            self._worked_out[key] = compute()
        return cast(T, self._worked_out[key])

    @cached_property
    def _worked_out(self) -> dict[Hashable, object]:
        return {}

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.forecasts["source"].unique().sort())

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """Those that some source forecasts."""
        return tuple(name for name in HOURLY_VARIABLES if self.forecasts[name].count())

    def arrivals(self) -> list[datetime]:
        return self.forecasts["available_at"].unique(maintain_order=True).to_list()

    def fingerprint(self, at: datetime) -> str:
        """Names the dataset that was available at a time, whatever came later."""
        then = self.until(at)
        return then.once("fingerprint", lambda: digest_rows(then.forecasts, then.observations))


def digest_rows(*tables: pl.DataFrame) -> str:
    digest = hashlib.sha256()
    for table in tables:
        for column in table:
            if column.dtype == pl.String:
                digest.update(column.str.join("\0").item().encode())
            elif column.count():
                digest.update(column.name.encode())
                digest.update(column.to_physical().to_numpy().tobytes())
    return digest.hexdigest()[:16]


def _arrived(table: pl.DataFrame, time: datetime) -> pl.DataFrame:
    return table.head(table.select((pl.col("available_at") <= time).sum()).item())


def _tidy(table: pl.DataFrame, keys: pl.Schema) -> pl.DataFrame:
    """Drop impossible values, derive what follows from the rest, and let the last duplicate win."""
    return (
        table.lazy()
        .select(*keys, *(possible(name, name in table) for name in HOURLY_VARIABLES))
        .with_columns(_derived())
        .sort(keys.names(), maintain_order=True)
        .filter(pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift(-1)) for key in keys))
        .collect()
    )


def possible(name: str, given: bool = True) -> pl.Expr:
    variable = HOURLY_VARIABLES[name]
    low, high = (0, 360) if variable.circular else (variable.low, variable.high)
    value = (pl.col(name) if given else pl.lit(None)).cast(pl.Float32)
    return pl.when(value.is_between(low, high)).then(value).alias(name)


def _derived() -> list[pl.Expr]:
    temp, dew, humidity = pl.col("temp_c"), pl.col("dew_point_c"), pl.col("humidity_pct")
    return [
        dew.fill_null(dew_point_c(temp, humidity)),
        humidity.fill_null(humidity_pct(temp, dew)),
        pl.col("pop").fill_null((pl.col("precip_mm") >= WET_MM).cast(pl.Float32)),
    ]
