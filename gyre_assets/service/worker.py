"""A worker's entry point: each order becomes a Dagster run on the project's instance."""

import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from pydantic_core import to_json

from gyre_assets.engine.records import pipeline_record
from gyre_assets.engine.runs import Run, run_graph
from gyre_assets.flow.stages import answer
from gyre_assets.service.work import job_graph
from gyre_kernels.core.errors import GyreError
from gyre_resources.core.steps import Json
from gyre_resources.engine.executor import Executor
from gyre_resources.engine.isolation import Progress, call_here
from gyre_resources.service.jobs import Conclusion, Order
from gyre_resources.service.processes import NICENESS
from gyre_resources.service.refusals import Problem

READY_BEFOREHAND = ("gyre_assets.engine.launch", "gyre_resources.flow.runs", "matplotlib.figure")


def perform(order: Order, progress: Progress) -> Conclusion:
    job, project = order.job, order.project
    graph = job_graph(project, job.kind, job.request, order.allow_shell)
    executor = Executor(project, progress=progress)
    executor.on_start = lambda step, why: progress(f"{step.name}: running, as {'; '.join(why)}")
    run = Run(graph, executor, force=job.request["force"], tags={"gyre/job": job.id})
    attempts = run_graph(run, project)
    result: Json | None
    if graph.pipelines:
        result = pipeline_record(graph.pipelines[0], graph, executor, attempts)
    else:
        (attempt,) = attempts.values()
        result = answer(attempt.result) if attempt.result else None
    errors = (Problem.of(attempt.error) for attempt in attempts.values() if attempt.error)
    encoded = to_json(result, inf_nan_mode="null") if result else None
    return Conclusion(encoded, next(errors, None), run.run_ids)


def _serve(descriptor: int) -> None:
    service: Connection[Any, Any] = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    os.nice(NICENESS)
    for name in READY_BEFOREHAND:
        import_module(name)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            try:
                conclusion = call_here(f"{__spec__.name}:perform", (service.recv(),), service.send)
            except GyreError as error:
                conclusion = Conclusion(error=Problem.of(error))
            service.send(conclusion)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
