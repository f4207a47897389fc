import json
import subprocess
import sys

import pytest

from gyre_assets.engine.graph import Graph
from gyre_assets.engine.planner import plan
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import Executor
from tests.processes import environment
from tests.projects import attempt_all, write

pytestmark = pytest.mark.slow

HEAVY = {"dagster", "httpx2", "matplotlib", "numpy", "polars", "rich", "scipy"}
PIPELINE = """
params: {x: 1, version: "1.0"}
stages:
  - {id: a, uses: shell, with: {run: "echo ${params.x} ${params.version}", reads: ../a.txt}}
  - {id: gate, uses: assert, with: {that: "${params.x} < 5"}}
  - {id: b, uses: shell, with: {run: "echo ${stages.a.outputs.stdout}", reads: []}, needs: gate}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path, {"pipelines/p.yaml": PIPELINE, "a.txt": "1"})


def imported_by(*arguments, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "gyre", *arguments]
    done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_the_help_imports_nothing_heavy():
    assert imported_by("--help") & {"typer", "pydantic", "yaml", *HEAVY} == {"typer"}


def test_a_second_run_computes_nothing_and_a_changed_case_runs_alone(tmp_path, gyre_here):
    def run():
        done = gyre_here("--project", tmp_path, "run", "cases", "--json")
        return json.loads(done.stdout)["assets"]

    gyre_here("init", tmp_path)
    case = tmp_path / "cases" / "cylinder.yaml"
    case.write_text(case.read_text().replace("degree: 6", "degree: 2"))
    (tmp_path / "cases" / "cavity.yaml").write_text(case.read_text().replace("U: 0.3", "U: 0.2"))

    assert set(run().values()) == {"succeeded"}
    assert set(run().values()) == {"cached"}
    assert not imported_by("run", "cases", cwd=tmp_path) & HEAVY
    assert not imported_by("run", "--dry-run", cwd=tmp_path) & HEAVY
    case.write_text(case.read_text().replace("nu: 0.001", "nu: 0.002"))
    assert run() == {"cases/cavity/solve": "cached", "cases/cylinder/solve": "succeeded"}


def test_a_pipeline_takes_parameters_and_leaves_its_record(project, gyre_here):
    done = gyre_here("pipeline", "run", "p", "--set", "x=2", "--set", "version=1.10", "--json")

    answer = json.loads(done.stdout)
    assert (done.returncode, answer["status"]) == (0, "succeeded")
    assert answer["params"] == {"x": 2, "version": "1.10"}
    assert answer["stages"]["b"]["outputs"]["stdout"] == "2 1.10"
    assert answer == json.loads((project / "var/pipelines/p/pipeline.json").read_text())


def test_a_false_gate_exits_with_1_and_names_the_cause(project, gyre_here):
    done = gyre_here("pipeline", "run", "pipelines/p.yaml", "--set", "x=7", "--json")

    stages = json.loads(done.stdout)["stages"]
    assert done.returncode == 1
    assert [stage["status"] for stage in stages.values()] == ["succeeded", "failed", "skipped"]
    assert stages["b"]["cause"] == "gate"
    assert "x < 5 is false with x = 7" in done.stderr


def test_a_broken_file_exits_with_2_and_the_rest_still_runs(project, gyre_here):
    write(project, {"cases/bad.yaml": "degre: 3"})

    done = gyre_here("run", "--json")

    assets = json.loads(done.stdout)["assets"]
    assert (done.returncode, assets["cases/bad"]) == (2, "failed")
    assert assets["pipelines/p/b"] == "succeeded"
    assert "cases/bad.yaml:1: degre: unknown key 'degre'\nDid you mean 'degree'?" in done.stderr


def test_a_dry_run_says_why_and_runs_nothing(project, gyre_here):
    attempt_all(project)
    write(project, {"a.txt": "2"})
    before = sorted(project.rglob("*"))

    done = gyre_here("pipeline", "run", "p", "--set", "version=2", "--dry-run", "--json")

    stages = json.loads(done.stdout)["stages"]
    assert [stage["status"] for stage in stages.values()] == ["stale", "cached", "waiting"]
    assert stages["a"]["reasons"] == [
        "input run changed from 'echo 1 1.0' to 'echo 1 2'",
        "file a.txt changed",
    ]
    assert sorted(project.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "pipelines/q"], "Did you mean 'pipelines/p'"),
        (["run", "--device", "tpu"], "unknown device"),
        (["run", "--project", "absent"], "no such project folder"),
        (["run", "--project", "pipelines"], "gyre init"),
        (["pipeline", "run", "q"], "there is no pipeline 'q'"),
        (["pipeline", "run", "p", "--set", "verison=1"], "Did you mean 'version'"),
    ],
)
def test_bad_options_exit_with_2_and_json_stays_json(project, gyre_here, arguments, said):
    done = gyre_here(*arguments, "--json")

    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "failed")
    assert said in done.stderr


@pytest.mark.parametrize(
    ("pattern", "chosen"), [("p", "a gate b"), ("gate", "gate"), ("p/g*+", "a gate b"), ("a", "a")]
)
def test_a_selection_takes_in_what_it_needs(project, pattern, chosen):
    graph = Graph.of_project(Project.locate()).select([pattern])

    assert [name.rpartition("/")[2] for name in graph.steps] == chosen.split()


def test_planning_makes_calls_in_proportion_to_the_stages(tmp_path):
    def calls(count):
        link = "  - {id: s%d, uses: assert, with: {that: '${stages.s%d.outputs.passed}'}}\n"
        first = "stages:\n  - {id: s0, uses: assert, with: {that: true}}\n"
        chain = first + "".join(link % (i + 1, i) for i in range(count - 1))
        project = Project.locate(write(tmp_path / str(count), {"pipelines/p.yaml": chain}))
        attempt_all(project.root)
        events = []
        sys.setprofile(lambda frame, event, argument: events.append(event))
        try:
            prospects = plan(Graph.of_project(project), Executor(project))
        finally:
            sys.setprofile(None)
        assert {prospect.status for prospect in prospects.values()} == {"cached"}
        return len(events)

    assert calls(200) < 10.5 * calls(20)
