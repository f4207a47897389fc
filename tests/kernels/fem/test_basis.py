"""Quadrature rules and bases against what polynomials must do."""

import numpy as np
import pytest

from gyre_kernels.fem.basis import gauss, lagrange, lobatto, nodal_basis, pressure_basis, resampling


@pytest.mark.parametrize("count", [3, 4, 9, 15])
@pytest.mark.parametrize(("rule", "lost_degrees"), [(gauss, 1), (lobatto, 3)])
def test_a_rule_is_exact_to_its_degree_and_no_further(rule, lost_degrees, count):
    points, weights = rule(count)
    degree = 2 * count - lost_degrees

    integrals = weights @ np.polynomial.legendre.legvander(points, degree + 1)

    assert integrals[:-1] == pytest.approx([2] + [0] * degree, abs=1e-13)
    assert abs(integrals[-1]) > 0.01


def test_lagrange_functions_reproduce_a_polynomial_and_its_slope():
    polynomial = np.polynomial.Polynomial([1, -2, 0, 3, 0, 0, 0, 1])
    nodes, points = lobatto(8)[0], np.array([-1, -0.3, 0.9])

    values, slopes = lagrange(nodes, points)

    assert values @ polynomial(nodes) == pytest.approx(polynomial(points))
    assert slopes @ polynomial(nodes) == pytest.approx(polynomial.deriv()(points))


def test_raising_the_degree_loses_nothing():
    assert resampling(3, 7) @ resampling(7, 3) == pytest.approx(np.eye(16), abs=1e-13)


def test_nodal_functions_add_up_to_one():
    value, *slopes = nodal_basis(5).at_points.sum(axis=1)

    assert value == pytest.approx(1)
    assert np.array(slopes) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("triangle", [False, True])
@pytest.mark.parametrize("degree", [2, 3, 6])
def test_pressures_hold_every_polynomial_of_one_degree_less(degree, triangle):
    xi, eta = (grid.ravel() for grid in np.meshgrid(*[lobatto(degree + 1)[0]] * 2))
    x, y = xi * (1 - eta) / 2 if triangle else xi, eta
    monomials = np.array([x**i * y**j for i in range(degree) for j in range(degree - i)])
    basis = pressure_basis(degree, triangle)

    assert monomials @ basis.from_nodes @ basis.at_nodes == pytest.approx(monomials, abs=1e-11)
