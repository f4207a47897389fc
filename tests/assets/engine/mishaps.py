"""Runs of a project that are killed, or find the disk full, at one chosen moment after another.

A moment is one of Python's audit events: every open, rename, removal and start of a process.
Each run is a fork, so that hundreds cost little. This is a program: `mishaps FOLDER KIND COUNT`.
"""

import errno
import itertools
import json
import os
import random
import signal
import sys
from contextlib import suppress
from pathlib import Path

from tests.processes import forked
from tests.projects import attempt_all, ran


def kill(event, arguments):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(event, arguments):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def is_a_write(event, arguments):
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    return (opens_to_write and isinstance(arguments[0], str | Path)) or event in (
        "os.mkdir",
        "os.link",
        "os.rename",
    )


def is_near_a_write(event, arguments):
    in_the_store = event == "open" and "/store/" in str(arguments[0])
    return in_the_store or is_a_write(event, arguments) or event.startswith("subprocess")


def results(folder, var, x):
    attempts = attempt_all(folder, {"p": {"x": x}}, var=var)
    found = {
        name: [each.result.outcome.outputs, *map(Path.read_text, _files(each.result.folder))]
        for name, each in attempts.items()
        if each.ok
    }
    return {"results": found, "ran": sorted(ran(attempts))}


def _files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def run_until(moment, counts, mishap, folder, var):
    counter = itertools.count()

    def hook(event, arguments):
        if counts(event, arguments) and next(counter) >= moment:
            mishap(event, arguments)

    sys.addaudithook(hook)
    with suppress(OSError):
        return results(folder, var, 2) | {"moments": next(counter)}


def main(folder, kind, count):
    counts, mishap = {"kill": (is_near_a_write, kill), "full": (is_a_write, fill_disk)}[kind]

    def trial(moment):
        var = folder / "var" / str(moment)
        results(folder, var, 1)
        return {
            "hit": forked(lambda: run_until(moment, counts, mishap, folder, var)),
            "earlier": results(folder, var, 1),
            "later": results(folder, var, 2),
        }

    unharmed = trial(10**9)
    moments = range(unharmed["hit"]["moments"])
    chosen = random.Random(0).sample(moments, min(count, len(moments)))
    json.dump([unharmed, *map(trial, chosen)], sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
