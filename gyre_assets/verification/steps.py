"""One step for one study."""

from dataclasses import replace
from pathlib import Path

from gyre_assets.verification.stages import STAGES, VerifyOptions
from gyre_resources.core.steps import DeviceChoice, Step
from gyre_resources.verification.catalogue import STUDIES


def study_step(name: str, device: DeviceChoice = "auto") -> Step:
    verify, options = STAGES["verify"], VerifyOptions(studies=[name], device=device)
    step = verify.step(f"verification/{name}", "verify", lambda *_: verify.bind(options, Path()))
    return replace(step, description=STUDIES[name].title, record=f"{name}.json")
