"""The quantities that a station measures, and the units that they are written in."""

import re
import unicodedata
from typing import Literal, NamedTuple

Dimension = Literal["temperature", "humidity", "wind", "direction", "pressure", "rain"]


class Unit(NamedTuple):
    """metric = (written − zero) × scale"""

    name: str
    scale: float
    spellings: str = ""  # beside its name, as `plain` gives them
    zero: float = 0


class Quantity(NamedTuple):
    dimension: Dimension
    low: float  # in metric units; what lies outside is a code for "missing", or another unit
    high: float


UNITS: dict[Dimension, tuple[Unit, ...]] = {
    "temperature": (
        Unit("C", 1, "degc celsius degreesc gradc"),
        Unit("F", 5 / 9, "degf fahrenheit degreesf", zero=32),
        Unit("K", 1, "kelvin", zero=273.15),
        Unit("0.1 C", 0.1),
    ),
    "humidity": (Unit("%", 1, "pct percent rh"),),
    "wind": (
        Unit("m/s", 1, "mps msec ms1"),
        Unit("km/h", 1 / 3.6, "kmhr kph kmph"),
        Unit("mph", 0.44704, "mih mihr"),
        Unit("kn", 1852 / 3600, "kt kts knot knots"),
        Unit("ft/s", 0.3048, "fps"),
        Unit("0.1 m/s", 0.1),
    ),
    "direction": (Unit("deg", 1, "degrees grad angulardegree"), Unit("10s deg", 10)),
    "pressure": (
        Unit("hPa", 1, "mb mbar millibar millibars 1e2pascal"),
        Unit("inHg", 33.86389, "in inchhg"),
        Unit("mmHg", 1.333224, "millimeterhg"),
        Unit("kPa", 10),
        Unit("Pa", 0.01),
        Unit("0.1 hPa", 0.1),
    ),
    "rain": (
        Unit("mm", 1, "millimeter millimeters millimetres"),
        Unit("in", 25.4, "inch inches"),
        Unit("cm", 10),
        Unit("0.1 mm", 0.1),
    ),
}

QUANTITIES = {
    "temp_c": Quantity("temperature", -90, 60),
    "dew_point_c": Quantity("temperature", -100, 40),
    "humidity_pct": Quantity("humidity", 0, 100),
    "wind_speed_ms": Quantity("wind", 0, 115),
    "wind_gust_ms": Quantity("wind", 0, 150),
    "wind_dir_deg": Quantity("direction", 0, 360),
    "pressure_sea_hpa": Quantity("pressure", 850, 1100),
    "pressure_station_hpa": Quantity("pressure", 450, 1100),
    "altimeter_hpa": Quantity("pressure", 850, 1100),
    "precip_mm": Quantity("rain", 0, 500),  # since the reading before
    "rain_counter_mm": Quantity("rain", 0, 1e6),  # a running total, which may be reset
}


def plain(name: str) -> str:
    """A heading's ASCII letters and digits, which is what survives every encoding and re-save."""
    name = name.removesuffix("<br>").replace("℃", "C").replace("℉", "F")
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFC", name).lower())


def find_unit(dimension: Dimension, written: str) -> Unit | None:
    for unit in UNITS[dimension]:
        if plain(written) in (plain(unit.name), *unit.spellings.split()):
            return unit
    return None
