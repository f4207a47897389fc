"""Steps that do next to nothing, to test what surrounds them."""

import os
import signal
import time
from pathlib import Path

from pydantic import BaseModel

from gyre_resources.core.steps import Binding, Outcome, Step


class Inputs(BaseModel):
    factor: int = 1


def toy(function, factor=1, files=None, state=lambda clock: {}, device=None, **options):
    def bind(upstream, clock):
        return Binding(Inputs(factor=factor), files or {}, state(clock), device)

    name = options.pop("name", f"toys/{function}")
    return Step(name, "toy", "", f"{__name__}:{function}", (), bind, **options)


def scale(inputs, job):
    value = inputs.factor * sum(int(path.read_text()) for path in job.files.values())
    (job.folder / "value.txt").write_text(str(value))
    return Outcome({"value": value}, stamps={"pid": os.getpid(), "at_ns": time.time_ns()})


def meddle(inputs, job):
    """Edit a file and put it back, as an editor might while a step runs."""
    text = job.files["number"].read_text()
    job.files["number"].write_text("99")
    outcome = scale(inputs, job)
    job.files["number"].write_text(text)
    return outcome


def flaky(inputs, job):
    if (job.var / "fault").exists():
        raise ZeroDivisionError("on purpose")
    return Outcome({})


def die(inputs, job):
    os.kill(os.getpid(), signal.SIGKILL)


def linger(inputs, job):
    job.progress(str(os.getpid()))
    while Path(job.var).exists():
        time.sleep(0.05)
