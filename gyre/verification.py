"""The verification suite from Python."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gyre_assets.verification.stages import VerifyOptions
from gyre_assets.verification.steps import study_step
from gyre_resources.core.documents import Document
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json, Outcome
from gyre_resources.engine.executor import Executor, silent
from gyre_resources.engine.isolation import Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gyre_docs.charts.style import Theme


@dataclass(frozen=True, repr=False)
class Verification:
    passed: bool
    studies: dict[str, Json]  # name -> title, passed, record (a path), provenance
    checks: list[Json]  # study, name, value, expected, passed
    charts: list[Json]

    def plot(
        self, path: str | os.PathLike[str] | None = None, theme: "Theme" = "light"
    ) -> "Figure":
        from gyre_docs.charts.style import drawn
        from gyre_docs.charts.verification import verification_chart

        return drawn(lambda: verification_chart(Outcome(vars(self)), Path()), theme, path)

    def __repr__(self) -> str:
        return f"Verification(passed={self.passed}, studies={[*self.studies]})"


def verify(
    studies: str | Iterable[str] = "all",
    *,
    device: str = "auto",
    force: bool = False,
    project: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
) -> Verification:
    """Run the named studies, or the tier "short" or "all". Each is cached by itself."""
    given = {"studies": studies if isinstance(studies, str) else [*studies], "device": device}
    options = Document.read(given).parse(VerifyOptions)
    found, checks, charts = {}, [], []
    with Executor(Project.locate(project), progress=progress, isolate=False).session() as executor:
        for name in options.studies:
            attempt = executor.attempt(step := study_step(name, options.device), force=force)
            if not (attempt.result and attempt.slot and step.record):
                assert attempt.error
                raise attempt.error
            outputs = attempt.result.outcome.outputs
            record = executor.store.record_path(attempt.slot).with_name(step.record)
            stamps = {"record": str(record), "provenance": attempt.result.provenance}
            found[name] = outputs["studies"][name] | stamps
            checks += outputs["checks"]
            charts += outputs["charts"]
    return Verification(all(study["passed"] for study in found.values()), found, checks, charts)
