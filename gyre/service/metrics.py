"""Prometheus metrics. Labels are the names of operations and sites, never a caller's text."""

import time
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gyre.service.operations import Service
from gyre_resources.service.jobs import JobRecord, Status

REQUEST_BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)
JOB_BUCKETS_S = (1, 3, 10, 30, 100, 300, 1000, 3600)


class Metrics:
    def __init__(self, service: Service) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "gyre_requests", "Requests answered.", ["operation", "status"], registry=registry
        )
        self.request_s = Histogram(
            "gyre_request_seconds",
            "Time taken to answer.",
            ["operation"],
            buckets=REQUEST_BUCKETS_S,
            registry=registry,
        )
        self.uploaded_at = Gauge(
            "gyre_last_upload_timestamp_seconds",
            "When a console last got through.",
            ["site"],
            registry=registry,
        )
        self._job_s = Histogram(
            "gyre_job_seconds",
            "Time from submission to the end.",
            ["kind", "status"],
            buckets=JOB_BUCKETS_S,
            registry=registry,
        )
        jobs = Gauge("gyre_jobs", "Jobs on record.", ["status"], registry=registry)
        for status in get_args(Status):
            jobs.labels(status).set_function(lambda s=status: service.jobs.counts()[s])  # type: ignore[misc]
        if daemon := service.daemon:
            up = Gauge("gyre_daemon_up", "Whether Dagster's daemon runs.", registry=registry)
            up.set_function(lambda: daemon.is_running)
        service.jobs.on_finish = self._count_job

    def _count_job(self, job: JobRecord) -> None:
        assert job.finished_at
        duration_s = (job.finished_at - job.submitted_at).total_seconds()
        self._job_s.labels(job.kind, job.status).observe(duration_s)


class Metered:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start_s, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noted)
        finally:
            name = getattr(scope.get("route"), "name", "other")
            self._metrics.requests.labels(name, status).inc()
            self._metrics.request_s.labels(name).observe(time.perf_counter() - start_s)
