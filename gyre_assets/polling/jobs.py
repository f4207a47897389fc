"""What the polling step does."""

from dataclasses import asdict

from gyre_assets.polling.steps import ALL_ANSWERED, PollInputs
from gyre_resources.core.steps import Job, Outcome, Verdict
from gyre_resources.polling import poll as polling


def poll(inputs: PollInputs, job: Job) -> Outcome:
    reports = polling.poll(inputs.site, job.clock, job.var, job.progress)
    problems = [f"{label}: {each.problem}" for label, each in reports.items() if each.problem]
    return Outcome(
        {"requests": {label: asdict(report) for label, report in reports.items()}},
        checks={ALL_ANSWERED.name: Verdict(not problems, "; ".join(problems) or "passed")},
    )
