"""All that the service does for a caller. HTTP and MCP both read the one table made here.

A method's name, docstring and annotations are its tool's and its endpoint's.
"""

import asyncio
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import Field
from pydantic_core import PydanticSerializationError, to_json

from gyre.service.forecasts import Encoded, Forecasts
from gyre_assets.service import work
from gyre_kernels.core.errors import GyreError, InputError
from gyre_resources.core.clock import read_clock
from gyre_resources.core.documents import Document, Model
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json
from gyre_resources.forecast.site import load_site
from gyre_resources.pipelines.file import Pipeline
from gyre_resources.releases import history
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.times import parse_time
from gyre_resources.releases.why import explain
from gyre_resources.service.deployments import smoke_test_of
from gyre_resources.service.jobs import JobRecord, Jobs, Status
from gyre_resources.service.processes import Supervised
from gyre_resources.service.refusals import Problem, file_named
from gyre_resources.service.settings import Access
from gyre_resources.verification.catalogue import PRESETS

Method = TypeVar("Method", bound=Callable[..., Any])

SiteName = Annotated[str, Field(description="A name under sites/.")]
Time = Annotated[str | None, Field(max_length=64, description="Such as 2026-03-01T06:00Z.")]
Count = Annotated[int, Field(ge=1, le=1000)]


@dataclass(frozen=True)
class Operation:
    name: str
    verb: str
    path: str


OPERATIONS: list[Operation] = []


def operation(verb: str, path: str) -> Callable[[Method], Method]:
    def register(method: Method) -> Method:
        OPERATIONS.append(Operation(method.__name__, verb, path))
        return method

    return register


def translated(method: Callable[..., Any], around: Callable[[Any], Any]) -> Callable[..., Any]:
    """With the method's signature. `around` is given its pending answer, and awaits it."""
    waits = inspect.iscoroutinefunction(method)

    async def call(**arguments: Any) -> Any:
        return await around(
            method(**arguments) if waits else asyncio.to_thread(method, **arguments)
        )

    call.__name__, call.__doc__ = method.__name__, inspect.getdoc(method)
    vars(call)["__signature__"] = inspect.signature(method).replace(return_annotation=Any)
    return call


class Service:
    def __init__(
        self, project: Project, access: Access, jobs: Jobs, daemon: Supervised | None, facts: Json
    ) -> None:
        self.project, self.access, self.jobs, self.daemon = project, access, jobs, daemon
        self._facts, self._forecasts = facts, Forecasts(project)

    @operation("GET", "/health")
    async def health(self) -> Json:
        """`ok`, or `degraded` while the daemon that polls and maintains is down."""
        return {"status": "degraded" if self.daemon and not self.daemon.is_running else "ok"}

    @operation("GET", "/info")
    def info(self) -> Json:
        """The version and revision, addresses, limits, and how the last smoke test went."""
        return self._facts | {
            "daemon": self.daemon
            and {"running": self.daemon.is_running, "restarts": self.daemon.restarts},
            "jobs": dict(self.jobs.counts()),
            "smoke_test": smoke_test_of(self.project.var, self._facts["instance"]),
        }

    @operation("GET", "/presets")
    def list_presets(self) -> Json:
        """The built-in cases. Solve one as `preset:NAME`."""
        return {"presets": {n: Document.read(p).data["description"] for n, p in PRESETS.items()}}

    @operation("GET", "/presets/{preset}")
    def get_preset(self, preset: str) -> Json:
        """A built-in case in full, to change and submit."""
        return {"case": Document.read(work.find_preset(preset)).data}

    @operation("GET", "/cases")
    def list_cases(self) -> Json:
        """The names of the project's cases."""
        return {"cases": [path.stem for path in self.project.files("cases")]}

    @operation("POST", "/jobs/solve")
    def submit_solve(self, request: work.SolveRequest) -> JobRecord:
        """Queue a solve. Watch it with `get_job`, and fetch its outputs with `get_result`."""
        return self._submit("solve", request)

    @operation("POST", "/jobs/sweep")
    def submit_sweep(self, request: work.SweepRequest) -> JobRecord:
        """Queue solves over a range of parameters."""
        return self._submit("sweep", request)

    @operation("POST", "/jobs/order-study")
    def submit_order_study(self, request: work.OrderStudyRequest) -> JobRecord:
        """Queue solves at several degrees."""
        return self._submit("order_study", request)

    @operation("GET", "/jobs")
    def list_jobs(self, status: Status | None = None, limit: Count = 100) -> Json:
        """Jobs, newest first."""
        return {
            "jobs": [job for job in self.jobs.records() if status in (None, job.status)][:limit]
        }

    @operation("GET", "/jobs/{job}")
    async def get_job(
        self, job: str, wait_s: Annotated[float, Field(ge=0, le=60)] = 0
    ) -> JobRecord:
        """How a job stands. With `wait_s`, the answer waits up to that long for it to finish."""
        if wait_s and not (finished := self.jobs.finished(job)).done():
            await asyncio.wait([asyncio.wrap_future(finished)], timeout=wait_s)
        return self.jobs.record(job)

    @operation("DELETE", "/jobs/{job}")
    async def cancel_job(self, job: str) -> JobRecord:
        """Stop a job. One that has finished stays as it is."""
        await asyncio.to_thread(self.jobs.cancel, job)
        return await self.get_job(job, wait_s=30)

    @operation("GET", "/jobs/{job}/result")
    def get_result(self, job: str) -> Json:
        """What the job's command prints with `--json`."""
        return dict(json.loads(self.jobs.result_path(job).read_bytes()))

    @operation("GET", "/pipelines")
    def list_pipelines(self) -> Json:
        """The project's pipelines, with their parameters and stages."""
        found: Json = {}
        for path in self.project.files("pipelines"):
            try:
                pipeline = Pipeline(path)
            except GyreError as error:
                found[path.stem] = {"allowed": False, "error": Problem.of(error)}
                continue
            found[path.stem] = {
                "allowed": self.access.allow_shell or not work.has_shell(pipeline),
                "description": pipeline.document.data.get("description", ""),
                "params": pipeline.params,
                "stages": {name: pipeline.stages[name].uses for name in pipeline.order},
            }
        return {"pipelines": found}

    @operation("POST", "/pipelines/{pipeline}/runs")
    def run_pipeline(self, pipeline: str, request: work.PipelineRequest) -> JobRecord:
        """Queue a run of a pipeline, as a job."""
        return self._submit("pipeline", request, pipeline=pipeline)

    @operation("GET", "/sites")
    def list_sites(self) -> Json:
        """The names of the project's sites."""
        return {"sites": [path.stem for path in self.project.files("sites")]}

    @operation("GET", "/sites/{site}/forecast")
    async def get_forecast(
        self,
        site: SiteName,
        hours: Annotated[int | None, Field(ge=0, le=1000, description="Only so many.")] = None,
        at: Time = None,
    ) -> Encoded:
        """A site's forecast, as `gyre predict` gives it. `at` is a past issue time."""
        if time := parse_time(at, "at"):
            issue = await asyncio.to_thread(self._forecasts.issue, site, time)
        else:
            issue = await self._forecasts.current(site)
        return issue.whole if hours is None else issue.first_hours(hours)

    @operation("GET", "/sites/{site}/summary")
    async def get_summary(self, site: SiteName) -> Encoded:
        """The forecast in brief and flat: now, the next hour, today, tomorrow and each event."""
        return (await self._forecasts.current(site)).summary

    @operation("GET", "/sites/{site}/why")
    def why(
        self,
        site: SiteName,
        variable: Annotated[str, Field(max_length=64, examples=["temp_c"])],
        lead: Annotated[float, Field(description="Hours ahead.")] = 24,
        product: Annotated[str | None, Field(max_length=64)] = None,
        at: Time = None,
    ) -> Json:
        """The evidence for a served value: its method, release and evaluation."""
        found, now = load_site(file_named(self.project, "sites", site)), read_clock().now
        return explain(found, self.project.var, variable, lead, now, product, parse_time(at, "at"))

    @operation("GET", "/sites/{site}/releases")
    def list_releases(self, site: SiteName, as_of: Time = None, limit: Count = 100) -> Json:
        """A site's approvals, newest first, and what each changed."""
        ledger = Ledger(self.project.var, file_named(self.project, "sites", site).stem)
        return history.list_releases(ledger, parse_time(as_of, "as_of"), limit)

    def _submit(self, kind: str, options: Model, **further: str) -> JobRecord:
        try:
            request = json.loads(to_json(options.model_dump() | further, inf_nan_mode="null"))
            work.job_graph(self.project, kind, request, self.access.allow_shell)
        except (PydanticSerializationError, RecursionError, UnicodeError):
            remedy = "Send whole Unicode characters, and nest less deeply."
            raise InputError("the request cannot be stored", remedy) from None
        return self.jobs.submit(kind, request)
