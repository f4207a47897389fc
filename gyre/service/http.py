"""The application: the operations as endpoints, and what only HTTP has."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from gyre.service.failures import Failure, failure_response
from gyre.service.forecasts import Encoded
from gyre.service.guard import API, HEALTH, MCP, UPLOADS, Guard, is_page, too_large
from gyre.service.metrics import Metered, Metrics
from gyre.service.operations import OPERATIONS, Service, translated
from gyre.service.tools import tool_server
from gyre_kernels.core.errors import GyreError, InputError, RunError
from gyre_resources.core.documents import Document
from gyre_resources.engine.git import gyre_version
from gyre_resources.service.jobs import JobRecord
from gyre_resources.service.refusals import NotFoundError
from gyre_resources.service.settings import Limits
from gyre_resources.service.uploads import after_secret, keep_upload

JSON = "application/json"

log = logging.getLogger("gyre")


def application(service: Service, limits: Limits) -> FastAPI:
    tools, metrics = tool_server(service), Metrics(service)
    mcp = tools.streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=limits.body_bytes,
        # The guard has judged Host and Origin already, knowing whether there is a token.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app = FastAPI(
        title="Gyre",
        version=gyre_version(),
        docs_url=None,  # those two pages would run other people's scripts on this origin
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # URLs hold secrets
        redirect_slashes=False,
        responses={"4XX": {"model": Failure, "description": "What is wrong, and the remedy."}},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lambda app: tools.session_manager.run(),
    )
    _add_operations(app, service)
    _add_http_only(app, service, metrics)
    app.router.routes.append(Route(MCP, mcp, methods=["POST"], name="mcp"))
    app.router.default = _Pages(service.project.var / "site")
    for kind in (GyreError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, partial(_explain, limits))
    app.add_middleware(RequestBodyLimitMiddleware, limits.body_bytes)  # if it states no length
    app.add_middleware(Guard, service.access.token, limits.body_bytes)
    app.add_middleware(Metered, metrics)
    return app


def _add_operations(app: FastAPI, service: Service) -> None:
    for operation in OPERATIONS:
        method, status = getattr(service, operation.name), 202 if operation.verb == "POST" else 200
        gives_job = inspect.signature(method).return_annotation is JobRecord
        app.add_api_route(
            API + operation.path,
            translated(method, partial(_as_response, status)),
            methods=[operation.verb],
            status_code=status,
            response_model=JobRecord if gives_job else dict[str, Any],
            dependencies=[] if API + operation.path == HEALTH else _security(service),
        )


def _security(service: Service) -> list[Any]:
    """For the schema alone. It is the guard that asks for the token."""
    return [Security(HTTPBearer(auto_error=False))] if service.access.token else []


def _add_http_only(app: FastAPI, service: Service, metrics: Metrics) -> None:
    @app.get(
        f"{API}/jobs/{{job}}/flow.vtu", response_class=FileResponse, dependencies=_security(service)
    )
    def get_flow(job: str) -> Response:
        """A solver job's flow, for ParaView."""
        if not (path := Path(service.get_result(job).get("vtu", ""))).is_file():
            raise NotFoundError("the job has no flow in the store", "Submit the solve again.")
        return FileResponse(path, filename="flow.vtu", media_type="application/octet-stream")

    @app.get(UPLOADS + "{site}/{secret:path}", name="upload_query")
    @app.post(UPLOADS + "{site}/{secret:path}", name="upload_form")
    async def upload(site: str, secret: str, request: Request) -> dict[str, int]:
        """Readings from an Ecowitt or Ambient console, as a form or in the query."""
        # As it was sent: fields that follow the path without a `?` must be decoded only once.
        tail = request.scope["raw_path"].split(b"/", UPLOADS.count("/") + 1)[-1]
        fields = [after_secret(service.access, site, tail), request.scope["query_string"]]
        form = b"&".join([*fields, await request.body()])
        try:
            kept = await asyncio.to_thread(keep_upload, service.project, site, form)
        except GyreError as error:  # no console shows its owner the answer
            log.warning("an upload was refused: %r", str(error))
            raise
        metrics.uploaded_at.labels(site.partition(":")[0]).set_to_current_time()
        return {"new_readings": kept}

    @app.get("/metrics", include_in_schema=False)
    def get_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _as_response(status: int, pending: Awaitable[Any]) -> Response:
    if isinstance(answer := await pending, Encoded):
        return _Prepared(answer)
    return Response(to_json(answer, inf_nan_mode="null"), status, media_type=JSON)


class _Prepared(Response):
    """Compressed if the caller takes that, and left out if the caller has it."""

    def __init__(self, answer: Encoded) -> None:
        super().__init__()
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer, asked = self._answer, Headers(scope=scope)
        headers = {"etag": answer.tag, "cache-control": "no-cache", "vary": "accept-encoding"}
        if answer.tag in asked.get("if-none-match", ""):
            response = Response(None, 304, headers)
        elif "gzip" in map(str.strip, asked.get("accept-encoding", "").split(",")):
            response = Response(
                answer.compressed, 200, headers | {"content-encoding": "gzip"}, JSON
            )
        else:
            response = Response(answer.body, 200, headers, JSON)
        await response(scope, receive, send)


class _Pages(StaticFiles):
    """The evidence site, for whatever no route takes. It may be built while the service runs."""

    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, html=True, check_dir=False)
        self._folder = folder

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not is_page(scope["path"]):
            raise HTTPException(404)
        if not self._folder.is_dir():
            raise NotFoundError("the site has not been built", "Run `gyre docs build`.")
        await super().__call__(scope, receive, send)


async def _explain(limits: Limits, request: Request, error: Exception) -> Response:
    match error:
        case GyreError():
            return failure_response(error)
        case RequestValidationError():
            return failure_response(_invalid(error))
        case HTTPException(status_code=413):
            return too_large(limits.body_bytes)
        case HTTPException():
            kind = NotFoundError if error.status_code == 404 else InputError
            refusal = kind(error.detail.lower(), "See /openapi.json.")
            return failure_response(refusal, error.status_code, dict(error.headers or {}))
    return failure_response(RunError("the service failed", "Its log says why."), 500)


def _invalid(error: RequestValidationError) -> InputError:
    """In the words that the same mistake gets in a file."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return InputError("the body is not JSON", first["ctx"]["error"], f"byte {first['loc'][-1]}")
    found = Document.read({}).explain([first])
    part, *keys = first["loc"]
    return InputError(found.problem, found.remedy, ".".join(map(str, keys[:2])) or part)
