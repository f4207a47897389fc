"""The solver's commands."""

import csv
import json
import subprocess
import sys

import pytest
import yaml

from tests.flow_cases import CIRCLE, DFG_DRAG, DFG_LIFT, dfg, poiseuille, write_mesh
from tests.processes import environment

PNG = b"\x89PNG"


@pytest.fixture
def run(gyre_here, tmp_path):
    """In a project with the cases `pipe` and `cylinder`."""
    (tmp_path / "cases").mkdir()
    for name, case in {"pipe": poiseuille(), "cylinder": dfg("channel_with_cylinder")}.items():
        (tmp_path / "cases" / f"{name}.yaml").write_text(yaml.safe_dump(case, sort_keys=False))

    def command(line, status=0):
        done = gyre_here(*line.split(), cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in line else done.stdout + done.stderr

    return command


def test_solve_prints_outputs_gradients_estimates_and_provenance(run):
    found = run(
        "solve cases/pipe.yaml --set U=3 --set nu=1/4 --degree 4 --gradients --estimate --json"
    )

    assert found["outputs"] == pytest.approx({"drop": 12, "rate": 2})
    assert found["gradients"]["drop"] == pytest.approx({"nu": 48, "U": 4})
    assert found["error_estimates"] == pytest.approx({"drop": 0, "rate": 0}, abs=1e-8)
    assert (found["estimate_quality"], found["degree"], found["unknowns"]) == ("good", 4, 206)
    assert found["timings"]["solve_s"] > 0
    assert found["provenance"]["device"] == "cpu"


def test_solve_writes_a_picture_a_vtu_and_its_record(run, tmp_path):
    text = run("solve pipe --plot out/flow.png --vtu out/flow.vtu")

    assert "drop    1.6" in text
    assert (tmp_path / "out/flow.png").read_bytes().startswith(PNG)
    assert b"UnstructuredGrid" in (tmp_path / "out/flow.vtu").read_bytes()
    (record,) = (json.loads(path.read_text()) for path in tmp_path.glob("var/**/result.json"))
    assert (record["case"], record["outputs"]["drop"]) == (poiseuille(), pytest.approx(1.6))
    assert len(record["case_digest"]) == 64
    assert record["iterations"][-1]["correction"] < 1e-10


def test_a_solve_is_reused_until_its_mesh_changes_or_it_is_forced(run, tmp_path):
    (tmp_path / "case.yaml").write_text(yaml.safe_dump(dfg({"file": "channel.msh"}, 2)))
    write_mesh(tmp_path / "channel.msh")

    first, again, forced = (run(f"solve case.yaml --json {flag}") for flag in ("", "", "--force"))
    write_mesh(tmp_path / "channel.msh", MeshSizeFactor=0.9)
    finer = run("solve case.yaml --json")

    answers = first, again, forced, finer
    assert [found["provenance"]["cache_hit"] for found in answers] == [False, True, False, False]
    assert forced["provenance"]["data_version"] == first["provenance"]["data_version"]
    assert finer["cells"] > first["cells"]


def test_a_file_that_a_gmsh_script_includes_is_in_the_key(run, tmp_path):
    script = 'SetFactory("OpenCASCADE"); Include "size.geo";\nRectangle(1) = {0, 0, 0, L, 1};'
    (tmp_path / "box.geo").write_text(script + " Mesh.MeshSizeMin = 1;\n")
    names = {"left": "x == 0", "right": "x > 0 and 0 < y < 1", "top": "y == 1", "bottom": "rest"}
    case = poiseuille(mesh={"file": "box.geo", "boundaries": names})
    (tmp_path / "case.yaml").write_text(yaml.safe_dump(case))

    for length in (2, 3):
        (tmp_path / "size.geo").write_text(f"L = {length};\n")
        assert run("solve case.yaml --json")["outputs"]["drop"] == pytest.approx(0.8 * length)


def test_adapt_picks_the_lowest_degree_that_is_close_enough(run):
    found = run("solve cylinder --adapt 1e-4 --json")
    lower = run(f"solve cylinder --degree {found['degree'] - 1} --json")

    exact = pytest.approx({"cd": DFG_DRAG, "cl": DFG_LIFT}, rel=1e-4)
    assert found["outputs"] == exact
    assert lower["outputs"] != exact


def test_facets_are_named_as_the_limit_and_the_estimate_does_not_reassure(run, tmp_path):
    write_mesh(tmp_path / "channel.msh", RecombineAll=1)
    for name, curves in {"faceted": {}, "round": {"cylinder": CIRCLE}}.items():
        case = dfg({"file": "channel.msh", "curves": curves}, 5)
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(case))

    faceted, exact = (run(f"solve {n}.yaml --estimate --json") for n in ("faceted", "round"))

    assert (faceted["estimate_quality"], exact["estimate_quality"]) == ("geometry", "good")
    for found in faceted, exact:
        assert 0.5 < found["error_estimates"]["cd"] / (DFG_DRAG - found["outputs"]["cd"]) < 2
    assert "curves" in run("solve faceted.yaml --adapt 1e-6", status=1)


def test_a_sweep_lists_its_grid_in_order_and_writes_csv(run, tmp_path):
    found = run("sweep pipe --vary U=0.1:0.3:3 --vary nu=1,2 --gradients --out t.csv --json")

    grid = [(u, nu) for u in (0.1, 0.2, 0.3) for nu in (1, 2)]
    drops = pytest.approx([16 * u * nu for u, nu in grid])
    assert [(p["parameters"]["U"], p["parameters"]["nu"]) for p in found["points"]] == grid
    assert [point["outputs"]["drop"] for point in found["points"]] == drops
    rows = [*csv.DictReader((tmp_path / "t.csv").read_text().splitlines())]
    assert [float(row["drop"]) for row in rows] == drops
    assert [float(row["ddrop/dU"]) for row in rows] == pytest.approx([16, 32] * 3)


def test_a_failed_point_is_recorded_and_the_rest_are_kept(run, tmp_path):
    found = run("sweep pipe --vary nu=-1,1,0,2 --out t.csv --plot t.png --json", status=1)

    assert [point["status"] for point in found["points"]] == ["failed", "succeeded"] * 2
    assert "viscosity is negative" in found["points"][0]["error"]
    assert found["points"][3]["outputs"]["drop"] == pytest.approx(32)
    assert (tmp_path / "t.csv").read_text().startswith("nu,drop,rate,")
    assert (tmp_path / "t.png").read_bytes().startswith(PNG)


def test_an_order_study_shows_the_errors_falling(run, tmp_path):
    found = run("order-study cylinder --degrees 6,2,4 --estimate --plot o.svg --json")

    assert [point["degree"] for point in found["points"]] == [2, 4, 6]
    for point in found["points"]:
        assert point["errors"]["cd"] == pytest.approx(DFG_DRAG - point["outputs"]["cd"], rel=0.1)
    assert "<svg" in (tmp_path / "o.svg").read_text()
    assert run("order-study cylinder --degrees 2,4,6 --estimate").startswith("degree  unknowns  cd")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve pip", "Did you mean 'pipe'"),
        ("solve pipe --set Nu=1", "Did you mean 'nu'"),
        ("solve pipe --set nu=fast", "'fast' is not a number"),
        ("solve pipe --set nu=0,1", "'0,1' is not a number"),
        ("solve pipe --degree 1", "degree: 1 is not valid"),
        ("solve pipe --degree 3 --adapt 1e-3", "adapt would choose"),
        ("solve pipe --adapt 0", "adapt: 0.0 is not valid"),
        ("solve pipe --device tpu", "'tpu' is not one of"),
        ("solve pipe --plot flow.doc", ".png, .svg or .pdf"),
        ("sweep pipe --vary U=1:2", "START:STOP:COUNT"),
        ("sweep pipe --vary U=1:2:0.1", "COUNT is from 1"),
        ("sweep pipe --vary U=0:2:3:log", "reaches zero"),
        ("sweep pipe --vary U=1:2:1000 --vary nu=1:2:1000", "1,000,000 points"),
        ("sweep pipe --vary U=1:2:2 --set U=3", "both set and varied"),
        ("sweep pipe --vary nu=-1,-2", "viscosity is negative"),
        ("order-study pipe --degrees 2,x", "degrees: 'x' is not valid"),
        ("inspect nothing.msh", "no such file"),
    ],
)
def test_a_wrong_option_is_explained(run, line, message):
    assert message in run(line, status=2)


def test_a_case_too_large_for_memory_is_refused_before_its_mesh_is_made(run, tmp_path, monkeypatch):
    case = poiseuille(mesh={"rectangle": {"cells": 2000}}, degree=12)
    (tmp_path / "vast.yaml").write_text(yaml.safe_dump(case))
    monkeypatch.delattr("gyre_kernels.fem.meshing.blocks.Block.chart")

    assert "4,000,000 cells at degree 12 need about" in run("solve vast.yaml", status=2)


def test_adapt_keeps_to_the_degrees_that_fit_in_memory(run, monkeypatch):
    monkeypatch.setattr("gyre_resources.flow.runs.free_bytes", lambda xp: 20_000_000)

    assert "or degree" in run("solve cylinder --degree 12", status=2)
    assert "memory" in run("solve cylinder --adapt 1e-9", status=1)


def test_inspect_describes_a_mesh_and_the_mesh_of_a_case(run, tmp_path):
    write_mesh(tmp_path / "channel.msh", ElementOrder=4)

    drawn, built = run("inspect channel.msh --json"), run("inspect cases/cylinder.yaml --json")

    assert drawn["area"] == pytest.approx(built["area"], rel=1e-8)
    assert drawn["boundaries"]["inlet"]["number"] == 11
    assert drawn["boundaries"]["inlet"]["y"] == built["boundaries"]["inlet"]["y"] == [0, 0.41]
    assert "cylinder  14" in run("inspect channel.msh")


@pytest.mark.slow
def test_a_solve_imports_no_heavy_library_and_a_stored_one_not_even_numpy(run, tmp_path):
    def imported():
        command = [sys.executable, "-X", "importtime", "-m", "gyre", "solve", "pipe"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True, check=True
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    heavy = {"dagster", "scipy", "matplotlib", "meshio", "polars", "numba", "rich", "gmsh"}
    assert imported() & {"numpy", *heavy} == {"numpy"}
    assert not imported() & {"numpy", *heavy}
