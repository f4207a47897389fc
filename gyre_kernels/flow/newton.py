"""Newton's method with few factorisations: Anderson iteration on a frozen Jacobian."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gyre_kernels.fem.anderson import Anderson
from gyre_kernels.fem.arrays import Array
from gyre_kernels.fem.forms import assemble, linearise
from gyre_kernels.flow.problem import Problem

_MOST_FACTORISATIONS = 10
_STEPS_PER_FACTORISATION = 16  # what a fresh Jacobian costs, with the steps that follow it
_DAMPINGS = (1, 1 / 2, 1 / 4)
_ROUNDING = 1e-13  # an imbalance that no further step can lower


@dataclass(frozen=True)
class Iteration:
    degree: int
    advection: float  # the share of the nonlinear terms that continuation had reached
    correction: float  # root mean square, relative to each field's size
    factorised: bool


@dataclass
class Log:
    progress: Callable[[str], None] = lambda _: None
    iterations: list[Iteration] = field(default_factory=list)

    def add(self, iteration: Iteration) -> None:
        self.iterations.append(iteration)
        share = f" at {iteration.advection:.2%} advection" if iteration.advection != 1 else ""
        self.progress(f"degree {iteration.degree}{share}: correction {iteration.correction:.0e}")


@dataclass(frozen=True, eq=False)
class Attempt:
    state: Array  # the best that was found
    converged: bool


def norm_weights(problem: Problem, state: Array) -> Array:
    """For a root mean square that no choice of units changes. The pressure follows the rest."""
    scales, root = problem.scales(state), problem.space.node_count**0.5
    return problem.per_unknown({f: 1 / (root * scales[f]) for f in problem.space.nodal_fields})


def equation_scales(problem: Problem, state: Array) -> dict[str, float]:
    """The residual that a rough state of the same size would leave in each field's equation."""
    noise = problem.xp.arange(problem.space.size, dtype=float) * 0.6180339887 % 1 - 0.5
    return _largest(problem, problem.residual(noise * problem.per_unknown(problem.scales(state))))


def imbalance(problem: Problem, state: Array, residual: Array) -> float:
    """The worst equation's residual, relative to its scale."""
    left, scales = _largest(problem, problem.unbalanced(residual)), equation_scales(problem, state)
    return float(np.max([left[name] / scales[name] for name in scales]))


def _largest(problem: Problem, vector: Array) -> dict[str, float]:
    return {name: float(abs(vector[span]).max()) for name, span in problem.space.spans.items()}


class Newton:
    def __init__(self, problem: Problem, advection: float, tolerance: float, log: Log) -> None:
        self.problem, self.advection, self.tolerance, self.log = problem, advection, tolerance, log
        self._integrals = problem.form(advection).integrals

    def run(self, state: Array, nearby: bool = True) -> Attempt:
        """Factors left by a nearby problem are tried first: their first step is its tangent."""
        problem, attempt = self.problem, Attempt(state, False)
        if nearby and problem.jacobian.is_factorised:
            attempt, _ = self._on_frozen_factors(state, fresh=False)
        for _ in range(_MOST_FACTORISATIONS):
            if attempt.converged:
                break
            start = attempt.state
            try:
                problem.factorise(start, self.advection)
                attempt, size = self._on_frozen_factors(start, fresh=True)
            except np.linalg.LinAlgError:
                size = np.inf
            stuck = attempt.state is start
            if attempt.converged or not (stuck or size < 1e-4):
                continue
            if problem.precision == np.float32 and not self._factors_are_sound(start):
                problem.precision = np.float64
            elif stuck:
                left = imbalance(problem, start, self._residual(start))
                return Attempt(start, size < 1e-6 and left < _ROUNDING)
        return attempt

    def _on_frozen_factors(self, start: Array, fresh: bool) -> tuple[Attempt, float]:
        """Iterate while that is cheaper than factorising. Also gives the best correction's size."""
        problem = self.problem
        first = self._correction(start)
        weights = norm_weights(problem, start - first)
        for damping in _DAMPINGS if fresh else _DAMPINGS[:1]:
            mixer = Anderson(problem.xp, weights, len(start))
            best, least = start, self._note(mixer.add(start, first), fresh and damping == 1)
            state = start - damping * first
            while self.tolerance < least < np.inf:
                size = self._note(mixer.add(state, self._correction(state)))
                if size < least:
                    best, least = state, size
                slow = mixer.steps_needed(self.tolerance) > _STEPS_PER_FACTORISATION
                if best is start or size == np.inf or (slow and len(mixer.sizes) > 3):
                    break
                state = mixer.next()
            if least <= self.tolerance:
                return Attempt(mixer.next(), True), least
            if best is not start:
                break
        return Attempt(best, False), least

    def _factors_are_sound(self, state: Array) -> bool:
        """Whether the factors undo the Jacobian. Single precision without pivoting may not."""
        problem, xp = self.problem, self.problem.xp
        if not problem.jacobian.is_factorised:
            return False
        probe = self._correction(state)
        image = assemble(xp, linearise(xp, self._integrals, state), probe)
        weights = norm_weights(problem, state)
        error, size = (
            float(xp.linalg.norm(weights * vector[: len(weights)]))
            for vector in (problem.correction(image) - probe, probe)
        )
        return error < 0.05 * size

    def _residual(self, state: Array) -> Array:
        return assemble(self.problem.xp, self._integrals, state)

    def _correction(self, state: Array) -> Array:
        return self.problem.correction(self._residual(state))

    def _note(self, size: float, factorised: bool = False) -> float:
        if size < np.inf:
            self.log.add(Iteration(self.problem.case.degree, self.advection, size, factorised))
        return size
