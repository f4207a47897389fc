"""Weak forms from pointwise integrands: the residual, its Jacobian and the transpose of that.

A *jet* is a field's value followed by its derivatives, at quadrature points. An integrand maps the
state's jets to what multiplies each test function's jet, quadrature weight included.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gyre_kernels.fem.arrays import Array, Namespace, add_at, each
from gyre_kernels.fem.dual import Dual

Jets = Mapping[str, Sequence[Any]]
Integrand = Callable[[Jets], Jets]
Part = tuple[str, int]  # a field, and a place in its jet
Partials = dict[tuple[Part, Part], Array]  # (test, trial) -> coefficient at the points


@dataclass(frozen=True, eq=False)
class Patch:
    """Cells or sides that share their shape functions."""

    unknowns: Mapping[str, Array]  # field -> (member, mode)
    tables: Mapping[str, Array]  # field -> (place in the jet, mode, point)

    def evaluate(self, state: Array) -> Jets:
        return {name: state[self.unknowns[name]] @ table for name, table in self.tables.items()}

    def test(self, terms: Jets) -> dict[str, Array]:
        tested = {}
        for name, jet in terms.items():
            first, *rest = (term @ self.tables[name][k].T for k, term in enumerate(jet))
            tested[name] = sum(rest, first)
        return tested


@dataclass(frozen=True, eq=False)
class Integral:
    patch: Patch
    integrand: Integrand

    def partials(self, state: Array) -> Partials:
        seeds = {
            name: [Dual(jet[k], {(name, k): 1.0}) for k in range(len(jet))]
            for name, jet in self.patch.evaluate(state).items()
        }
        return {
            ((name, k), trial): partial
            for name, jet in self.integrand(seeds).items()
            for k, term in enumerate(jet)
            if isinstance(term, Dual)
            for trial, partial in term.partials.items()
        }


def assemble(xp: Namespace, integrals: Sequence[Integral], state: Array) -> Array:
    """The sum of the integrals against every test function."""

    def test(integral: Integral) -> dict[str, Array]:
        return integral.patch.test(integral.integrand(integral.patch.evaluate(state)))

    total = xp.zeros_like(state)
    for integral, tested in zip(integrals, each(xp, test, integrals), strict=True):
        for name, values in tested.items():
            add_at(xp, total, integral.patch.unknowns[name], values)
    return total


def linearise(
    xp: Namespace, integrals: Sequence[Integral], state: Array, transposed: bool = False
) -> list[Integral]:
    """Integrals that assemble to the Jacobian at this state, or its transpose, times a vector."""

    def linear(integral: Integral) -> Integral:
        partials = integral.partials(state)
        if transposed:
            partials = {(trial, test): d for (test, trial), d in partials.items()}

        def integrand(jets: Jets) -> Jets:
            terms = {name: xp.zeros_like(jets[name]) for (name, _), _ in partials}
            for ((name, k), (trial, m)), partial in partials.items():
                terms[name][k] += partial * jets[trial][m]
            return terms

        return Integral(integral.patch, integrand)

    return each(xp, linear, integrals)
