"""What a verification study finds: its checks, and the data of its charts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Finding:
    name: str
    value: float
    expected: str
    passed: bool


@dataclass(frozen=True)
class Series:
    label: str
    x: list[float]
    y: list[float]
    style: Literal["both", "line", "points"]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    logarithmic: Literal["", "x", "y", "xy"] = ""
    series: list[Series] = field(default_factory=list)

    def add(
        self,
        label: str,
        x: Iterable[float],
        y: Iterable[float],
        style: Literal["both", "line", "points"] = "both",
    ) -> None:
        self.series.append(Series(label, [*map(float, x)], [*map(float, y)], style))


@dataclass
class Findings:
    """A value that is not a number passes no check."""

    checks: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)

    def near(
        self, name: str, value: float, expected: float, *, rel: float = 0, abs: float = 0
    ) -> None:
        allowed = abs + rel * np.abs(expected)
        passed = np.abs(value - expected) <= allowed
        self._add(name, value, f"{expected:.12g} ± {allowed:.2g}", passed)

    def below(self, name: str, value: float, limit: float) -> None:
        self._add(name, value, f"at most {limit:.3g}", value <= limit)

    def above(self, name: str, value: float, limit: float) -> None:
        self._add(name, value, f"at least {limit:.3g}", value >= limit)

    def chart(
        self, title: str, x_label: str, y_label: str, logarithmic: Literal["", "x", "y", "xy"] = ""
    ) -> Chart:
        self.charts.append(Chart(title, x_label, y_label, logarithmic))
        return self.charts[-1]

    def _add(self, name: str, value: float, expected: str, passed: object) -> None:
        self.checks.append(Finding(name, float(value), expected, bool(passed)))
