"""Who may call, and what a job may reach."""

import json
import subprocess
import sys

import pytest

from tests.flow_cases import poiseuille
from tests.processes import environment
from tests.projects import write
from tests.service.servers import create_project, serving

pytestmark = pytest.mark.slow

TOKEN = "a-token-that-is-long-enough"
PRIVATE = "words-that-must-not-be-quoted"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://example.org"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "example.org"}, 403),
        ({"content-type": "text/plain"}, 415),
    ],
)
@pytest.mark.parametrize("path", ["/api/v1/jobs/solve", "/mcp"])
def test_a_page_from_elsewhere_cannot_drive_it(api, path, headers, status):
    sent = {"content-type": "application/json"} | headers

    answer = api.post(path, content=json.dumps({"case": "pipe"}), headers=sent)

    assert answer.status_code == status
    assert not api.read("/jobs")["jobs"]


@pytest.mark.parametrize("name", ["../private.txt", "link.msh", ".hidden.msh", "var/kept.msh"])
def test_a_case_reads_nothing_but_the_projects_visible_files(api, station, name):
    write(station.root, dict.fromkeys(["../private.txt", ".hidden.msh", "var/kept.msh"], PRIVATE))
    if not (link := station.root / "link.msh").exists():
        link.symlink_to("../private.txt")
    meshes = [{"file": name}, {"file": str(station.root / name)}, {"aerofoil": {"file": name}}]

    for case in (f"./{name}", *(poiseuille(mesh=mesh) for mesh in meshes)):
        answer = api.ask("/jobs/solve", {"case": case})

        assert answer.status_code == 403, answer.text
        assert PRIVATE not in answer.text


def test_no_code_runs_unless_it_is_allowed(api, station):
    write(station.root, {"box.geo": "Point(1) = {0, 0, 0};"})

    script = api.ask("/jobs/solve", {"case": poiseuille(mesh={"file": "box.geo"})})
    shell = api.ask("/pipelines/waits/runs", {})

    assert (script.status_code, shell.status_code) == (403, 403)
    assert "GYRE_PIPELINES_ALLOW_SHELL" in shell.text
    assert not api.read("/pipelines")["pipelines"]["waits"]["allowed"]


def test_the_network_is_not_listened_to_without_a_token(gyre_here, tmp_path):
    done = gyre_here("serve", "--host", "0.0.0.0", cwd=tmp_path)

    assert done.returncode == 2
    assert "GYRE_TOKEN" in done.stderr


def test_a_token_guards_all_but_health_and_reaches_no_job(tmp_path):
    root = create_project(tmp_path / "project").root
    printing = "stages: [{id: env, uses: shell, with: {run: env}}]"
    write(root, {"var/site/index.html": "<p>A page", "pipelines/env.yaml": printing})
    with serving(root, GYRE_TOKEN=TOKEN, GYRE_PIPELINES_ALLOW_SHELL=1) as api:
        for path in ("/", "/metrics", "/openapi.json", "/api/v1/info", "/mcp"):
            assert api.get(path).status_code == 401
            assert api.get(path, headers={"authorization": f"Bearer {TOKEN}x"}).status_code == 401
        assert api.get("/", auth=("anyone", TOKEN)).text == "<p>A page"
        assert api.get("/api/v1/info", auth=("anyone", TOKEN)).status_code == 401

        api.headers["authorization"] = f"Bearer {TOKEN}"
        inherited = api.result("/pipelines/env/runs", {})["stages"]["env"]["outputs"]["stdout"]

    assert "GYRE_OUT" in inherited
    assert TOKEN not in inherited


def test_schemathesis_finds_no_server_error(tmp_path):
    with serving(create_project(tmp_path / "project").root, "--queue", 2, "--workers", 1) as api:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}/openapi.json"]
        command += ["--checks=not_a_server_error", "--max-examples=15", "--seed=1"]
        command += ["--phases=examples,coverage,fuzzing"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True
        )

    assert done.returncode == 0, done.stdout[-5000:]
    assert "Traceback" not in api.log.read_text()
