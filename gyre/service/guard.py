"""Who gets in. Every request passes here first, to the API, the tools and the pages alike.

Without a token, being on this machine is the credential, and a browser lends that to any page it
shows. So the Host must be a loopback name, which defeats DNS rebinding; the browser must not say
that another site is asking; and a body must be JSON, which no form can send.
"""

from base64 import b64decode
from contextlib import suppress
from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gyre.service.failures import failure_response
from gyre_kernels.core.errors import InputError
from gyre_resources.service.refusals import ForbiddenError
from gyre_resources.service.settings import TOKEN, is_loopback

API, MCP = "/api/v1", "/mcp"
HEALTH, UPLOADS = f"{API}/health", f"{API}/upload/"
PROTECTIVE = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"SAMEORIGIN")]


def is_page(path: str) -> bool:
    return not f"{path}/".startswith(("/api/", f"{MCP}/"))


class Guard:
    def __init__(self, app: ASGIApp, token: str, body_bytes: int) -> None:
        self._app, self._token, self._body_bytes = app, token.encode(), body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *PROTECTIVE]
            await send(message)

        refusal = scope["type"] == "http" and self._refusal(scope, Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send_protected)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        path = scope["path"]
        if int(headers.get("content-length", 0)) > self._body_bytes:
            return too_large(self._body_bytes)
        if path.startswith(UPLOADS):  # it has a secret of its own, and a console sets no headers
            return None
        if not (self._token or is_loopback(_host_name(headers.get("host", "")))):
            remedy = f"Ask for 127.0.0.1 or localhost, or set {TOKEN}."
            return failure_response(
                ForbiddenError("the Host header is not a loopback name", remedy)
            )
        if _comes_from_elsewhere(scope, headers):
            problem = "a page from another site may not use this service"
            return failure_response(ForbiddenError(problem, "Call it from a program."))
        if self._token and path != HEALTH and not self._has_token(headers, is_page(path)):
            remedy = "Send `Authorization: Bearer TOKEN`. In a browser, it is the password."
            challenge = {"www-authenticate": 'Basic realm="Gyre"' if is_page(path) else "Bearer"}
            error = ForbiddenError("the token is missing or wrong", remedy)
            return failure_response(error, 401, challenge)
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and media_type != "application/json":
            remedy = "Send `Content-Type: application/json`."
            return failure_response(InputError("the body is not declared as JSON", remedy), 415)
        return None

    def _has_token(self, headers: Headers, for_page: bool) -> bool:
        scheme, _, written = headers.get("authorization", "").partition(" ")
        given = written.strip().encode() if scheme.lower() == "bearer" else b""
        # A browser repeats a password for whichever site asks, so one opens only the pages.
        if scheme.lower() == "basic" and for_page:
            with suppress(ValueError):
                given = b64decode(written).partition(b":")[2]
        return compare_digest(given, self._token)


def too_large(limit_bytes: int) -> Response:
    remedy = "Put meshes and long lists in the project, and name their files."
    return failure_response(InputError(f"the request is over {limit_bytes:,} bytes", remedy), 413)


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _comes_from_elsewhere(scope: Scope, headers: Headers) -> bool:
    if "origin" in headers:
        own = (f"{scheme}://{headers.get('host')}".lower() for scheme in ("http", "https"))
        if headers["origin"].lower() not in own:
            return True
    follows_link = headers.get("sec-fetch-dest") == "document" and is_page(scope["path"])
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link
