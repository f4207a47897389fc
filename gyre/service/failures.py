"""Every failure as the object that a command prints with `--json`, and its HTTP status."""

from typing import Literal

from pydantic import BaseModel
from starlette.responses import Response

from gyre_kernels.core.errors import GyreError, InputError
from gyre_resources.service.refusals import BusyError, ForbiddenError, NotFoundError, Problem

STATUSES = {
    NotFoundError: 404,
    ForbiddenError: 403,
    BusyError: 429,
    InputError: 422,
    GyreError: 409,
}
FURTHER_HEADERS = {429: {"retry-after": "10"}}


class Failure(BaseModel):
    status: Literal["failed"] = "failed"
    error: Problem


def failure_response(
    error: GyreError, status: int | None = None, headers: dict[str, str] | None = None
) -> Response:
    status = status or next(code for kind, code in STATUSES.items() if isinstance(error, kind))
    body = Failure(error=Problem.of(error)).model_dump_json()
    return Response(body, status, headers or FURTHER_HEADERS.get(status), "application/json")
