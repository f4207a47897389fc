"""Whatever is edited, results equal a forced run's, and exactly the dependent steps run."""

import json
import random
import re
import subprocess
import sys
import zipfile
from contextlib import chdir

import pytest
from hatchling.build import build_wheel

from tests.conftest import CHECKOUT
from tests.processes import environment
from tests.projects import commit, write

pytestmark = pytest.mark.slow

CASE = """
mesh: {file: box.msh}
degree: 3
parameters: {U: 1}
physics: {viscosity: %s}
boundaries: {lid: {velocity: ["U*x*(1 - x)", 0]}, walls: no_slip}
outputs: {u: {probe: u, at: [0.4, 0.7]}}
"""
MESH = """
$MeshFormat\n2.2 0 8\n$EndMeshFormat
$PhysicalNames\n2\n1 1 "lid"\n1 2 "walls"\n$EndPhysicalNames
$Nodes\n6\n1 0 0 0\n2 %s 0 0\n3 1 0 0\n4 1 1 0\n5 0.5 1 0\n6 0 1 0\n$EndNodes
$Elements\n8
1 1 2 2 1 1 2\n2 1 2 2 1 2 3\n3 1 2 2 1 3 4\n4 1 2 1 2 4 5\n5 1 2 1 2 5 6\n6 1 2 2 1 6 1
7 3 2 3 1 1 2 5 6\n8 3 2 3 1 2 3 4 5
$EndElements
"""
PIPELINE = """
params: {U: 2}
stages:
  - {id: faster, uses: solve, with: {case: ../cases/box.yaml, set: {U: "${params.U}"}}}
  - {id: gate, uses: assert, with: {that: "abs(${stages.faster.outputs.u}) < 10"}}
  - {id: named, uses: shell, with: {run: wc -c < data.txt, reads: ../data.txt}}
  - {id: anything, uses: shell, with: {run: cat README.md *.txt}}
  - {id: report, uses: report, needs: [gate, named]}
"""
SITE = """
{latitude: 52, longitude: 5, elevation_m: 0, timezone: UTC,
 forecasts: [{service: demo}], observations: [{service: demo}]}
"""
# What can be edited: its file, and three contents. Two of the data's have the same length.
FILES = {
    "case": ("project/cases/box.yaml", [CASE % nu for nu in (1, 2, 3)]),
    "mesh": ("project/cases/box.msh", [MESH % x for x in (0.4, 0.5, 0.6)]),
    "solver": ("gyre_kernels/fem/__init__.py", ["", "A = 1", "AB = 1"]),
    "forecaster": ("gyre_kernels/forecast/__init__.py", ["", "A = 1", "AB = 1"]),
    "readme": ("project/README.md", ["a", "b", "c"]),
    "data": ("project/data.txt", ["1", "2", "10"]),
    "untracked": ("project/new.txt", [None, "a", "b"]),
}
# What each step depends on, stated here independently of how Gyre forms its keys.
DEPENDS = {
    "solve": ("case", "mesh", "solver"),
    "faster": ("case", "mesh", "solver", "U"),
    "gate": ("faster",),
    "named": ("data",),
    "anything": tuple(FILES),
    "report": ("gate", "named"),
    "observations": ("forecaster",),
}
REVISIONS = {
    "checkout": "[0-9a-f]{40}",
    "dirty checkout": r"[0-9a-f]{40}\+dirty\.\w+",
    "wheel": r"[\d.]+\+source\.\w+",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with chdir(CHECKOUT):
        return zipfile.ZipFile(folder / build_wheel(str(folder)))


def test_the_wheel_holds_the_starter(wheel):
    starter = {
        path.relative_to(CHECKOUT).as_posix()
        for path in (CHECKOUT / "gyre_assets" / "starter").rglob("*.*")
    }

    assert "gyre_assets/starter/pipelines/study.yaml" in starter
    assert starter <= set(wheel.namelist())


@pytest.mark.parametrize("install", REVISIONS)
def test_exactly_the_dependent_steps_run_and_give_what_a_forced_run_does(wheel, tmp_path, install):
    chance = random.Random(install)
    wheel.extractall(tmp_path)
    project = write(tmp_path / "project", {"pipelines/p.yaml": PIPELINE, "sites/demo.yaml": SITE})
    write(tmp_path, {".gitignore": "__pycache__/"})
    if install != "wheel":
        commit(tmp_path)
    state, done = dict.fromkeys([*FILES, "U"], 0), set()
    edits = [*state, "deleted", "damaged"]
    edits += chance.sample(edits, 6)
    chance.shuffle(edits)
    settings = {"PYTHONPATH": tmp_path, "PYTHONDONTWRITEBYTECODE": "", "GYRE_NOW": "2026-03-01"}
    run, needs = None, None

    with subprocess.Popen(
        [sys.executable, "-m", "tests.assets.engine.fresh_runs"],
        cwd=project,
        env=environment(settings),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as runner:
        for edit in ["nothing yet", *edits, "nothing"]:
            if edit in state:
                state[edit] = (state[edit] + chance.choice((1, 2))) % 3
            elif edit in ("deleted", "damaged"):
                step = chance.choice(list(DEPENDS))
                victim = project / chance.choice(run["stored"][step])
                victim.unlink() if edit == "deleted" else victim.write_text("{}")
                done.discard(needs[step])
            lay_out(tmp_path, state)
            if install == "checkout":
                commit(tmp_path)

            print(json.dumps({"U": 2 + state["U"]}), file=runner.stdin, flush=True)
            run = json.loads(runner.stdout.readline())

            assert run["source"] == str(tmp_path)
            assert run["results"] == run["forced"], edit
            known = state | {name: result["data_version"] for name, result in run["forced"].items()}
            needs = {step: (step, *map(known.get, names)) for step, names in DEPENDS.items()}
            expected = {step for step in needs if needs[step] not in done}
            assert set(run["ran"]) == expected | ({"anything"} if install == "wheel" else set())
            assert all(re.fullmatch(REVISIONS[install], each) for each in run["revisions"])
            done.update(needs.values())


def lay_out(root, state):
    """Every file is written anew, so that its time says nothing of its content."""
    for name, (path, contents) in FILES.items():
        (root / path).unlink(missing_ok=True)
        if (content := contents[state[name]]) is not None:
            write(root, {path: content})
