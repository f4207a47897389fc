import json
import shutil
import socket
import subprocess

import httpx2
import pytest

from gyre.service.smoke import smoke_test
from gyre_resources.service.presence import running_service
from tests.processes import is_running, wait_for
from tests.releases import env
from tests.service.servers import NOW, create_project

pytestmark = pytest.mark.slow


@pytest.fixture
def deploy(tmp_path, gyre):
    root = create_project(tmp_path / "100% a project").root

    def run(*arguments, status=0):
        done = gyre("deploy", *arguments, "--json", cwd=root, env=env(NOW))
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    yield run
    for name in run("status")["deployments"]:
        run("down", "--name", name)


def test_deployments_prove_themselves_keep_going_and_share_nothing(deploy):
    first = deploy("up", "--name", "first", "--port", 0)
    second = deploy("up", "--name", "second", "--port", 0)

    checks = " ".join(first["smoke_test"]["checks"])
    assert checks == "info pages presets errors pipelines tools solve metrics health"
    assert first["smoke_test"]["passed"]
    assert all(first[key] != second[key] for key in ("var", "log", "url", "pid"))
    info = httpx2.get(f"{first['addresses']['api']}/info", trust_env=False).json()
    assert (info["smoke_test"], info["jobs"]) == (first["smoke_test"], {"succeeded": 1})

    deploy("down", "--name", "first")

    wait_for(lambda: not is_running(first["pid"]), "the service to end")
    statuses = {name: each["status"] for name, each in deploy("status")["deployments"].items()}
    assert statuses == {"first": "stopped", "second": "running"}


def test_a_deployment_issues_forecasts_and_shows_them_unasked(deploy, tmp_path):
    with next(tmp_path.glob("*/sites/yard.yaml")).open("a") as site:
        site.write('schedule: {poll: "* * * * *"}\n')

    page = deploy("up", "--port", 0)["url"] + "/project/sites/yard/forecast.html"

    assert wait_for(lambda: "Issued" in httpx2.get(page, trust_env=False).text, "a forecast", 1)


def test_a_port_in_use_is_refused_before_anything_starts(deploy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal = deploy("up", "--port", taken.getsockname()[1], status=2)

    assert "in use" in refusal["error"]["problem"]
    assert deploy("status")["deployments"]["default"]["status"] == "stopped"


def test_the_smoke_test_fails_if_another_process_answers(api, station):
    stranger = running_service(station.var).model_copy(update={"instance": "an earlier one"})

    outcome = smoke_test(stranger, "", station.var / "site", lambda line: None)

    assert (outcome["passed"], [*outcome["checks"]]) == (False, ["info"])


def test_the_unit_rebuilds_the_site_and_restarts(deploy, tmp_path):
    unit = deploy("systemd", "--name", "farm")["unit"]

    settings = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    assert settings["ExecStartPre"].endswith('"docs" "build"')
    assert settings["Restart"] == "on-failure"
    assert settings["WorkingDirectory"].endswith("100%% a project")
    if analyser := shutil.which("systemd-analyze"):
        (path := tmp_path / "gyre-farm.service").write_text(unit)
        done = subprocess.run([analyser, "verify", path], capture_output=True, text=True)
        assert "gyre-farm" not in done.stderr
