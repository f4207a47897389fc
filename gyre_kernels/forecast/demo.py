"""Generated weather, three flawed providers and a station, for a site that needs no network.

Every value follows from the seed and its own time, so the past never changes.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from gyre_kernels.forecast.arrays import DAY, HOUR, MINUTE, Array, to_times

PERIODS_H = np.geomspace(14, 400, 12)
AMPLITUDES = np.sqrt(2 * PERIODS_H / PERIODS_H.sum())  # slow waves are the larger; variance 1
FIELDS = 5  # warmth, moisture, pressure, and the wind's two parts
RUN_EVERY_H, RUN_LENGTH_H, RUN_DELAY_S = 6, 240, 5 * MINUTE
VALLEY = np.exp(1j * np.radians(22))  # the bearing of the one in the starter's elevation model
READING_EVERY_S = 10 * MINUTE

# Each provider's warm bias in °C, and how fast its errors grow.
PROVIDERS = {"demo_global": (1.2, 1.0), "demo_regional": (-0.4, 0.8), "demo_coarse": (2.0, 1.5)}


@dataclass(frozen=True)
class DemoWeather:
    seed: int
    latitude: float
    longitude: float

    def forecasts(self, first: date, last: date) -> pl.DataFrame:
        days = _days(first, last)
        issued_at = (days[:, None] * DAY + np.arange(0, 24, RUN_EVERY_H) * HOUR).reshape(-1, 1)
        lead_h = np.arange(1, RUN_LENGTH_H + 1)
        valid_at = issued_at + lead_h * HOUR
        hours = np.arange(valid_at.min(), valid_at.max() + 1, HOUR)
        actual = self._fields(hours)[:, (valid_at - hours[0]) // HOUR]
        shared, tables = self._run_errors(days, lead_h, 0), []
        for number, (source, (bias, growth)) in enumerate(PROVIDERS.items(), start=1):
            lost = np.minimum(0.12 + growth * lead_h / 260, 0.95)
            error = (shared + self._run_errors(days, lead_h, number)) / np.sqrt(2)
            fields = np.sqrt(1 - lost**2) * actual + lost * error
            values = self._weather(fields.reshape(FIELDS, -1), valid_at.ravel(), bias, False)
            issues = to_times(np.repeat(issued_at, RUN_LENGTH_H))
            keys = {"issued_at": issues, "valid_at": to_times(valid_at.ravel())}
            tables.append(pl.DataFrame({"source": source, **keys, **values}))
        return _finish(pl.concat(tables), "issued_at", RUN_DELAY_S)

    def observations(self, first: date, last: date) -> pl.DataFrame:
        days, steps = _days(first, last), np.arange(0, DAY, READING_EVERY_S)
        times = (days[:, None] * DAY + steps).ravel()
        noise = [
            np.random.default_rng([self.seed, d]).normal(size=(FIELDS, len(steps))) for d in days
        ]
        values = self._weather(self._fields(times) + 0.04 * np.hstack(noise), times, 0, True)
        values["precip_mm"] *= READING_EVERY_S / HOUR
        return _finish(pl.DataFrame({"time": to_times(times), **values}), "time", 0)

    def _fields(self, times: Array) -> Array:
        """[field, time]"""
        phases = np.random.default_rng(self.seed).uniform(0, 2 * np.pi, (FIELDS, len(PERIODS_H)))
        return _waves(phases, times / HOUR)

    def _run_errors(self, days: Array, lead_h: Array, stream: int) -> Array:
        """[field, run, lead]"""
        shape = (FIELDS, 24 // RUN_EVERY_H, len(PERIODS_H))
        phases = [np.random.default_rng([self.seed, d, 1 + stream]).random(shape) for d in days]
        return _waves(2 * np.pi * np.concatenate(phases, axis=1), 3.0 * lead_h)

    def _weather(
        self, fields: Array, times: Array, bias_c: float, at_station: bool
    ) -> dict[str, Array]:
        """The station stands in a sheltered valley that cools on clear nights; models miss that."""
        warmth, moisture, pressure, east, north = fields
        sun = np.cos(2 * np.pi * ((times / DAY + self.longitude / 360) % 1 - 14.5 / 24))
        winter = np.cos(2 * np.pi * (times / DAY - 20) / 365.25) * self.latitude / 50
        cloud = 1 / (1 + np.exp(pressure - 1.5 * moisture))
        temp = 28 - 0.36 * abs(self.latitude) - 8 * winter + 3 * warmth + (5 - 3 * cloud) * sun
        temp += bias_c - at_station * 2.5 * (1 - cloud) * np.maximum(-sun, 0)
        wind = (3 * north + 1j * (2 + 3 * east)) * (1 + 0.2 * sun)  # its angle is a bearing
        if at_station:  # less of it blows across the valley than along it
            along = wind / VALLEY
            wind = (0.9 * along.real + 0.55j * along.imag) * VALLEY
        speed = np.abs(wind)
        return {
            "temp_c": temp,
            "dew_point_c": temp - (1 - cloud) * (6 + 4 * sun) - 0.3,
            "pressure_sea_hpa": 1014 + 8 * pressure + 0.8 * at_station,
            "wind_speed_ms": speed,
            "wind_gust_ms": 1.6 * speed + 0.5,
            "wind_dir_deg": (np.angle(-wind, deg=True) + 15 * at_station) % 360,
            "precip_mm": np.maximum(cloud - 0.85, 0) * (14 if at_station else 19),
        }


def _waves(phases: Array, hours: Array) -> Array:
    """Σ aₖ sin(2πt/Tₖ + φₖ), for phases [..., wave]."""
    angle = 2 * np.pi * hours / PERIODS_H[:, None]
    return np.asarray(
        (AMPLITUDES * np.cos(phases)) @ np.sin(angle)
        + (AMPLITUDES * np.sin(phases)) @ np.cos(angle)
    )


def _days(first: date, last: date) -> Array:
    epoch = date(1970, 1, 1)
    return np.arange((first - epoch).days, (max(first, last) - epoch).days + 1)


def _finish(table: pl.DataFrame, made_at: str, delay_s: int) -> pl.DataFrame:
    return table.with_columns(
        pl.col(pl.Float64).round(2).cast(pl.Float32),
        available_at=pl.col(made_at) + pl.duration(seconds=delay_s),
    )
