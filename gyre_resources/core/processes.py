"""Processes that start quickly, and cannot outlive the run that started them."""

import atexit
import gc
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from signal import strsignal
from typing import Any


@contextmanager
def tethered(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a command, which is killed with all its children unless the block ends normally.

    A guard leads the process group and waits for our all-clear. If its pipe closes without one,
    as it does on Ctrl-C and even on `kill -9`, it kills the group.
    """
    guard = subprocess.Popen(
        ["/bin/sh", "-c", "read all_clear || kill -KILL 0"], stdin=subprocess.PIPE, process_group=0
    )
    process = None
    all_clear = b""
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=guard.pid, **options
        )
        yield process
        process.wait()
        all_clear = b"\n"
    finally:
        with suppress(BrokenPipeError):
            guard.communicate(all_clear)
        if process:
            process.kill()
            process.wait()


def collect_seldom() -> None:
    """For a process of Gyre's own. Imports make objects that last, and no garbage to look for."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({strsignal(-status)})"
    return f"exited with status {status}"
