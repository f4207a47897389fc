"""Bringing a deployment up, proving it, and saying how it stands."""

import os
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from gyre_kernels.core.errors import RunError
from gyre_resources.core.files import write_json
from gyre_resources.core.steps import Json
from gyre_resources.engine.executor import Executor
from gyre_resources.engine.store import read_json
from gyre_resources.service.deployments import Deployment, addresses
from gyre_resources.service.settings import Access, listen

Progress = Callable[[str], None]


def bring_up(deployment: Deployment, host: str, port: int, progress: Progress) -> Json:
    """One that runs already is replaced, once its new site is built."""
    Access.take(dict(os.environ)).require_for(host)
    with deployment.changing():
        earlier = deployment.running()
        if not (earlier and urlsplit(earlier.url).port == port):
            listen(host, port).close()
        progress("building the site")
        deployment.build_site()
        deployment.stop()
        progress("starting the service")
        deployment.start(host, port)
        try:
            return prove(deployment, progress)
        except BaseException:
            deployment.stop()
            raise


def prove(deployment: Deployment, progress: Progress, patience_s: float = 0) -> Json:
    """Run the smoke test, and write `deployment.json` however it goes."""
    from gyre.service.smoke import smoke_test

    start_s = time.monotonic()
    while not (service := deployment.running()):
        if time.monotonic() > start_s + patience_s:
            raise RunError(f"'{deployment.name}' is not running", "Start it with `gyre deploy up`.")
        time.sleep(0.1)
    token = Access.take(dict(os.environ)).token
    outcome = smoke_test(service, token, deployment.var / "site", progress)
    record = {
        **service.model_dump(),
        "name": deployment.name,
        **Executor(deployment.project).stamp(),
        "device": os.environ.get("GYRE_DEVICE") or "auto",
        "duration_s": time.monotonic() - start_s,
        "addresses": addresses(service.url),
        "smoke_test": outcome,
    }
    write_json(deployment.record, record)
    if failed := [name for name, check in outcome["checks"].items() if not check["passed"]]:
        problem = f"the smoke test failed: {', '.join(failed)}"
        raise RunError(problem, f"See {deployment.record} and {deployment.log}.")
    return standing(deployment)


def standing(deployment: Deployment) -> Json:
    record, service = read_json(deployment.record), deployment.running()
    if service and service.instance != record.get("instance"):
        record = service.model_dump() | {"addresses": addresses(service.url), "smoke_test": None}
    return record | {
        "name": deployment.name,
        "status": _health(service.url) if service else "stopped",
        "var": str(deployment.var),
        "log": str(deployment.log),
    }


def _health(url: str) -> str:
    import httpx2

    try:
        answer = httpx2.get(f"{addresses(url)['api']}/health", timeout=30, trust_env=False)
        return "running" if answer.json()["status"] == "ok" else "degraded"
    except (httpx2.HTTPError, ValueError, KeyError):
        return "unresponsive"
