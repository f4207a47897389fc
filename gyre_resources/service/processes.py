"""The service's own processes. None outlives it, even if it is killed."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import Pipe
from threading import Event, Thread
from typing import Any

from gyre_kernels.core.errors import RunError
from gyre_resources.core.processes import describe_exit, tethered
from gyre_resources.engine.isolation import Progress

GRACE_S = 10  # for Dagster to close a run that is interrupted
GLANCE_S = 0.1
LONGEST_PAUSE_S = 300
NICENESS = 10  # forecasts are answered first

log = logging.getLogger("gyre")


class _EndedError(Exception):
    """Makes `tethered` kill whatever is left of its process group."""


@contextmanager
def _module(name: str, *arguments: str, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    command = [sys.executable, "-P", "-m", name, *arguments]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with suppress(_EndedError), tethered(command, env=environment, stdout=2, **options) as process:
        yield process
        raise _EndedError


def _interrupt(process: "subprocess.Popen[bytes]") -> None:
    process.send_signal(signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_S)


class Worker:
    """A process that takes one order after another, so that no job waits for imports."""

    def __init__(self, module: str) -> None:
        self._pipe, theirs = Pipe()
        self._stack = ExitStack()
        with theirs:
            started = _module(module, str(theirs.fileno()), pass_fds=[theirs.fileno()])
            self._process = self._stack.enter_context(started)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def perform(self, order: object, progress: Progress, must_stop: Callable[[], bool]) -> Any:
        """None if it had to be stopped, which is the end of this worker."""
        try:
            self._pipe.send(order)
            while not must_stop():
                if self._pipe.poll(GLANCE_S):
                    if not isinstance(message := self._pipe.recv(), str):
                        return message
                    progress(message)
        except (EOFError, ConnectionError):
            problem = f"its process {describe_exit(self._process.wait())}"
            raise RunError(problem, "It may have run out of memory.") from None
        _interrupt(self._process)
        self.close()
        return None

    def close(self) -> None:
        self._stack.close()
        self._pipe.close()


class Supervised:
    """A module that is kept running, with a growing pause if it keeps ending."""

    def __init__(self, module: str, *arguments: str) -> None:
        self.restarts = 0
        self.is_running = True
        self._stopping = Event()
        self._thread = Thread(target=self._keep, args=(module, *arguments), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _keep(self, module: str, *arguments: str) -> None:
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            started_s, self.is_running = time.monotonic(), True
            with _module(module, *arguments) as process:
                while process.poll() is None:
                    if self._stopping.wait(5 * GLANCE_S):
                        return _interrupt(process)
            self.is_running, self.restarts = False, self.restarts + 1
            held_up = time.monotonic() - started_s > LONGEST_PAUSE_S
            pause_s = 1 if held_up else min(2 * pause_s + 1, LONGEST_PAUSE_S)
            log.error("%s %s; again in %d s", module, describe_exit(process.returncode), pause_s)
        return None
