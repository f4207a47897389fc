import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
SETTINGS = ("DAGSTER_HOME", "GYRE_DEVICE", "GYRE_NOW", "GYRE_OFFLINE", "GYRE_PROJECT", "GYRE_VAR")


@pytest.fixture(scope="session")
def shared_data():
    """Other people's meshes and archives, which may not be shipped with Gyre."""
    folder = Path(os.environ.get("GYRE_TEST_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set GYRE_TEST_DATA")
    return folder.resolve()


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in SETTINGS:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def gyre():
    """Run the real command: ``gyre("run", "--json", cwd=folder, env={"GYRE_NOW": ...})``."""

    def run(*arguments, cwd=None, env=None):
        command = [sys.executable, "-m", "gyre", *map(str, arguments)]
        return subprocess.run(
            command, cwd=cwd, env=environment(env), capture_output=True, text=True, timeout=600
        )

    return run


def environment(extra):
    inherited = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    return inherited | {name: str(value) for name, value in (extra or {}).items()}
