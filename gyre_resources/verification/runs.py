"""The work of a verification step."""

from dataclasses import asdict
from pkgutil import resolve_name

from gyre_kernels.core.errors import GyreError
from gyre_kernels.fem.arrays import Namespace, namespace, solver_settings
from gyre_kernels.verification.findings import Finding, Findings
from gyre_resources.core.steps import Job, Outcome, Verdict
from gyre_resources.verification.catalogue import STUDIES, Selection


def run_studies(selection: Selection, job: Job) -> Outcome:
    studies, checks, charts = {}, [], []
    for name in selection.studies:
        job.progress(f"verifying {name}")
        found = run_study(name, namespace(job.device))
        passed = bool(found.checks) and all(check.passed for check in found.checks)
        studies[name] = {"title": STUDIES[name].title, "passed": passed}
        checks += [{"study": name, **asdict(check)} for check in found.checks]
        charts += [{"study": name, **asdict(chart)} for chart in found.charts]
    failures = [
        f"{check['study']}: {check['name']} is {check['value']:.10g}, not {check['expected']}"
        for check in checks
        if not check["passed"]
    ]
    passed = all(study["passed"] for study in studies.values())
    verdict = Verdict(passed, "; ".join(failures[:3]) or f"{len(checks)} checks passed")
    outputs = {"passed": passed, "studies": studies, "checks": checks, "charts": charts}
    return Outcome(outputs, checks={"verified": verdict})


def run_study(name: str, xp: Namespace) -> Findings:
    """A solve that fails is a finding too."""
    try:
        with solver_settings():
            found: Findings = resolve_name(STUDIES[name].function)(xp)
    except GyreError as error:
        return Findings([Finding("the number of failed solves", 1, f"0: {error.problem}", False)])
    return found
