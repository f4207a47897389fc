"""The smoke test: what a user would try first, over HTTP, on a service that is running."""

import asyncio
import time
from collections.abc import Callable
from math import isclose
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from gyre.service.guard import API, MCP
from gyre.service.operations import OPERATIONS
from gyre_kernels.core.errors import RunError
from gyre_resources.core.steps import Json
from gyre_resources.service.presence import Presence

PATIENCE_S = 300
# Between plates a unit apart, the pressure falls by 8 ν U a unit length.
CHANNEL = {
    "mesh": {"rectangle": {"x": [0, 1], "y": [0, 1], "cells": 2}},
    "degree": 3,
    "parameters": {"nu": 0.1, "U": 2},
    "physics": {"viscosity": "nu"},
    "boundaries": {
        "left": {"velocity": ["4*U*y*(1 - y)", 0]},
        "top": "no_slip",
        "bottom": "no_slip",
        "right": "outflow",
    },
    "outputs": {"drop": {"mean": "p", "over": "left"}},
}
DROP, DROP_BY_NU = 1.6, 16


def smoke_test(service: Presence, token: str, site: Path, progress: Callable[[str], None]) -> Json:
    """Each check says what it saw. None follows unless the right process answers."""
    checks: Json = {}
    headers = {"authorization": f"Bearer {token}"} if token else {}
    options: Json = {"headers": headers, "timeout": PATIENCE_S, "trust_env": False}
    with httpx2.Client(base_url=service.url, **options) as client:
        probe = _Probe(client, options, service, site)
        for check in probe.checks:
            try:
                passed, detail = True, check()
            except Exception as error:  # whatever a wrong answer leads to
                passed, detail = False, f"{type(error).__name__}: {error}"
            checks[check.__name__] = {"passed": passed, "detail": detail}
            progress(f"  {check.__name__}: {'ok' if passed else 'FAILED'}, {detail}")
            if check == probe.info and not passed:
                break
    return {"passed": all(check["passed"] for check in checks.values()), "checks": checks}


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise RunError(problem)


class _Probe:
    def __init__(self, client: httpx2.Client, options: Json, service: Presence, site: Path) -> None:
        self._client, self._options, self._service, self._site = client, options, service, site
        self.checks = (
            *(self.info, self.pages, self.presets, self.errors, self.pipelines),
            *(self.tools, self.solve, self.metrics, self.health),
        )

    def info(self) -> str:
        info = self._get("/info")
        answered = (info.get("instance"), info.get("pid"))
        _require(answered == (self._service.instance, self._service.pid), "another process answers")
        return f"process {info['pid']}, at revision {info['revision']}"

    def health(self) -> str:
        _require(self._get("/health")["status"] == "ok", "the daemon is down")
        return "the service says so"

    def pages(self) -> str:
        pages = sorted({self._site / "index.html", *self._site.rglob("*.html")})
        for path in (self._site / "site-manifest.json", *pages):
            name = path.relative_to(self._site).as_posix()
            served = self._client.get(f"/{quote(name)}").raise_for_status().content
            _require(served == path.read_bytes(), f"{name} is not the one that was built")
        return f"{len(pages)} served as built"

    def presets(self) -> str:
        names = self._get("/presets")["presets"]
        _require(names and all(self._get(f"/presets/{n}")["case"] for n in names), "none is listed")
        return f"{len(names)} listed"

    def errors(self) -> str:
        answer = self._client.post(f"{API}/jobs/solve", json={"case": CHANNEL, "degre": 4})
        is_explained = answer.status_code == 422 and "degree" in answer.json()["error"]["remedy"]
        _require(is_explained, f"a mistyped option got {answer.status_code}")
        return "a mistyped option is explained"

    def pipelines(self) -> str:
        found = self._get("/pipelines")["pipelines"]
        broken = [name for name, pipeline in found.items() if "error" in pipeline]
        return f"{len(found)} listed" + (f"; broken: {', '.join(broken)}" if broken else "")

    def tools(self) -> str:
        async def listed() -> set[str]:
            async with (
                httpx2.AsyncClient(**self._options) as http,
                Client(streamable_http_client(self._service.url + MCP, http_client=http)) as mcp,
            ):
                return {tool.name for tool in (await mcp.list_tools()).tools}

        names = asyncio.run(listed())
        _require(names == {each.name for each in OPERATIONS}, f"the tools are {sorted(names)}")
        return f"{len(names)} listed"

    def solve(self) -> str:
        request = {"case": CHANNEL, "gradients": True, "force": True}
        job = self._client.post(f"{API}/jobs/solve", json=request).raise_for_status().json()
        deadline_s = time.monotonic() + PATIENCE_S
        while not job["finished_at"] and time.monotonic() < deadline_s:
            job = self._get(f"/jobs/{job['id']}?wait_s=10")
        _require(job["status"] == "succeeded", f"the job is {job['status']}: {job['error']}")
        result = self._get(f"/jobs/{job['id']}/result")
        drop, slope = result["outputs"]["drop"], result["gradients"]["drop"]["nu"]
        _require(not result["provenance"]["cache_hit"], "the result came from the cache")
        is_exact = isclose(drop, DROP, rel_tol=1e-6) and isclose(slope, DROP_BY_NU, rel_tol=1e-6)
        _require(is_exact, f"it gave {drop} and {slope}, not {DROP} and {DROP_BY_NU}")
        return f"channel flow and its gradient are exact, on the {result['provenance']['device']}"

    def metrics(self) -> str:
        text = self._client.get("/metrics").raise_for_status().text
        _require('gyre_requests_total{operation="info"' in text, "no request was counted")
        return "requests are counted"

    def _get(self, path: str) -> Any:
        return self._client.get(API + path).raise_for_status().json()
