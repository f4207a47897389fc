"""The one solver on other array namespaces."""

import importlib.util
from dataclasses import replace

import numpy as np
import pytest

from gyre_kernels.fem.arrays import namespace
from gyre_kernels.flow.estimate import estimate
from gyre_kernels.flow.parity import AGREEMENT, disagreement, matches_cpu, warm_bump
from gyre_kernels.flow.solve import solve
from gyre_kernels.flow.stream import stream_function
from tests.kernels import strict_namespace
from tests.kernels.examples import cavity, grid
from tests.kernels.flow.test_adjoint import everything, faceted, turning_cylinder

needs_gpu = pytest.mark.skipif(not importlib.util.find_spec("cupy"), reason="CuPy is not installed")


@pytest.fixture(params=["strict", pytest.param("gpu", marks=[pytest.mark.gpu, needs_gpu])])
def xp(request):
    return strict_namespace if request.param == "strict" else namespace("gpu")


def test_a_sound_device_is_trusted(xp):
    assert matches_cpu(xp)


def test_a_device_with_short_products_is_not_trusted(monkeypatch):
    exact = strict_namespace.DeviceArray.__matmul__

    def rounded(a, b):
        return exact(a, b) * (1 + 1e-7)

    monkeypatch.setattr(strict_namespace.DeviceArray, "__matmul__", rounded)

    assert not matches_cpu(strict_namespace)


@pytest.mark.parametrize("enclosed", [False, True])
def test_every_output_and_gradient_agrees_with_the_cpu(xp, enclosed):
    case = everything(enclosed)
    del case.outputs["rate"]  # zero when enclosed

    assert disagreement(xp, case) < AGREEMENT


def test_estimates_and_the_stream_function_agree_with_the_cpu(xp):
    expected, found = (solve(turning_cylinder(faceted, 4), device) for device in (np, xp))

    assert estimate(found)["torque"].error == pytest.approx(estimate(expected)["torque"].error)
    assert stream_function(found) == pytest.approx(stream_function(expected), abs=1e-9)


def test_continuation_runs_on_the_device(xp):
    expected, found = (solve(cavity(grid(6, 6), 5, 1e-3), device).flow for device in (np, xp))

    assert found.fields["u"] == pytest.approx(expected.fields["u"], abs=1e-8)


def test_no_field_is_copied_to_the_host_while_iterating():
    strict_namespace.entries_moved.clear()

    solution = solve(replace(warm_bump(8, 6), outputs={}), strict_namespace)

    assert strict_namespace.entries_moved["to host"] < solution.unknowns / 50


@pytest.mark.parametrize(
    "slip",
    [
        lambda device: device + np.ones(3),
        lambda device: np.ones(3) * device,
        lambda device: np.sum(device),
        lambda device: np.asarray(device),
        lambda device: device[np.arange(2)],
        lambda device: device.take([0], mode="wrap"),
        lambda device: strict_namespace.add.at(device * 1j, [0], 1),
    ],
)
def test_the_stand_in_refuses_what_a_gpu_would(slip):
    with pytest.raises(TypeError):
        slip(strict_namespace.zeros(3))
