"""What is forecast: products, variables and lead buckets. Light enough to plan with."""

from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

Product = Literal["minutely", "hourly", "daily"]
SourceKind = Literal["live", "synthetic"]
Loss = Literal["absolute", "poisson", "brier"]
Reduction = Literal["mean", "max", "min", "sum"]

PRODUCTS: tuple[Product, ...] = ("minutely", "hourly", "daily")

EQUAL_WEIGHT = "equal_weight"
TERRAIN = "terrain"  # runs only where a site has a verified sweep
YARDSTICKS = (EQUAL_WEIGHT, "median")
REFERENCES = (*YARDSTICKS, "best_source", "persistence", "climatology")

QUANTILES = {f"q{percent}": percent / 100 for percent in range(10, 100, 10)}
WET_MM = 0.254  # a hundredth of an inch, the least that counts as rain


class Slice(NamedTuple):
    """The unit that a method is elected for."""

    product: Product
    variable: str
    bucket: str


# Where each bucket starts: in minutes, in hours, and in local days with today as day 1.
BUCKETS: dict[Product, dict[str, int]] = {
    "minutely": {"0-5min": 0, "5-15min": 5, "15-30min": 15, "30-60min": 30},
    "hourly": {
        "0-1h": 0,
        "1-3h": 1,
        "3-6h": 3,
        "6-12h": 6,
        "12-24h": 12,
        "24-48h": 24,
        "48-96h": 48,
        "96-168h": 96,
        "168-240h": 168,
        "240h+": 240,
    },
    "daily": {"D1": 1, "D2": 2, "D3-4": 3, "D5-7": 5, "D8-10": 8},
}


def bucket_of(product: Product, lead: float) -> str:
    """The bucket of a lead, given in the product's own unit."""
    return [name for name, start in BUCKETS[product].items() if start <= lead][-1]


@dataclass(frozen=True)
class Variable:
    label: str
    low: float
    high: float
    typical_error: float  # of a raw forecast a day ahead; the unit that priors are stated in
    loss: Loss = "absolute"  # what it is elected on
    truth: Literal["instant", "hour_max", "hour_sum"] = "instant"
    daily: Reduction = "mean"
    circular: bool = False

    @property
    def is_rain(self) -> bool:
        return self.loss != "absolute"


HOURLY_VARIABLES = {
    "temp_c": Variable("temperature", -90, 60, 1.5),
    "dew_point_c": Variable("dew point", -100, 40, 1.5),
    "humidity_pct": Variable("humidity", 0, 100, 8),
    "pressure_sea_hpa": Variable("pressure", 850, 1100, 1),
    "wind_speed_ms": Variable("wind", 0, 115, 1.2),
    "wind_gust_ms": Variable("gust", 0, 150, 2.5, truth="hour_max", daily="max"),
    "wind_dir_deg": Variable("wind direction", -inf, inf, 35, circular=True),
    "precip_mm": Variable("rain", 0, 2000, 0.3, "poisson", truth="hour_sum", daily="sum"),
    "pop": Variable("chance of rain", 0, 1, 0.2, "brier", truth="hour_sum", daily="max"),
}
VARIABLES = {
    **HOURLY_VARIABLES,
    "temp_max_c": Variable("highest temperature", -90, 60, 1.5, daily="max"),
    "temp_min_c": Variable("lowest temperature", -90, 60, 1.5, daily="min"),
}
EXTREMES = {"temp_max_c": "temp_c", "temp_min_c": "temp_c"}  # and the series that each is of


def variables_of(product: Product) -> tuple[str, ...]:
    return tuple(VARIABLES if product == "daily" else HOURLY_VARIABLES)


# The rules of thumb that methods may draw on, beside the sources.
ABOUT_THE_SOURCES = ("earlier_runs", "hour_before", "smoothed", "day_mean")
GUESSES = (
    "persistence",
    "yesterday",
    "climate",
    "last_day",
    "latest_error",
    "error_6h",
    "error_1d",
    "error_4d",
    "error_same_hour",
    "error_usual_hour",
    *ABOUT_THE_SOURCES,
)

# In the order in which they run: a method may build on those before it.
METHODS = (*REFERENCES, TERRAIN, "bias_corrected", "damped", "anchored", "ridge", "rain", "experts")
SOURCE_PREFIX = "source:"  # and a source's name make the method that serves it unchanged
