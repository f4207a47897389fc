"""A service from start to stop."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict

import uvicorn

from gyre.service.http import application
from gyre.service.operations import Service
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import Executor
from gyre_resources.service.deployments import addresses
from gyre_resources.service.jobs import Jobs
from gyre_resources.service.presence import present
from gyre_resources.service.processes import Supervised
from gyre_resources.service.settings import Access, Limits, listen, local_url

WORKER, DAEMON, REFRESHER = (
    f"gyre_assets.service.{name}" for name in ("worker", "automation", "refresher")
)
LAST_ANSWERS_S = 3

log = logging.getLogger("gyre")


def serve(
    project: Project, host: str, port: int, limits: Limits, *, daemon: bool, refresh_site: bool
) -> None:
    access = Access.take(os.environ)
    access.require_for(host)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    with (
        listen(host, port) as listener,
        prepared(project, listener, access, limits, daemon, refresh_site) as server,
        suppress(KeyboardInterrupt),  # Uvicorn raises its signal again, once it has stopped
    ):
        log.info("serving %s at %s", project.root, local_url(listener))
        server.run([listener])


@contextmanager
def prepared(
    project: Project,
    listener: socket.socket,
    access: Access,
    limits: Limits,
    daemon: bool,
    refresh_site: bool,
) -> Iterator[uvicorn.Server]:
    executor = Executor(project)
    executor.store.create()
    with ExitStack() as stack:
        presence = stack.enter_context(present(project.var, local_url(listener)))
        jobs = stack.enter_context(closing(Jobs(project, limits, access.allow_shell, WORKER)))
        folders = str(project.root), str(project.var)
        keeper = stack.enter_context(closing(Supervised(DAEMON, *folders))) if daemon else None
        if refresh_site:
            stack.enter_context(closing(Supervised(REFRESHER, *folders)))
        facts = {
            **presence.model_dump(exclude={"url"}),
            **executor.stamp(),
            "device": os.environ.get("GYRE_DEVICE") or "auto",
            "addresses": addresses(presence.url),
            "token_required": bool(access.token),
            "allow_shell": access.allow_shell,
            "limits": asdict(limits),
        }
        app = application(Service(project, access, jobs, keeper, facts), limits)
        jobs.resume()
        config = uvicorn.Config(
            app,
            ws="none",
            access_log=False,  # an upload's path is its secret
            log_config=None,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=LAST_ANSWERS_S,
        )
        yield uvicorn.Server(config)
