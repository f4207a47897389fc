"""Values in the units that people read. Documents themselves stay metric."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    symbol: str
    decimals: int = 0
    scale: float = 1
    offset: float = 0

    def convert(self, metric: float) -> float:
        return metric * self.scale + self.offset

    def number(self, metric: float) -> str:
        return f"{self.convert(metric):z.{self.decimals}f}"


_MPH = Unit("mph", scale=3600 / 1609.344)
_METRIC = {  # by the last word of a variable's name
    "c": Unit("°C", 1),
    "pct": Unit("%"),
    "pop": Unit("%", scale=100),
    "hpa": Unit("hPa"),
    "ms": Unit("m/s", 1),
    "deg": Unit("°"),
    "mm": Unit("mm", 1),
}
_SYSTEMS = {
    "metric": _METRIC,
    "uk": _METRIC | {"ms": _MPH},
    "us": _METRIC
    | {
        "c": Unit("°F", scale=1.8, offset=32),
        "hpa": Unit("inHg", 2, 1 / 33.86389),
        "ms": _MPH,
        "mm": Unit("in", 2, 1 / 25.4),
    },
}
_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def unit_of(variable: str, system: str) -> Unit:
    return _SYSTEMS[system][variable.rpartition("_")[2]]


def compass_point(degrees: float) -> str:
    return _POINTS[round(degrees / 45) % len(_POINTS)]
