"""What a forecast method is: a state that scored cases update, and that predicts."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar

import numpy as np

from gyre_kernels.forecast.arrays import Array
from gyre_kernels.forecast.catalogue import BUCKETS, VARIABLES, Product
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.exposure import Exposure

Earlier = Mapping[str, Array]  # method -> its forecasts [variable, case]


@dataclass(frozen=True)
class Setting:
    """What a method forecasts, from what, and how far back it may remember."""

    product: Product
    variables: tuple[str, ...]
    sources: tuple[str, ...]
    window_days: int | None = None
    exposure: Exposure | None = None  # the station's

    @property
    def buckets(self) -> int:
        return len(BUCKETS[self.product])

    @cached_property
    def typical_error(self) -> Array:
        """[variable, 1]"""
        return np.array([[VARIABLES[v].typical_error] for v in self.variables], np.float32)

    def daily_means(self, values: Array, cases: Cases) -> Array:
        """Means [..., bucket] of one day's values [..., case]; zero where there are none."""
        shares = np.zeros((len(cases), self.buckets), np.float32)
        for bucket, chosen in cases.by_bucket:
            shares[chosen, bucket] = 1 / len(cases.bucket[chosen])
        return np.asarray(values @ shares)

    def neighbours(self, share: float) -> Array:
        """[bucket, bucket]: weights that fall by this factor with each bucket between two."""
        return _falling(share, self.buckets)


@cache
def _falling(share: float, count: int) -> Array:
    return np.asarray(share ** np.abs(np.arange(count)[:, None] - np.arange(count)))


class Memory:
    """A sum of one term a day, in which old days fade, and drop out of a rolling window."""

    def __init__(self, setting: Setting, half_life_days: float) -> None:
        self.total: Array = np.zeros(())
        self._kept = 0.5 ** (1 / half_life_days)
        self._window_days = setting.window_days
        self._terms: deque[Array] = deque()
        self._days = 0

    @property
    def is_empty(self) -> bool:
        return self.total.ndim == 0

    @property
    def has_moved(self) -> bool:
        """Whether to refit. After three weeks one more day changes little, so every third does."""
        return self._days <= 21 or self._days % 3 == 0

    def add(self, term: Array) -> None:
        self._days += 1
        if self.is_empty:
            self.total = np.zeros(term.shape)
        self.total *= self._kept
        self.total += term
        if self._window_days:
            self._terms.append(term)
            if len(self._terms) > self._window_days:
                gone = self._kept**self._window_days * self._terms.popleft().astype(float)
                rest = self.total - gone
                self.total = np.where(np.abs(rest) < 1e-9 * np.abs(gone), 0, rest)  # not round-off


class Method(ABC):
    """Forecasts all variables of one product at once. NaN abstains, and equal weight stands in."""

    needs: ClassVar[tuple[str, ...]] = ()  # the methods whose forecasts it reads

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        """[variable, case]. It must leave the state as it is."""

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:  # noqa: B027
        """Learn from a day's scored cases. `truth` is [variable, case], NaN where unobserved."""

    def abstain(self, cases: Cases) -> Array:
        return np.full_like(cases.mean, np.nan)
