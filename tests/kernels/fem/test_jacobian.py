"""The factorised Jacobian against differences of the residual, on seeded meshes."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gyre_kernels.fem.dissection import plan_fronts
from gyre_kernels.fem.topology import connect
from gyre_kernels.flow.memory import peak_bytes
from gyre_kernels.flow.problem import Problem
from gyre_kernels.flow.solve import solve
from tests.kernels.examples import cavity, grid, wavy
from tests.kernels.flow.test_adjoint import everything


def random_problem(seed, precision):
    rng = np.random.default_rng(seed)
    mesh = grid(*rng.integers(1, 9, 2), wavy, triangles=rng.random())
    case = replace(everything(enclosed=seed % 2), mesh=mesh, degree=int(rng.integers(3, 7)))
    problem = Problem(np, case)
    problem.precision = precision
    state, *directions = 0.05 * rng.standard_normal((3, problem.space.size))
    problem.factorise(state)
    return problem, state, directions


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("precision", "error"), [(np.float64, 1e-9), (np.float32, 1e-2)])
def test_the_factors_undo_the_residuals_derivative(seed, precision, error):
    problem, state, (direction, _) = random_problem(seed, precision)
    direction = problem.constrain(direction, homogeneous=True)
    # The residual is quadratic, so a central difference is exact.
    image = (problem.residual(state + direction) - problem.residual(state - direction)) / 2

    found = problem.correction(image)

    assert np.linalg.norm(found - direction) < error * np.linalg.norm(direction)


@pytest.mark.parametrize("seed", range(4))
def test_the_transposed_solve_is_the_transpose(seed):
    problem, _, (a, b) = random_problem(seed, np.float64)

    assert a @ problem.correction(b) == pytest.approx(b @ problem.correction(a, True), rel=1e-8)


def test_dissection_keeps_the_work_to_the_power_one_and_a_half():
    def operations(cells_across):
        topology = connect(grid(cells_across, cells_across, wavy)({}))
        levels = plan_fronts(topology.tree, topology.edges, None, topology.edges.max() + 1, 1000)
        return sum(
            fronts.pivots.size * (fronts.pivots.shape[1] + fronts.border.shape[1]) ** 2
            for level in levels
            for fronts in level
        )

    assert operations(96) / operations(48) < 4**1.6


def test_the_memory_that_is_foreseen_is_enough_and_not_twice_too_much():
    case = cavity(grid(36, 36), 5, viscosity=0.1)
    tracemalloc.start()
    solve(case)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert 0.5 < peak / peak_bytes(36**2, 5, heat=False) < 1.25
