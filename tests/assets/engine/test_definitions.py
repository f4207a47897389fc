import json

import dagster as dg
import pytest

from gyre_assets.definitions import build_definitions
from gyre_assets.engine.graph import Graph
from gyre_resources.core.code import SOURCE_ROOT, code_version, reach
from gyre_resources.core.project import STARTER, Project
from tests.projects import attempt_all, ran, write

pytestmark = pytest.mark.slow

PIPELINE = """
params: {x: 1}
stages:
  - {id: make, uses: shell, with: {run: "echo ${params.x} | tee -a log", reads: [], cwd: ..}}
  - {id: gate, uses: assert, with: {that: "${stages.make.outputs.json} < 5"}}
  - {id: ship, uses: shell, with: {run: echo shipped >> log, reads: [], cwd: ..}, needs: gate}
"""


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "one", {"pipelines/p.yaml": PIPELINE})


def materialise(definitions, selection=None, **config):
    job = dg.define_asset_job("job", selection)
    whole = dg.Definitions.merge(definitions, dg.Definitions(jobs=[job]))
    return whole.resolve_job_def("job").execute_in_process(
        run_config={"resources": {"gyre": {"config": config}}} if config else None,
        raise_on_error=False,
    )


def materialised(result):
    events = result.get_asset_materialization_events()
    return {event.asset_key.to_user_string(): event.materialization for event in events}


def test_dagster_shares_the_cache_and_is_told_derived_versions(project):
    direct = attempt_all(project)

    result = materialise(build_definitions(project))

    shown = materialised(result)["pipelines/p/make"]
    assert shown.metadata["cache_hit"].value is True
    assert shown.metadata["json"].value == 1
    assert shown.metadata["provenance"].value["key"] == direct["make"].key
    assert shown.tags["dagster/data_version"] == direct["make"].result.data_version
    assert shown.tags["dagster/code_version"] == code_version(["pipelines"])
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True]
    assert (project / "log").read_text() == "1\nshipped\n"


def test_the_launchpad_sets_parameters_and_forces(project):
    definitions = build_definitions(project)

    materialise(definitions, params={"p": {"x": 2}})
    assert not ran(attempt_all(project, {"p": {"x": 2}}))
    materialise(definitions, params={"p": {"x": 2}}, force=True)

    assert (project / "log").read_text() == "2\nshipped\n" * 2


@pytest.mark.parametrize(
    "selection",
    [None, dg.AssetSelection.all().without_checks(), ["pipelines/p/ship"]],
    ids=["all", "without checks", "the last alone"],
)
def test_no_selection_gets_past_a_gate(project, selection):
    definitions = build_definitions(project)
    attempt_all(project)
    write(project, {"pipelines/p.yaml": PIPELINE.replace("x: 1", "x: 9")})

    result = materialise(definitions, selection)

    assert not result.success
    assert "pipelines/p/ship" not in materialised(result)
    assert (project / "log").read_text() == "1\nshipped\n9\n"
    record = json.loads((project / "var/pipelines/p/pipeline.json").read_text())
    assert (record["status"], record["stages"]["ship"]["cause"]) == ("failed", "gate")


def test_a_broken_file_fails_alone_and_says_why(project):
    write(project, {"pipelines/bad-one.yaml": "stages: [{id: a, uses: shel}]"})

    result = materialise(build_definitions(project))

    [failure] = result.get_step_failure_events()
    assert "Did you mean 'shell'" in failure.step_failure_data.error.message
    assert len(materialised(result)) == 3


def test_files_may_have_any_name(project):
    names = ("my plan", "my_plan", "my-plan", "Göteborg 2.0", "东京")
    write(project, {f"pipelines/{name}.yaml": PIPELINE for name in names})

    result = materialise(build_definitions(project))

    assert result.success
    assert len(materialised(result)) == 3 * (1 + len(names))


def test_two_projects_merge_into_a_hosts_code_location(project, tmp_path):
    other = write(tmp_path / "two", {"pipelines/p.yaml": PIPELINE.replace("x: 1", "x: 3")})

    @dg.asset(deps=[dg.AssetKey(["team", "two", "pipelines", "p", "ship"])])
    def own():
        return dg.MaterializeResult(metadata={"log": (other / "log").read_text()})

    result = materialise(
        dg.Definitions.merge(
            dg.Definitions(assets=[own], executor=dg.multiprocess_executor),
            build_definitions(project, key_prefix="one"),
            build_definitions(other, key_prefix=["team", "two"]),
        )
    )

    assert materialised(result)["own"].metadata["log"].value == "3\nshipped\n"
    assert materialised(result)["one/pipelines/p/make"].metadata["json"].value == 1


def test_the_starter_loads_twice_over_with_its_automation_switched_on(tmp_path):
    starter = Project(SOURCE_ROOT / STARTER, tmp_path)

    both = dg.Definitions.merge(*(build_definitions(starter, name) for name in ("a", "b")))

    dg.Definitions.validate_loadable(both)
    specs = {spec.key.to_user_string(): spec for spec in both.resolve_all_asset_specs()}
    assert {"a/cases/cylinder/solve", "b/pipelines/study/summary", "b/sites/demo/release"} <= {
        *specs
    }
    assert all(spec.code_version for spec in specs.values())
    assert {each.default_status.value for each in (*both.schedules, *both.sensors)} == {"RUNNING"}


def test_every_steps_function_lies_within_its_code_version(tmp_path):
    graph = Graph.of_project(Project(SOURCE_ROOT / STARTER, tmp_path))

    assert graph.steps
    for step in graph.steps.values():
        assert step.function.split(".")[1] in reach(step.subjects), step.name
