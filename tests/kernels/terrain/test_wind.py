"""The terrain solver against exact solutions, linear theory and its own symmetries."""

from dataclasses import replace

import numpy as np
import pytest

from gyre_kernels.core.errors import RunError
from gyre_kernels.terrain import potential, verification, wind
from gyre_kernels.terrain.ground import Ground
from gyre_kernels.terrain.parity import AGREEMENT, disagreement, rough_hills
from gyre_kernels.terrain.shear import VON_KARMAN, gain, inner_layer_m
from gyre_kernels.terrain.wind import Response, solve_wind
from tests.kernels import strict_namespace
from tests.kernels.flow.test_devices import xp  # noqa: F401


def ridge(north_deg=0.0):
    """Runs along the y axis."""
    offsets = np.arange(-20, 21) * 50.0
    heights = 60 * np.exp(-((offsets / 250) ** 2) - (offsets[:, None] / 600) ** 2)
    return solve_wind(Ground(heights, 50, north_deg)).maps(10, 0.03)


@pytest.mark.parametrize("degree", [2, 3, 4])
def test_the_velocity_converges_at_the_order_of_the_degree(degree):
    counts = [8, 12, 18]
    errors = [verification.exact_hill_error(degree, count) for count in counts]

    rate = -np.polyfit(np.log(counts), np.log(errors), 1)[0]

    assert rate == pytest.approx(degree, abs=0.3)
    assert errors[-1] < 1e-3


@pytest.mark.parametrize(("height_m", "roughness_m"), [(10, 0.03), (2, 0.001), (100, 0.5)])
def test_a_low_hill_matches_linear_theory(height_m, roughness_m):
    found, theory = verification.low_hill(height_m, roughness_m)

    assert found == pytest.approx(theory, rel=0.02)


def test_far_above_the_shear_a_low_hill_gives_plain_potential_flow():
    found, _ = verification.low_hill(height_m=150)

    assert found == pytest.approx(200**2 / (200 + 150) ** 3, rel=0.06)


def test_the_gain_is_jackson_and_hunts():
    lengths = np.array([5.0, 250.0])
    middle = 250 / np.sqrt(np.log(250 / 0.03))
    inner = inner_layer_m(lengths, 0.03)

    assert gain(lengths, 10, 0.03) == pytest.approx([1, (np.log(middle / 0.03) / 5.809143) ** 2])
    assert inner * np.log(inner / 0.03) ** 2 == pytest.approx(2 * VON_KARMAN**2 * lengths)
    assert gain(lengths, 0.1, 0.03)[1] == pytest.approx(gain(lengths, inner[1], 0.03)[1])


def test_verification_passes_and_notices_faults(monkeypatch):
    assert verification.verify().passed

    with monkeypatch.context() as patch:
        patch.setattr(wind, "sheared", lambda perturbation, *_: perturbation)
        assert not verification.verify().passed

    monkeypatch.setattr(
        potential._Operator, "apply", _without_cross_terms(potential._Operator.apply)
    )
    assert not verification.verify().passed


def _without_cross_terms(apply):
    def faulty(operator, phi):
        operator._rise = 0 * operator._rise
        return apply(operator, phi)

    return faulty


def test_flat_ground_changes_nothing():
    ratio, turning = solve_wind(Ground(np.full((9, 12), 700.0), 30)).maps(10, 0.1).blowing_from(33)

    assert ratio == pytest.approx(1, abs=1e-9)
    assert turning == pytest.approx(0, abs=1e-9)


def test_the_lid_and_the_sides_are_too_far_away_to_matter():
    usual, farther = (solve_wind(rough_hills(48), reach=r).maps(10, 0.03) for r in (wind.REACH, 20))

    assert np.abs(usual.change - farther.change).max() < 1e-3


def test_far_above_a_small_map_the_wind_is_undisturbed():
    mound = Ground(rough_hills(12).heights_m / 500, cell_m=1)

    assert solve_wind(mound).maps(1000, 0.03).blowing_from(0)[0] == pytest.approx(1, abs=1e-3)


def test_iterations_do_not_grow_with_the_grid():
    counts = [solve_wind(rough_hills(cells)).iterations for cells in (40, 80, 160)]

    assert max(counts) <= min(counts) + 1 <= 8


def test_swapping_the_axes_swaps_the_answer():
    ground = replace(rough_hills(40), heights_m=rough_hills(40).heights_m[:29])

    found = solve_wind(ground).maps(10, 0.03).change
    swapped = solve_wind(replace(ground, heights_m=ground.heights_m.T)).maps(10, 0.03).change

    assert swapped[::-1, ::-1].swapaxes(2, 3) == pytest.approx(found, abs=1e-4)


def test_a_crest_speeds_wind_up_and_turns_it_square_to_itself():
    crest = ridge().at(np.array([1025.0]), np.array([1025.0]))

    (across, straight), (along, _), (_, oblique) = map(crest.blowing_from, (270, 180, 225))

    assert across > 1.3 > along > 1
    assert straight == pytest.approx(0, abs=0.01)
    assert oblique > 3  # from south-west towards west is clockwise


def test_directions_are_from_true_north():
    assert np.allclose(ridge(north_deg=30).blowing_from(240), ridge().blowing_from(270), atol=1e-4)


def test_wind_in_a_deep_hollow_comes_to_rest_and_does_not_turn_back():
    ratio, _ = Response(-1.8 * np.eye(2), rough_hills(8)).blowing_from(0)

    assert ratio == pytest.approx(0)


def test_points_between_cells_are_exact_for_a_quadratic():
    ground = Ground(np.zeros((8, 9)), 10)
    x, y = ground.centres_m

    found = ground.sample(x**2 + x * y[:, None], np.array([33.0]), np.array([41.0]))

    assert found == pytest.approx([33**2 + 33 * 41])


def test_a_solve_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(potential, "MAX_ITERATIONS", 2)

    with pytest.raises(RunError, match="did not converge"):
        solve_wind(rough_hills(30))


def test_a_device_gives_the_cpus_wind(xp):  # noqa: F811
    assert disagreement(xp) < AGREEMENT


def test_only_scalars_and_the_answer_come_back_from_the_device():
    strict_namespace.entries_moved.clear()

    found = solve_wind(rough_hills(30), strict_namespace)

    scalars = strict_namespace.entries_moved["to host"] - 2 * found.unknowns
    assert 0 < scalars <= 2 * (2 * found.iterations + 1)
    assert strict_namespace.entries_moved["to device"] < found.unknowns
