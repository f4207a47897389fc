"""The choice of device, and turns on the GPU."""

import os
import platform
import tempfile
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import cast, get_args

from gyre_kernels.core.errors import GyreError, InputError
from gyre_resources.core.code import code_version
from gyre_resources.core.files import digest_json, write_json
from gyre_resources.core.names import suggest
from gyre_resources.core.steps import Device, DeviceChoice
from gyre_resources.engine.isolation import Progress, call_isolated
from gyre_resources.engine.locks import locked
from gyre_resources.engine.store import Store, read_json


class Solver:
    """`device` decides for the steps that ask for `auto`; GYRE_DEVICE decides if it does too."""

    def __init__(self, store: Store, progress: Progress, device: str = "auto") -> None:
        device = (os.environ.get("GYRE_DEVICE") or "auto") if device == "auto" else device
        if device not in get_args(DeviceChoice):
            raise InputError(f"unknown device '{device}'", suggest(device, get_args(DeviceChoice)))
        self._store, self._progress = store, progress
        self._default = cast(DeviceChoice, device)
        self._obstacles: dict[bool, str] = {}

    def choose(self, asked: DeviceChoice | None) -> Device:
        choice = self._default if asked == "auto" else asked
        if choice in (None, "cpu"):
            return "cpu"
        insist = choice == "gpu"
        if insist not in self._obstacles:
            self._obstacles[insist] = self._gpu_obstacle(insist)
        obstacle = self._obstacles[insist]
        if obstacle and insist:
            raise InputError(
                f"the GPU cannot be used: {obstacle}",
                "Use the device `auto` or `cpu`, or install the extra `cuda12` or `cuda13`.",
            )
        return "cpu" if obstacle else "gpu"

    def turn_on(self, device: Device) -> AbstractContextManager[None]:
        """One job at a time on a GPU, across all of a user's projects."""
        if device == "cpu":
            return nullcontext()
        name = f"gyre-gpu-{os.getuid()}-{digest_json(_visible_gpus())[:8]}.lock"
        lock = Path(tempfile.gettempdir(), name)
        return locked(lock, lambda: self._progress("waiting for the GPU"))

    def _gpu_obstacle(self, insist: bool) -> str:
        """Empty if there is none. The answer is kept until the code or the hardware changes."""
        if find_spec("cupy") is None:
            return "CuPy is not installed"
        setting = [code_version(["flow"]), platform.node(), _visible_gpus()]
        memo = self._store.root / "devices" / f"{digest_json(setting)}.json"
        obstacle: str | None = read_json(memo).get("obstacle")
        if obstacle is None or (obstacle and insist):
            # A broken driver can take down the process that loads it.
            try:
                with self.turn_on("gpu"):
                    obstacle = str(call_isolated(f"{__name__}:probe_gpu", (), self._progress))
            except GyreError as error:
                obstacle = error.problem
            self._store.create()
            write_json(memo, {"obstacle": obstacle})
        return obstacle


def probe_gpu(progress: Progress) -> str:
    from gyre_kernels.fem.arrays import namespace
    from gyre_kernels.flow.parity import matches_cpu

    progress("comparing the GPU with the CPU on a small solve")
    return "" if matches_cpu(namespace("gpu")) else "it disagrees with the CPU on a small solve"


def _visible_gpus() -> list[str | None]:
    return [os.environ.get("CUDA_VISIBLE_DEVICES"), *sorted(map(str, Path("/dev").glob("nvidia?")))]
