"""Calls to a function by name, here or in a process of its own. Also that process's entry point."""

import errno
import os
import sys
import traceback
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from gyre_kernels.core.errors import GyreError, RunError
from gyre_resources.core.processes import collect_seldom, describe_exit, tethered

Progress = Callable[[str], None]


def call_here(function: str, arguments: tuple[Any, ...], progress: Progress) -> Any:
    """Call ``function(*arguments, progress)``. It fails with a GyreError, or a full disk."""
    try:
        return resolve_name(function)(*arguments, progress)
    except GyreError:
        raise
    except MemoryError:
        raise RunError("ran out of memory", "Make the job smaller.") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        problem = f"crashed with {type(error).__name__}: {error}"
        raise RunError(problem, traceback.format_exc().rstrip()) from error


def call_isolated(function: str, arguments: tuple[Any, ...], progress: Progress) -> Any:
    """As `call_here`, but a crash, a leak or a kill takes only the new process."""
    from multiprocessing import Pipe

    ours, theirs = Pipe()
    # The same path, so that it imports the very source that was digested for the key.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
    stderr = 2  # what a library prints must not end up in the JSON on stdout
    with ours, tethered(command, env=environment, pass_fds=[theirs.fileno()], stdout=stderr) as job:
        theirs.close()
        try:
            ours.send((function, arguments))
            while (message := ours.recv())[0] == "progress":
                progress(message[1])
        except (EOFError, ConnectionError):
            problem = f"its process {describe_exit(job.wait())}"
            raise RunError(
                problem, "If nobody stopped it, it may have run out of memory."
            ) from None
    kind, value = message
    if kind == "error":
        raise value
    return value


def _serve(descriptor: int) -> None:
    from multiprocessing.connection import Connection

    parent: Connection[Any, Any] = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    function, arguments = parent.recv()
    try:
        value = call_here(function, arguments, lambda text: parent.send(("progress", text)))
    except (GyreError, OSError) as error:
        parent.send(("error", error))
    else:
        parent.send(("value", value))


if __name__ == "__main__":
    collect_seldom()
    _serve(int(sys.argv[1]))
