"""Named deployments of a project. Each has a folder, and they share nothing but its files.

var/deployments/NAME/
    var/               its store, archives, ledgers, jobs, Dagster instance and site
    service.log
    deployment.json    its addresses, and how the smoke test went
    secrets.env        yours to write, for the systemd unit
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gyre_kernels.core.errors import InputError, RunError
from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.processes import describe_exit
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json
from gyre_resources.engine.locks import locked
from gyre_resources.engine.store import Store, read_json
from gyre_resources.service.presence import Presence, running_service

RECORD = "deployment.json"
GYRE = (sys.executable, "-P", "-m", "gyre")
BUILD_SITE = (*GYRE, "docs", "build")
START_S, STOP_S = 300, 60


def addresses(url: str) -> dict[str, str]:
    paths = {"api": "api/v1", "openapi": "openapi.json", "mcp": "mcp", "metrics": "metrics"}
    return {"site": f"{url}/"} | {name: f"{url}/{path}" for name, path in paths.items()}


def smoke_test_of(var: Path, instance: str) -> Json | None:
    """Of the service on this `var/`, if it is a deployment's and has been tested since it began."""
    record = read_json(var.parent / RECORD)
    return record.get("smoke_test") if record.get("instance") == instance else None


@dataclass(frozen=True)
class Deployment:
    project: Project
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", self.name):
            remedy = "Use up to 40 lower-case letters, digits, - and _."
            raise InputError(f"{self.name!r} cannot name a deployment", remedy, "--name")

    @classmethod
    def all_of(cls, project: Project) -> list["Deployment"]:
        return [
            cls(project, var.parent.name) for var in sorted(project.var.glob("deployments/*/var"))
        ]

    @property
    def folder(self) -> Path:
        return self.project.var / "deployments" / self.name

    @property
    def var(self) -> Path:
        return self.folder / "var"

    @property
    def log(self) -> Path:
        return self.folder / "service.log"

    @property
    def record(self) -> Path:
        return self.folder / RECORD

    @property
    def places(self) -> dict[str, str]:
        """The variables that point its processes at its own data, and at this very source."""
        return {
            "GYRE_PROJECT": str(self.project.root),
            "GYRE_VAR": str(self.var),
            "PYTHONPATH": str(SOURCE_ROOT),
        }

    def serve_command(self, host: str, port: int) -> tuple[str, ...]:
        return (*GYRE, "serve", "--daemon", "--refresh-site", "--host", host, "--port", str(port))

    def running(self) -> Presence | None:
        return running_service(self.var)

    def create(self) -> None:
        Store(self.project.var).create()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.var.mkdir(exist_ok=True)

    @contextmanager
    def changing(self) -> Iterator[None]:
        self.create()
        with locked(self.folder / "deploy.lock"):
            yield

    def build_site(self) -> None:
        with self._started(BUILD_SITE) as build:
            if status := build.wait():
                raise self._failure(f"building the site {describe_exit(status)}")

    def start(self, host: str, port: int) -> Presence:
        """It returns once the new process holds the port, so no stranger is ever spoken to."""
        process = self._started(self.serve_command(host, port), start_new_session=True)
        deadline_s = time.monotonic() + START_S
        try:
            while not ((presence := self.running()) and presence.pid == process.pid):
                if process.poll() is not None:
                    raise self._failure(f"the service {describe_exit(process.returncode)}")
                if time.monotonic() > deadline_s:
                    raise self._failure(f"the service did not start in {START_S} s")
                time.sleep(0.05)
        except BaseException:
            process.kill()
            raise
        process.returncode = 0  # it is meant to outlive us, so Popen need not warn of that
        return presence

    def stop(self) -> bool:
        """Whether there was anything to stop."""
        presence = self.running()
        if not presence:
            return False
        for request in (signal.SIGTERM, signal.SIGKILL):
            deadline_s = time.monotonic() + STOP_S
            with suppress(ProcessLookupError):
                os.kill(presence.pid, request)
            while time.monotonic() < deadline_s:
                if self.running() != presence:
                    return True
                time.sleep(0.05)
        raise self._failure(f"process {presence.pid} does not stop")

    def _started(
        self, command: tuple[str, ...], start_new_session: bool = False
    ) -> "subprocess.Popen[bytes]":
        environment = {key: value for key, value in os.environ.items() if key != "DAGSTER_HOME"}
        with self.log.open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.project.root,
                env=environment | self.places,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=start_new_session,
            )

    def _failure(self, problem: str) -> RunError:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 2000))
            last_lines = log.read().decode(errors="replace").splitlines()[-5:]
        return RunError(problem, "\n".join(last_lines), str(self.log))
