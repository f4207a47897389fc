"""Cases and solver stages in a project's graph."""

import pytest
import yaml

import gyre
from gyre_kernels.core.errors import InputError
from tests.flow_cases import poiseuille
from tests.projects import attempt_all, outputs, statuses, write

PIPELINE = """
stages:
  - {id: one, uses: solve, with: {case: ../cases/a.yaml, gradients: true, adapt: 1e-6}}
  - {id: two, uses: solve, with: {case: ../cases/a.yaml, set: {U: "${stages.one.outputs.drop}"}}}
  - {id: many, uses: sweep, with: {case: ../cases/a.yaml, vary: {nu: [1, -1]}}}
  - {id: order, uses: order_study, with: {case: ../cases/a.yaml, degrees: [2, 3]}}
  - id: slope
    uses: assert
    with: {that: "abs(${stages.one.outputs.gradients.drop.nu} - 16) < 1e-6"}
  - {id: exact, uses: verify, with: {studies: munk}}
"""


def case(**sections):
    return yaml.safe_dump(poiseuille(**sections))


def test_a_case_shares_its_result_with_python_and_reruns_only_when_it_changes(tmp_path):
    write(tmp_path, {"cases/a.yaml": case(), "cases/b.yaml": case(solver={"gradients": True})})
    gyre.solve("a", project=tmp_path)

    def solve(name):
        return attempt_all(tmp_path, select=[f"cases/{name}"], isolate=False)["solve"]

    assert [solve(name).status for name in "ab"] == ["cached", "succeeded"]
    write(tmp_path, {"cases/a.yaml": case(degree=2)})
    assert [solve(name).status for name in "ab"] == ["succeeded", "cached"]
    assert solve("b").result.outcome.outputs["gradients"]["drop"]["nu"] == pytest.approx(16)


def test_solver_stages_feed_one_another(tmp_path):
    write(tmp_path, {"cases/a.yaml": case(), "pipelines/p.yaml": PIPELINE})

    attempts = attempt_all(tmp_path, select=["pipelines/p"], isolate=False)

    assert set(statuses(attempts).values()) == {"succeeded"}
    assert outputs(attempts)["two"]["outputs"]["drop"] == pytest.approx(1.6**2)
    assert not attempts["many"].result.outcome.checks["converged"].passed
    assert attempts["order"].result.outcome.checks["converged"].passed
    assert attempts["exact"].result.outcome.checks["verified"].passed


@pytest.mark.parametrize("reference", ["dorp", "error_estimates.drop", "gradients.drop.nu"])
def test_an_output_that_a_solve_will_not_give_is_refused_beforehand(tmp_path, reference):
    stages = [
        {"id": "one", "uses": "solve", "with": {"case": "../cases/a.yaml"}},
        {
            "id": "gate",
            "uses": "assert",
            "with": {"that": f"${{stages.one.outputs.{reference}}} > 0"},
        },
    ]
    write(
        tmp_path, {"cases/a.yaml": case(), "pipelines/p.yaml": yaml.safe_dump({"stages": stages})}
    )

    with pytest.raises(InputError, match="has no"):
        attempt_all(tmp_path)


@pytest.mark.slow
def test_a_solve_in_its_own_process_gives_the_same_result(tmp_path):
    write(tmp_path, {"cases/a.yaml": case()})

    apart, here = (
        attempt_all(tmp_path, select=["cases/a"], force=True, isolate=isolate)["solve"].result
        for isolate in (True, False)
    )

    assert apart.data_version == here.data_version
