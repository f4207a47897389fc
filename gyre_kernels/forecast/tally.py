"""Daily sums of scores while they are gathered, and the table that they become."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl

from gyre_kernels.forecast.arrays import Array, named
from gyre_kernels.forecast.catalogue import BUCKETS
from gyre_kernels.forecast.methods.base import Setting
from gyre_kernels.forecast.scores import COUNTS, SCORE_SCHEMA, SUMS


@dataclass(frozen=True)
class Tally:
    """A group is the cases of one bucket that were issued on one day and scored on another."""

    issued_on: Array  # [group], in days since 1970
    scored_on: Array  # [group]
    bucket: Array  # [group]
    sums: Array  # [COUNTS and SUMS, method, variable, group]

    @classmethod
    def join(cls, tallies: Iterable[Self | None]) -> Self | None:
        if not (parts := [tally for tally in tallies if tally]):
            return None
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts], -1) for f in fields(cls)))

    def table(
        self, setting: Setting, methods: Sequence[str], variables: Collection[str], abstainers: bool
    ) -> pl.DataFrame:
        """In order of scoring, so that a reader of the last days reads only the end."""
        kept = np.array([[name in variables for name in setting.variables]])
        if not abstainers:  # a method is left out of the variables that it never forecast
            kept = kept & self.sums[COUNTS.index("covered")].any(-1)
        group, variable, method = np.nonzero(self.sums[0].T * kept.T)
        cell = np.ravel_multi_index((method, variable, group), self.sums.shape[1:])
        columns = {
            "product": pl.repeat(setting.product, len(group), eager=True),
            "variable": named(setting.variables, variable),
            "bucket": named(list(BUCKETS[setting.product]), self.bucket[group]),
            "method": named(methods, method),
            "issued_on": self.issued_on.astype(np.int32)[group],
            "scored_on": self.scored_on.astype(np.int32)[group],
            **{n: sums.take(cell) for n, sums in zip((*COUNTS, *SUMS), self.sums, strict=True)},
        }
        return pl.DataFrame(columns).cast(SCORE_SCHEMA)
