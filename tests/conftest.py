import os
from pathlib import Path

import pytest

from tests import processes

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """Other people's meshes and archives, which may not be shipped with Gyre."""
    folder = Path(os.environ.get("GYRE_TEST_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set GYRE_TEST_DATA")
    return folder.resolve()


def pytest_configure():
    """No setting comes from the shell."""
    for name in list(filter(processes.is_setting, os.environ)):
        del os.environ[name]
    os.environ.update(processes.DEFAULTS)


@pytest.fixture(scope="session")
def gyre():
    """Run the real command: ``gyre("run", "--json", cwd=folder, env={"GYRE_NOW": ...})``."""
    return processes.run_gyre


@pytest.fixture
def gyre_here(monkeypatch, capfd):
    """As `gyre`, but in this process, which spares the imports."""
    from subprocess import CompletedProcess

    from gyre.cli.main import execute

    def run(*arguments, cwd=None, env=None):
        capfd.readouterr()
        with monkeypatch.context() as patch:
            patch.chdir(cwd or Path.cwd())
            for name, value in {"GYRE_PROJECT": "", **(env or {})}.items():
                patch.setenv(name, str(value))
            status = execute(list(map(str, arguments)))
        return CompletedProcess(arguments, status, *capfd.readouterr())

    return run


@pytest.fixture
def page():
    from tests.browser import browser_page

    with browser_page() as page:
        yield page


@pytest.fixture(scope="session")
def dagster_dev():
    """``with dagster_dev(folder, env={...}) as server``: the real daemon and webserver."""
    return processes.dagster_dev
