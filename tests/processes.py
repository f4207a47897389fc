"""Gyre's real processes, as tests start and watch them."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import traceback
import urllib.request
from contextlib import contextmanager, suppress

# No test polls a service unless it asks to, and names one of its own.
DEFAULTS = {"GYRE_OFFLINE": "1"}
PATIENCE_S = 300


def is_setting(name):
    return name == "DAGSTER_HOME" or (name.startswith("GYRE_") and name != "GYRE_TEST_DATA")


def environment(extra=None):
    inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
    return inherited | DEFAULTS | {name: str(value) for name, value in (extra or {}).items()}


def run_gyre(*arguments, cwd=None, env=None):
    command = [sys.executable, "-m", "gyre", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment(env), capture_output=True, text=True, timeout=600
    )


def started_gyre(*arguments, **options):
    return started([sys.executable, "-m", "gyre", *arguments], **options)


@contextmanager
def started(command, cwd=None, env=None, **options):
    """A command, in a process group of its own that does not outlive the block."""
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=environment(env),
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition, what="the condition", interval_s=0.05):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(interval_s)
    return value


def forked(work):
    """What `work` gives in a fork of this process, or None if it did not live to say."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            with os.fdopen(writer, "w") as answer:
                answer.write(json.dumps(work()))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as answer:
        text = answer.read()
    os.waitpid(pid, 0)
    return json.loads(text or "null")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class DagsterDev:
    """A running `gyre ui`: Dagster's daemon and webserver."""

    def __init__(self, process, port, log):
        self.process, self.url, self.log = process, f"http://127.0.0.1:{port}", log

    def query(self, text, **variables):
        body = json.dumps({"query": text, "variables": variables}).encode()
        request = urllib.request.Request(
            f"{self.url}/graphql", body, {"Content-Type": "application/json"}
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE_S) as reply:
            return json.load(reply)["data"]

    def runs(self):
        """Newest first, each with its `status`, `jobName` and `tags`."""
        found = self.query(
            "{runsOrError {... on Runs {results {status jobName tags {key value}}}}}"
        )
        return [
            run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}}
            for run in found["runsOrError"]["results"]
        ]

    def materialisations(self, key):
        """The ids of the runs that materialised an asset, such as "sites/demo/release"."""
        found = self.query(
            """query($path: [String!]!) {assetOrError(assetKey: {path: $path}) {
                ... on Asset {assetMaterializations {runId}}}}""",
            path=key.split("/"),
        )
        return [event["runId"] for event in found["assetOrError"].get("assetMaterializations", [])]

    def wait_for(self, condition, what="Dagster"):
        def while_alive():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError):
                return condition()

        return wait_for(while_alive, f"{what}; see {self.log}", interval_s=1)


@contextmanager
def dagster_dev(project, env=None):
    port, log = free_port(), project / "var" / "dagster-dev.log"
    log.parent.mkdir(exist_ok=True)
    with (
        log.open("w") as out,
        started_gyre("ui", "--port", port, cwd=project, env=env, stdout=out, stderr=out) as process,
    ):
        server = DagsterDev(process, port, log)
        try:
            server.wait_for(lambda: server.query("{assetNodes {id}}")["assetNodes"], "the assets")
            yield server
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)


def is_running(pid):
    """A zombie has ended, though nobody has yet asked how."""
    listing = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listing.stdout.strip()[:1] not in ("", "Z")
