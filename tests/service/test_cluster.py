"""The compose file's commands, run natively on a real Postgres and Redis."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.project import STARTER
from tests.processes import DagsterDev, free_port, started, wait_for
from tests.projects import attempt_all, write
from tests.releases import at, env
from tests.service.servers import NOW, create_project

DEPLOY = SOURCE_ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
GATED = """
stages:
  - {id: never, uses: assert, with: {that: 1 > 2}}
  - {id: beyond, uses: shell, with: {run: touch shipped, cwd: .., reads: []}, needs: never}
  - {id: beside, uses: assert, with: {that: "${stages.first.outputs.passed}"}}
  - {id: first, uses: assert, with: {that: 2 > 1}}
"""


@pytest.fixture
def postgres():
    """It refuses to run as root."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not programs[-1]:
        pytest.skip("Postgres is not installed")
    folder, port = Path(programs[-1]).parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:
        shutil.chown(data, user or os.geteuid())
        initialise = [folder / "initdb", "--no-sync", "--auth=trust", "--username=gyre", data]
        subprocess.run(initialise, user=user, cwd=data, check=True, capture_output=True)
        serve = [folder / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, "-F"]
        with started(serve, data, user=user, stderr=subprocess.DEVNULL) as server:
            is_ready = [folder / "pg_isready", "--quiet", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(is_ready).returncode == 0, "Postgres")
            yield f"postgresql+psycopg2://gyre@127.0.0.1:{port}/postgres"
            server.send_signal(signal.SIGQUIT)
            server.wait()


@pytest.fixture
def redis(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    port = free_port()
    command = [*SERVICES["redis"]["command"], "--bind", "127.0.0.1", "--port", port]
    with started(command, tmp_path, stdout=subprocess.DEVNULL):
        yield f"redis://127.0.0.1:{port}"


class Cluster:
    def __init__(self, root, stack, **addresses):
        self.root, self.stack, self.log = root, stack, root.with_name("cluster.log")
        (home := root / "var" / "cluster").mkdir(parents=True)
        shutil.copy(DEPLOY / "dagster.yaml", home)
        shutil.copy(SOURCE_ROOT / STARTER / "workspace.yaml", root)
        self.env = env(NOW) | addresses | {"DAGSTER_HOME": home}
        assert SERVICES["worker"]["environment"].keys() <= self.env.keys()
        self.env |= {"GYRE_CELERY_LONGEST_STEP_S": 8}

    def start(self, command, *further):
        """On loopback, and with each variable's default."""
        words = [re.sub(r"\$\{\w+:-(.*)\}", r"\1", word) for word in command]
        program, *arguments = (word.replace("0.0.0.0", "127.0.0.1") for word in words)
        out = self.stack.enter_context(self.log.open("a"))
        line = [Path(sys.executable).with_name(program), *arguments, *further]
        return self.stack.enter_context(started(line, self.root, self.env, stdout=out, stderr=out))

    def up(self, service, *further):
        return self.start(SERVICES[service]["command"], *further)

    def materialise(self, selection):
        command = ["dagster", "asset", "materialize", "-m", "gyre_assets.definitions"]
        return self.start(command, "--select", selection)


@pytest.fixture
def cluster(tmp_path, postgres, redis):
    with ExitStack() as stack:
        root = create_project(tmp_path / "project").root
        yield Cluster(root, stack, GYRE_POSTGRES_URL=postgres, GYRE_CELERY_BROKER=redis)


@pytest.mark.slow
def test_workers_give_the_embedded_results_though_one_is_killed(cluster, tmp_path, gyre):
    root = cluster.root
    run = cluster.materialise("*")
    doomed = cluster.up("worker", "--queues", "dagster", "--hostname", "doomed")
    wait_for((root / "started").exists, "the first worker to take the stage that waits")
    assert not [*root.glob("var/store/steps/*/result.json")], "a solve ran off the gpu queue"

    os.killpg(doomed.pid, signal.SIGKILL)
    cluster.up("worker", "--hostname", "survivor")
    wait_for(lambda: len((root / "started").read_text().split()) > 1, "the stage to start again")
    (root / "go").touch()

    assert run.wait() == 0, cluster.log.read_text()[-5000:]
    record = json.loads((root / "var/pipelines/study/pipeline.json").read_text())
    assert (record["status"], record["not_selected"]) == ("succeeded", [])
    selection = ["cases/*", "study", "yard"]
    after = gyre("run", *selection[:2], "yard/scores", "--json", cwd=root, env=cluster.env)
    assert set(json.loads(after.stdout)["assets"].values()) == {"cached"}

    def versions(var):
        attempts = attempt_all(root, var=var, select=selection, clock=at(NOW))
        names = ("solve", "flow", "gentle", "dataset", "scores", "forecast")
        return {name: attempts[name].result.data_version for name in names}

    assert versions(root / "var") == versions(tmp_path / "embedded")


@pytest.mark.slow
def test_a_gate_holds_across_workers_and_every_service_starts(cluster):
    write(cluster.root, {"pipelines/gated.yaml": GATED})
    (cluster.root / "sites" / "yard.yaml").unlink()
    port = free_port()
    ui = DagsterDev(cluster.up("webserver", "--port", port), port, cluster.log)
    ui.wait_for(lambda: ui.query("{assetNodes {id}}")["assetNodes"], "the assets")
    cluster.up("daemon")
    cluster.up("worker")

    assert cluster.materialise('key:"pipelines/gated/*"').wait() == 1

    record = json.loads((cluster.root / "var/pipelines/gated/pipeline.json").read_text())
    statuses = {name: line["status"] for name, line in record["stages"].items()}
    assert statuses == {
        "never": "failed",
        "beyond": "skipped",
        "first": "succeeded",
        "beside": "succeeded",
    }
    assert not (cluster.root / "shipped").exists()
    assert [run["status"] for run in ui.runs()] == ["FAILURE"]
    health = "{instance {daemonHealth {allDaemonStatuses {healthy required}}}}"
    ui.wait_for(
        lambda: all(
            each["healthy"] or not each["required"]
            for each in ui.query(health)["instance"]["daemonHealth"]["allDaemonStatuses"]
        ),
        "the daemon",
    )


def test_only_the_service_which_needs_a_token_is_published_beyond_loopback():
    published = {
        name: port
        for name, service in SERVICES.items()
        for port in service.get("ports", ())
        if not port.startswith("127.0.0.1:")
    }

    assert published == {"service": "8600:8600"}
    assert SERVICES["service"]["environment"]["GYRE_TOKEN"] == "${GYRE_TOKEN:?}"
