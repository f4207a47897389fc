import pytest

from gyre_resources.core import code
from tests.projects import write


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(code, "SOURCE_ROOT", tmp_path)
    return write(tmp_path, {f"{package}/__init__.py": "" for package in code.STEP_PACKAGES})


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("gyre_kernels/fem/basis.py", {"flow"}),
        ("gyre_kernels/flow/tables/values.json", {"flow"}),
        ("gyre_resources/forecast/site.py", {"forecast", "releases"}),
        ("gyre_assets/releases/steps.py", {"releases"}),
        ("gyre_kernels/core/errors.py", {"flow", "forecast", "releases"}),
        ("gyre_kernels/flow/__pycache__/solve.pyc", set()),
        ("gyre_kernels/flow/.solve.py.swp", set()),
        ("gyre_docs/charts/flow.py", set()),
        ("README.md", set()),
    ],
)
def test_an_edit_changes_the_versions_of_the_subjects_that_can_run_it(source, edited, changed):
    before = {name: code.code_version([name]) for name in ("flow", "forecast", "releases")}

    write(source, {edited: "# edited"})

    assert {name for name in before if code.code_version([name]) != before[name]} == changed


def test_a_new_numerical_library_changes_the_version(monkeypatch):
    before = code.code_version(["flow"])
    installed = code.installed_version

    monkeypatch.setattr(code, "installed_version", lambda n: "9" if n == "numpy" else installed(n))

    assert code.code_version(["flow"]) != before


@pytest.mark.parametrize("name", ["numpy", "gyre-dagster", "pyyaml", "dagster", "dagster-postgres"])
def test_versions_are_the_installed_ones(name):
    from importlib.metadata import version

    assert code.installed_version(name) == version(name)
    assert code.installed_version(f"{name}-absent") is None
