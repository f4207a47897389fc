"""The solver, as Dagster configures it."""

import dagster as dg
from pydantic import Field

from gyre_resources.core.steps import DeviceChoice


class SolverResource(dg.ConfigurableResource["SolverResource"]):
    """Where solves run. Each has a process of its own, and those on a GPU take turns."""

    device: DeviceChoice = Field(
        default="auto",
        description="`auto` takes the GPU if it matches the CPU on a small solve.",
    )
