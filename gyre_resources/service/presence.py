"""Which service, if any, runs on a `var/`. Its lock vouches for its process id."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from gyre_kernels.core.errors import InputError
from gyre_resources.core.files import write_atomic
from gyre_resources.engine.locks import locked


class Presence(BaseModel):
    format_version: int = 1
    instance: str  # new at each start
    pid: int
    url: str


@contextmanager
def present(var: Path, url: str) -> Iterator[Presence]:
    folder, presence = (
        var / "service",
        Presence(instance=os.urandom(8).hex(), pid=os.getpid(), url=url),
    )
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / "only.lock", wait=False))
        except BlockingIOError:
            remedy = "Stop it, or give this one its own GYRE_VAR."
            raise InputError("a service is running here already", remedy, str(var)) from None
        write_atomic(folder / "process.json", presence.model_dump_json())
        # A second lock, so that looking at it can never make a start fail.
        stack.enter_context(locked(folder / "alive.lock"))
        yield presence


def running_service(var: Path) -> Presence | None:
    folder = var / "service"
    with suppress(FileNotFoundError, ValidationError):
        if folder.is_dir():
            with suppress(BlockingIOError), locked(folder / "alive.lock", shared=True, wait=False):
                return None
        return Presence.model_validate_json((folder / "process.json").read_bytes())
    return None
