"""Dense cell Jacobians by sum factorisation: one matrix product along ξ, then one along η."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gyre_kernels.fem.arrays import Array, Namespace
from gyre_kernels.fem.basis import Basis, Table
from gyre_kernels.fem.forms import Part, Partials
from gyre_kernels.fem.mesh import Indices

Term = tuple[Part, Part]
_ALONG_XI, _ALONG_ETA = 1, 2  # places in a jet


@dataclass(frozen=True, eq=False)
class _Coupling:
    """All the terms between one test field and one trial field."""

    terms: list[Term]
    xi_table: Array  # (term and ξ point, group and pair of ξ factors)
    eta_table: Array  # (pair of η factors, η point and group); a group shares its η derivatives
    columns: slice  # among a cell's products
    shape: tuple[int, int]  # pairs of η factors, pairs of ξ factors


class CellMatrices:
    """Row and column k of each matrix is mode `order[k]`, counting through the fields in turn."""

    def __init__(
        self,
        xp: Namespace,
        bases: Mapping[str, Basis],
        order: Indices,
        partials: Partials,
        dtype: Any,
    ) -> None:
        self._xp, self._dtype = xp, dtype
        self._couplings, self._gather = _recipe(
            xp, tuple(bases.items()), tuple(order.tolist()), tuple(sorted(partials)), dtype
        )
        self._ticks = ticks = next(iter(bases.values())).xi.shape[1]
        self._coefficients = [
            xp.concatenate(
                [partials[term].reshape(-1, ticks, ticks) for term in coupling.terms],
                axis=2,
                dtype=dtype,
            )
            for coupling in self._couplings
        ]

    def __getitem__(self, cells: slice) -> Array:
        count = cells.stop - cells.start
        products = self._xp.empty((count, self._couplings[-1].columns.stop + 1), self._dtype)
        products[:, -1] = 0  # for fields that do not meet
        for coupling, coefficients in zip(self._couplings, self._coefficients, strict=True):
            along_xi = coefficients[cells].reshape(count * self._ticks, -1) @ coupling.xi_table
            out = products[:, coupling.columns].reshape(count, *coupling.shape)
            self._xp.matmul(coupling.eta_table, along_xi.reshape(count, -1, out.shape[2]), out=out)
        return products.take(self._gather, axis=1)


@lru_cache(maxsize=16)
def _recipe(
    xp: Namespace,
    bases: tuple[tuple[str, Basis], ...],
    order: tuple[int, ...],
    terms: tuple[Term, ...],
    dtype: Any,
) -> tuple[list[_Coupling], Array]:
    """The couplings, and where among their products each entry of the matrix lies."""
    couplings, start = [], 0
    places = [[np.full((len(test), len(trial)), -1) for _, trial in bases] for _, test in bases]
    for row, (test_name, test) in enumerate(bases):
        for column, (trial_name, trial) in enumerate(bases):
            own = [(a, b) for a, b in terms if (a[0], b[0]) == (test_name, trial_name)]
            if not own:
                continue
            shape = len(test.eta) * len(trial.eta), len(test.xi) * len(trial.xi)
            rows = test.modes[0] * len(trial.eta) * shape[1] + test.modes[1] * len(trial.xi)
            columns = trial.modes[0] * shape[1] + trial.modes[1]
            places[row][column] = start + rows[:, None] + columns
            tables = _tables(test, trial, [(a, b) for (_, a), (_, b) in own])
            xi_table, eta_table = (xp.asarray(table, dtype) for table in tables)
            span = slice(start, start + shape[0] * shape[1])
            couplings.append(_Coupling(own, xi_table, eta_table, span, shape))
            start = span.stop
    return couplings, xp.asarray(np.block(places).take(order, axis=0).take(order, axis=1))


def _tables(test: Basis, trial: Basis, places: list[tuple[int, int]]) -> tuple[Table, Table]:
    eta_pairs, xi_pairs = (
        np.einsum("aiq,bjq->abqij", f, g).reshape(2, 2, f.shape[2], -1)
        for f, g in zip(test.factors, trial.factors, strict=True)
    )
    term_groups = [(int(a == _ALONG_ETA), int(b == _ALONG_ETA)) for a, b in places]
    groups = sorted(set(term_groups))
    ticks, width = xi_pairs.shape[2:]
    xi_table = np.zeros((len(places), ticks, len(groups), width))
    for k, ((a, b), group) in enumerate(zip(places, term_groups, strict=True)):
        xi_table[k, :, groups.index(group)] = xi_pairs[int(a == _ALONG_XI), int(b == _ALONG_XI)]
    eta_table = np.stack([eta_pairs[group].T for group in groups], axis=2)
    return xi_table.reshape(len(places) * ticks, -1), eta_table.reshape(len(eta_table), -1)
