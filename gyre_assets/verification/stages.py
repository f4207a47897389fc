"""The `verify` stage type."""

from pathlib import Path

from gyre_resources.core.steps import Binding, Check, DeviceChoice, Json, StageType
from gyre_resources.verification.catalogue import Selection


class VerifyOptions(Selection):
    device: DeviceChoice = "auto"


def _bind(options: VerifyOptions, folder: Path) -> Binding:
    return Binding(Selection(studies=options.studies), device=options.device)


def _outline(options: VerifyOptions, folder: Path) -> Json:
    studies = dict.fromkeys(options.studies)
    return {"passed": None, "studies": studies, "checks": None, "charts": None}


STAGES = {
    "verify": StageType(
        VerifyOptions,
        _bind,
        "Compares the solver with exact solutions and published values.",
        "gyre_resources.verification.runs:run_studies",
        ("verification",),
        checks=(Check("verified", "Every check of every study passed.", blocking=True),),
        plot="gyre_docs.charts.verification:verification_chart",
        isolated=True,
        wants_gpu=True,
        record="verification.json",
        outline=_outline,
    ),
}
