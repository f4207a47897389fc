"""What the steps from scores to forecast do."""

import json

from gyre_assets.forecast.steps import SiteInputs
from gyre_assets.releases.steps import BACKTESTS_RAN, EVIDENCE_VERIFIED, LIVE_GATE, PROMISES_KEPT
from gyre_kernels.forecast.evidence import Evaluation
from gyre_resources.core.steps import Job, Json, Outcome, Verdict
from gyre_resources.releases.promotion import Promotion, promote, record_maintenance
from gyre_resources.releases.pruning import prune
from gyre_resources.releases.serving import serve
from gyre_resources.releases.times import read_again

_HEADLINES = ("status", "reason", "issued_at", "release_ids", "dataset", "generated")


def election(inputs: SiteInputs, job: Job) -> Outcome:
    trial = _promote(inputs, job, dry_run=True)
    if trial.failure:  # the release will not run, and so cannot report it
        record_maintenance(trial, job.var, job.clock)
    gated = [
        {"slice": row["slice"], **row["gate"], "serves": row["method"]} for row in trial.slices
    ]
    failing = [row for row in gated if row["verdict"] == "fail"]
    passing = sum(row["verdict"] == "pass" for row in gated)
    tally = f"Of {len(gated)} slices, {passing} pass and {len(failing)} fail on what they served."
    unread = f" {len(trial.diagnostics)} documents cannot be read." if trial.diagnostics else ""
    return Outcome(
        _choices(trial, "reason") | {"generated": inputs.site.generated},
        checks={
            LIVE_GATE.name: Verdict(
                not trial.failure, str(trial.failure or trial.reason or tally), {"slices": gated}
            ),
            PROMISES_KEPT.name: Verdict(
                not (failing or unread),
                tally + unread,
                {"failing": failing, "diagnostics": trial.diagnostics},
            ),
        },
    )


def release(inputs: SiteInputs, job: Job) -> Outcome:
    done = _promote(inputs, job, dry_run=False)
    if done.failure:
        raise done.evaluation_failure or done.failure
    summary = str(done.evaluation_failure or f"The promotion's outcome is '{done.outcome}'.")
    named = {"release_id": done.release_id, "approval": done.approval}
    return Outcome(
        named | _choices(done) | {"generated": inputs.site.generated},
        stamps={"outcome": done.outcome},
        checks={
            BACKTESTS_RAN.name: Verdict(
                not done.evaluation_failure, summary, {"products": done.as_json()["products"]}
            )
        },
    )


def forecast(inputs: SiteInputs, job: Job) -> Outcome:
    document = serve(inputs.site, job.var, read_again(job.clock))
    (job.folder / "forecast.json").write_text(json.dumps(document))
    next_hour = document["hourly"][0]["values"] if document["hourly"] else {}
    headlines = {name: document[name] for name in _HEADLINES}
    return Outcome(headlines | {"next_hour": next_hour, "units": inputs.site.units})


def pruning(inputs: SiteInputs, job: Job) -> Outcome:
    done = prune(job.var, inputs.name, job.clock.now)
    found = done["diagnostics"]
    summary = (
        f"Nothing was deleted: {found[0]['place']}: {found[0]['problem']}" if found else "Sound."
    )
    return Outcome(
        {"status": done["status"], "deleted": len(done["deleted"]), "kept": len(done["kept"])},
        checks={EVIDENCE_VERIFIED.name: Verdict(not found, summary, {"diagnostics": found})},
    )


def _promote(inputs: SiteInputs, job: Job, dry_run: bool) -> Promotion:
    scores = job.upstream["scores"]
    runs = [Evaluation.model_validate(run) for run in scores.outcome.outputs["evaluations"]]
    return promote(inputs.site, job.var, job.clock, runs, scores.folder, dry_run=dry_run)


def _choices(promotion: Promotion, *more: str) -> Json:
    """Without the gate's measurements, which are no part of a data version."""
    columns = ("slice", "method", *more, "skill", "evaluation_id")
    rows = [{column: row[column] for column in columns} for row in promotion.slices]
    return {"pending": promotion.reason, "slices_decided": len(rows), "slices": rows}
