"""The suite passes a sound solver, and fails a broken one."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gyre_kernels.fem.basis import Basis, pressure_basis
from gyre_kernels.flow import equation
from gyre_resources.verification.catalogue import PRESETS, TIERS
from gyre_resources.verification.runs import run_study


def failures(study):
    return [check.name for check in run_study(study, np).checks if not check.passed]


def plant_sign_error(monkeypatch, term):
    sound = equation.balances

    def broken(c, advection, jets):
        if term == "advection":
            return sound(c, -advection, jets)
        value = getattr(c, term)
        if value is not None:
            value = [-part for part in value] if isinstance(value, list) else -value
        return sound(replace(c, **{term: value}), advection, jets)

    monkeypatch.setattr(equation, "balances", broken)


def test_the_short_tier_passes_and_leaves_a_record_for_each_study(gyre_here, tmp_path):
    done = gyre_here(
        "verify", "short", "--out", "records", "--plot", "v.png", "--json", cwd=tmp_path
    )

    found = json.loads(done.stdout)
    assert (done.returncode, [*found["studies"]]) == (0, TIERS["short"])
    assert len(found["studies"]) == 6
    for name in TIERS["short"]:
        record = json.loads((tmp_path / "records" / f"{name}.json").read_text())
        assert {check["passed"] for check in record["checks"]} == {True}
        assert record["charts"][0]["series"][0]["y"]
        assert {"format_version", "revision", "code_version", "device"} <= record.keys()


@pytest.mark.parametrize(
    ("term", "study"),
    [
        ("advection", "kovasznay"),
        ("coriolis", "stommel"),
        ("force", "stommel"),
        ("drag", "stommel"),
        ("buoyancy", "manufactured"),
        ("heating", "manufactured"),
    ],
)
def test_the_short_tier_finds_a_wrong_sign(monkeypatch, term, study):
    plant_sign_error(monkeypatch, term)

    assert study in TIERS["short"]
    assert failures(study)


def test_a_wrong_sign_fails_the_command_and_is_not_stored_as_a_success(
    gyre_here, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        plant_sign_error(patch, "coriolis")
        broken = gyre_here("verify", "munk", "kovasznay", cwd=tmp_path)
    mended = gyre_here("verify", "munk", cwd=tmp_path)

    assert (broken.returncode, mended.returncode) == (1, 0)
    assert broken.stdout.split()[:2] == ["munk", "FAILED"]
    assert "kovasznay  passed" in broken.stdout


def test_the_inf_sup_study_finds_an_unstable_pressure(monkeypatch):
    def too_rich(degree, triangle):
        stable = pressure_basis(degree, False)
        every_mode = np.divmod(np.arange(degree**2), degree)
        return Basis(stable.eta, stable.xi, every_mode, 1)

    monkeypatch.setattr("gyre_kernels.fem.space.pressure_basis", too_rich)

    assert "least β to degree 12 on quads" in failures("inf_sup")


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_copied_once_and_solves(gyre_here, tmp_path, name):
    copied, again = (gyre_here("preset", name, "--json", cwd=tmp_path) for _ in range(2))

    solved = gyre_here("solve", name, "--degree", 4, "--json", cwd=tmp_path)

    assert Path(json.loads(copied.stdout)["case"]) == tmp_path / "cases" / f"{name}.yaml"
    assert (again.returncode, solved.returncode) == (2, 0)
    assert json.loads(solved.stdout)["outputs"]
