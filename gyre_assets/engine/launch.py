"""The command line's way into Dagster: one run, in this process, on the project's instance."""

import platform
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import dagster as dg
from sqlalchemy.exc import DBAPIError

from gyre_assets.engine.assets import Naming, asset_of
from gyre_assets.engine.runs import Run
from gyre_kernels.core.errors import RunError
from gyre_resources.core.files import digest_json
from gyre_resources.core.steps import Step
from gyre_resources.engine.executor import skipped
from gyre_resources.engine.home import DagsterHome
from gyre_resources.engine.sqlite import logs_kept_open

# Output goes straight to the terminal, so it need not be captured by further processes.
OVERRIDES = {
    "compute_logs": {
        "module": "dagster.core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
INTERRUPTS = {"DagsterExecutionInterruptedError", "KeyboardInterrupt"}


def materialise(steps: Sequence[Step], run: Run, home: DagsterHome) -> None:
    """Afterwards each of the steps has its attempt."""
    naming, executor = Naming(), run.executor
    assets = [asset_of(s, executor.snapshot.code(s.subjects).digest, naming) for s in steps]
    tags = {"gyre/command": digest_json([platform.node(), str(home.folder)])[:12]}
    try:
        home.prepare(create_storage)
        with (
            logs_kept_open(),
            _instance(home.folder) as instance,
            redirect_stdout(sys.stderr),
            home.running(when_alone=lambda: _close_abandoned_runs(instance, tags)),
        ):
            result = dg.materialize(
                assets,
                instance=instance,
                resources={naming.run_resource: run},
                run_config=QUIET,
                raise_on_error=False,
                tags={**run.tags, **tags},
            )
            run.run_ids.append(result.run_id)
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except (DBAPIError, sqlite3.Error) as error:
        problem = f"Dagster cannot use its storage: {getattr(error, 'orig', error)}"
        remedy = "Check the free space and run again. Results so far are kept."
        raise RunError(problem, remedy, str(home.folder)) from None
    if INTERRUPTS & {error.cls_name for error in _errors(result)}:
        raise KeyboardInterrupt
    for step in steps:
        if attempt := executor.attempts.get(step.name) or skipped(step, executor.attempts):
            executor.attempts[step.name] = attempt
        else:
            unforeseen = [e.to_string() for e in _errors(result) if e.cls_name != "Failure"]
            raise RunError("Dagster ended the run early", "\n".join(unforeseen))


def create_storage(folder: Path) -> None:
    with logs_kept_open(), _instance(folder):
        pass


def _instance(folder: Path) -> dg.DagsterInstance:
    return dg.DagsterInstance.local_temp(str(folder), overrides=OVERRIDES)


def _close_abandoned_runs(instance: dg.DagsterInstance, tags: dict[str, str]) -> None:
    """A killed run would count against the daemon's limit on runs for ever."""
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED], tags=tags)
    for record in instance.get_run_records(started):
        instance.report_run_failed(record.dagster_run, "Its process was killed.")


def _errors(result: dg.ExecuteInProcessResult) -> list[Any]:
    """Those of its steps, and of the run itself."""
    errors = (getattr(event.event_specific_data, "error", None) for event in result.all_events)
    return list(filter(None, errors))
