"""Adjoints, and the gradients that follow from them.

An output J = c·x + w·R(x) has the adjoint λ for which L = J - λ·R is stationary in the state x.
So L stays right to second order when parameters, shape or degree change under a fixed state: its
derivative is the gradient, and its change at a higher degree is the error.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gyre_kernels.core.errors import RunError
from gyre_kernels.fem.anderson import Anderson
from gyre_kernels.fem.arrays import Array, solver_settings
from gyre_kernels.fem.forms import assemble, linearise
from gyre_kernels.flow.newton import equation_scales
from gyre_kernels.flow.outputs import Functional, evaluate_outputs, functionals
from gyre_kernels.flow.problem import Problem
from gyre_kernels.flow.solve import Solution

IMAGINARY_STEP = 1e-30  # Im f(θ + ih) / h is f'(θ), with no cancellation however small h is
_MOST_STEPS = 25


def gradients(solution: Solution) -> dict[str, dict[str, float]]:
    """Output -> parameter -> derivative, exact for the discrete problem."""
    problem, state, case = solution.problem, solution.state, solution.problem.case
    found: dict[str, dict[str, float]] = {name: {} for name in case.outputs}
    with solver_settings():
        duals = adjoints(problem, state, solution.functionals, tolerance=1e-9)
        for parameter, value in case.parameters.items():
            stepped: Any = {**case.parameters, parameter: value + 1j * IMAGINARY_STEP}
            nearby = Problem(problem.xp, replace(case, parameters=stepped), like=problem)
            for name, output in lagrangians(nearby, state, duals).items():
                found[name][parameter] = float(np.imag(output) / IMAGINARY_STEP)
    return found


def lagrangians(problem: Problem, state: Array, duals: Mapping[str, Array]) -> dict[str, Any]:
    """The outputs, each corrected by its adjoint for what the state leaves unbalanced."""
    corrected = {
        name: replace(f, on_residual=f.on_residual - problem.constrain(duals[name], True))
        for name, f in functionals(problem).items()
    }
    state = problem.constrain(state)
    return evaluate_outputs(problem.case, corrected, state, problem.residual(state))


def adjoints(
    problem: Problem, state: Array, linear: Mapping[str, Functional], tolerance: float
) -> dict[str, Array]:
    """Solves R'ᵀλ = c + R'ᵀw, on the factors at hand for as long as they serve."""
    xp = problem.xp
    transpose = linearise(xp, problem.form().integrals, state, transposed=True)
    weights = problem.per_unknown(equation_scales(problem, state))  # to the output's own unit

    def iterate(output: Functional) -> Array | None:
        mixer, dual = Anderson(xp, weights, len(state)), xp.zeros_like(state)
        while len(mixer.sizes) < _MOST_STEPS:
            residual = assemble(xp, transpose, dual - output.on_residual) - output.on_state
            size = mixer.add(dual, problem.correction(residual, transposed=True))
            if size == np.inf:
                break
            dual = mixer.next()
            if size <= tolerance * mixer.sizes[0]:
                return dual
        return None

    def solve(name: str) -> Array:
        if problem.jacobian.is_factorised and (dual := iterate(linear[name])) is not None:
            return dual
        for precision in dict.fromkeys([problem.precision, np.float64]):
            problem.precision = precision
            problem.factorise(state)
            if (dual := iterate(linear[name])) is not None:
                return dual
        raise RunError(
            f"the adjoint of {name} did not converge, as happens at a bifurcation",
            "Move the parameters a little, or raise the degree.",
        )

    return {name: solve(name) for name in linear}
