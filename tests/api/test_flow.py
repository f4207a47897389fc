"""The solver from Python."""

import copy
import pickle

import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy.optimize import minimize

import gyre
from gyre_docs.charts.style import PALETTES
from tests.flow_cases import dfg, poiseuille, wing


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_result_has_the_json_names_and_is_sampled_even_from_the_store():
    options = {"set": {"U": np.float64(2)}, "degree": np.int64(4)}
    gyre.solve(poiseuille(), **options)

    result = gyre.solve(poiseuille(), **options)

    assert result.provenance["cache_hit"]
    assert {name: getattr(result, name) for name in result.to_json()} == result.to_json()
    found = result.sample([(1, 0.25), (3, 0.5)])
    assert (found["u"][0], found["p"][0]) == pytest.approx((1.5, 1.6))
    assert np.isnan(found["u"][1])
    assert pickle.loads(pickle.dumps(result)).outputs == result.outputs


def test_a_dict_may_hold_numpy_values_and_is_not_changed():
    case = poiseuille(parameters={"nu": np.float32(0.5), "U": np.int64(1)})
    case["mesh"]["rectangle"]["x"] = np.array([0, 2])
    before = copy.deepcopy(case)

    assert gyre.solve(case).outputs["drop"] == pytest.approx(8)
    np.testing.assert_equal(case, before)


def test_the_order_of_conditions_is_in_the_key():
    def inflow(names):
        case = poiseuille()
        case["mesh"]["boundaries"] = names
        case["boundaries"] |= {"left": "no_slip", "jet": {"velocity": [1, 0]}}
        return gyre.solve(case).outputs["rate"]

    names = {"low": "x == 0 and y < 0.5", "jet": "x == 0 and y < 2"}

    assert inflow(names) == pytest.approx(0.5)
    with pytest.raises(gyre.InputError, match="no side"):
        inflow(dict(reversed(names.items())))


def test_lines_and_the_stream_function_are_exact_for_poiseuille_flow():
    lines = {"across": {"start": [1, 0], "end": [1, "2*U"], "points": 5}}

    result = gyre.solve(poiseuille(lines=lines, stream_function=True))

    across = result.lines["across"]
    assert across["y"] == [0, 0.5, 1, 1.5, 2]
    assert across["u"] == pytest.approx([0, 1, 0, None, None], abs=1e-9)
    assert across["psi"] == pytest.approx([0, -1 / 3, -2 / 3, None, None], abs=1e-9)
    assert result.stream_function["min"] == pytest.approx(-2 / 3)


def test_a_start_saves_iterations_and_leaves_the_answer():
    case = dfg("channel_with_cylinder", 4)
    earlier = gyre.solve(case)

    warm, cold = (gyre.solve(case, set={"U": 0.301}, start=start) for start in (earlier, None))

    assert warm.outputs == pytest.approx(cold.outputs, rel=1e-7)
    assert len(warm.iterations) < len(cold.iterations) / 2


def test_failures_are_typed():
    with pytest.raises(gyre.InputError, match="Did you mean 'gradients'"):
        gyre.solve(poiseuille(), gradient=True)
    cavity = {"top": {"velocity": [1, 0]}} | dict.fromkeys(["left", "right", "bottom"], "no_slip")
    with pytest.raises(gyre.RunError, match="no steady flow"):
        gyre.solve(poiseuille(boundaries=cavity), set={"nu": 1e-9})


def test_a_sweep_takes_arrays_and_ranges_and_keeps_its_last_flow():
    by_array = gyre.sweep(poiseuille(), vary={"U": np.array([1, 2, 4])})
    by_range = gyre.sweep(poiseuille(), {"U": "1:4:3:log"})

    assert by_range.provenance["cache_hit"]
    assert [point.outputs["drop"] for point in by_array.points] == pytest.approx([1.6, 3.2, 6.4])
    assert by_array.sample([1, 0.5])["u"] == pytest.approx(4)


def test_a_sweep_adapts_each_point():
    result = gyre.sweep(dfg("channel_with_cylinder"), {"U": [0.01, 0.3]}, adapt=1e-3)

    assert result.points[0].degree < result.points[1].degree
    assert all(abs(p.error_estimates["cl"] / p.outputs["cl"]) < 1e-3 for p in result.points)


def test_names_stay_text_in_a_spreadsheet_and_in_a_chart(tmp_path):
    result = gyre.order_study(poiseuille(outputs={r"=$\no$": {"mean": "u"}}), range(2, 4))

    result.to_csv("table.csv")

    assert (tmp_path / "table.csv").read_text().startswith("'=$")
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("theme", PALETTES)
def test_a_chart_shows_all_that_was_asked_for_in_its_theme(theme):
    lines = {"across": {"start": [1, 0], "end": [1, 1]}}
    case = poiseuille(lines=lines, stream_function=True, outputs={"mean": {"mean": "p"}})
    case["physics"]["heat"] = {"diffusivity": 1}
    case["boundaries"]["top"] = {"temperature": 1}

    figure = gyre.solve(case, gradients=True, estimate=True).plot("flow.png", theme=theme)

    titles = " ".join(axes.get_title("left") for axes in figure.axes)
    for part in ("Speed", "Pressure", "Temperature", "error in mean", "across", "Change in mean"):
        assert part in titles
    assert to_hex(figure.get_facecolor()) == PALETTES[theme].paper


def test_scipy_shapes_an_aerofoil_for_the_best_glide():
    case = wing(
        {"naca": {"camber": "camber", "thickness": 0.1}, "angle": "alpha"},
        3,
        alpha=0.1,
        camber=0.02,
    )
    case["outputs"]["glide"] = {"expression": "lift/drag"}
    names, results = ("alpha", "camber"), [None]

    def objective(x):
        values = dict(zip(names, x, strict=True))
        results.append(found := gyre.solve(case, set=values, gradients=True, start=results[-1]))
        return -found.outputs["glide"], [-found.gradients["glide"][name] for name in names]

    best = minimize(objective, [0.1, 0.02], jac=True, bounds=[(0, 0.5), (0, 0.09)], tol=1e-6)

    alpha, camber = best.x
    around = gyre.sweep(case, {"alpha": [alpha - 0.005, alpha + 0.005], "camber": [0.08, camber]})
    assert best.success
    assert -best.fun > 1.9 * results[1].outputs["glide"]
    assert all(point.outputs["glide"] < -best.fun for point in around.points)
    assert len(results) < 15
