"""The entry point of Dagster's daemon beside a service: it polls, maintains and issues."""

import os
import sys
from importlib.metadata import distribution
from pathlib import Path

import dagster as dg

from gyre_assets.engine.launch import create_storage
from gyre_resources.core.project import Project
from gyre_resources.engine.home import DagsterHome, daemon_setting
from gyre_resources.service.processes import NICENESS

STARTED_BY_DAEMON = {"dagster/schedule_name", "dagster/sensor_name"}


def close_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """Those that died with the last daemon would hold up maintenance for ever."""
    under_way = [dg.DagsterRunStatus[name] for name in ("STARTING", "STARTED", "CANCELING")]
    for record in instance.get_run_records(dg.RunsFilter(statuses=under_way)):
        if STARTED_BY_DAEMON & record.dagster_run.tags.keys():
            instance.report_run_failed(record.dagster_run, "The service was stopped under it.")


def _run_daemon(project: Project) -> None:
    os.nice(NICENESS)
    home = DagsterHome.of(project)
    home.prepare(create_storage)
    variables, workspace = daemon_setting(project, home)
    os.environ.update(variables)
    if home.settings:  # in an instance of the user's own, runs may live on other machines
        with dg.DagsterInstance.get() as instance:
            close_abandoned_runs(instance)
    # Dagster lets a .env file override the environment, and one could name another's storage.
    os.chdir(home.folder)
    (command,) = distribution("dagster").entry_points.select(name="dagster-daemon")
    sys.argv = [command.name, "run", "--workspace", str(workspace), "--log-level", "warning"]
    command.load()()


if __name__ == "__main__":
    _run_daemon(Project(*map(Path, sys.argv[1:])))
