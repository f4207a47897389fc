"""Election, gate and approval. Every door to a release leads through `promote`."""

import json
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gyre_kernels.forecast.catalogue import PRODUCTS
from gyre_kernels.forecast.evidence import Evaluation, fingerprint
from gyre_kernels.releases.decision import Decision, decide, require_publishable
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.documents import MIN_DAYS
from gyre_kernels.releases.records import FORMAT, Json, Standing
from gyre_kernels.releases.snapshot import Snapshot
from gyre_resources.core.files import write_json
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.evaluations import scores_folder
from gyre_resources.forecast.site import Site
from gyre_resources.releases.evaluations import last_written, newest_by_product, promotable
from gyre_resources.releases.evidence import read_backtests, read_service
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.storage import maintenance_folder
from gyre_resources.releases.times import read_again


@dataclass
class Promotion:
    """How a maintenance run went. It is filled in as the run goes, so a failure leaves a report."""

    site: str
    outcome: str = "failed"  # or approved, reapproved, unchanged, pending, would_approve
    reason: str | None = None
    release_id: str | None = None  # what is current afterwards
    approval: int | None = None
    evaluations: dict[str, Evaluation] = field(default_factory=dict)  # each product's newest
    decision: Decision = field(default_factory=lambda: Decision(Standing(), {}, {}))
    diagnostics: list[Json] = field(default_factory=list)
    failure: LedgerError | None = None

    @property
    def evaluation_failure(self) -> LedgerError | None:
        failed = [f"{p}: {e.failure}" for p, e in self.evaluations.items() if e.status == "failed"]
        problem = "a backtest failed: " + "; ".join(failed)
        remedy = "The other products were not held up. Mend the cause and backtest again."
        return LedgerError("evaluation_failed", problem, remedy) if failed else None

    @property
    def error(self) -> LedgerError | None:
        return self.evaluation_failure or self.failure

    @property
    def slices(self) -> list[Json]:
        """With `gate` as measured on the elected method, before any replacement."""
        return [
            {
                "slice": name,
                "method": choice.method,
                "reason": self.decision.reasons[name],
                "skill": choice.skill,
                "evaluation_id": choice.evaluation_id,
                "gate": asdict(self.decision.measurements[name]),
            }
            for name, choice in self.decision.standing.content.choices.items()
        ]

    def as_json(self) -> Json:
        return {
            "site": self.site,
            "outcome": self.outcome,
            "reason": self.reason,
            "release_id": self.release_id,
            "approval": self.approval,
            "error": self.error and self.error.diagnostic,
            "diagnostics": self.diagnostics + ([self.failure.diagnostic] if self.failure else []),
            "products": [self._product_row(product) for product in PRODUCTS],
            "slices": self.slices,
        }

    def _product_row(self, product: str) -> Json:
        run = self.evaluations.get(product)
        details = {
            "evaluation": run and run.failure,
            "promotion": self.failure and self.failure.diagnostic,
        }
        return {
            "product": product,
            "status": run.status if run else "unrequested",
            "evaluation_id": run and run.id,
            "failure_details_json": json.dumps(details) if any(details.values()) else None,
        }


def promote(
    site: Site,
    var: Path,
    clock: Clock,
    evaluations: Sequence[Evaluation] | None = None,
    tables: Path | None = None,
    *,
    dry_run: bool = False,
) -> Promotion:
    """On the site's newest backtests, or else on these, whose scores are in `tables`."""
    promotion, ledger, context = Promotion(site.name), Ledger(var, site.name), site.context()
    try:
        runs = promotable(site, var, context) if evaluations is None else evaluations
        runs = [run for run in runs if run.context == context]
        promotion.evaluations = newest_by_product(runs)
        with nullcontext(ledger.snapshot()) if dry_run else ledger.locked() as snapshot:
            if current := snapshot.current:
                promotion.release_id, promotion.approval = current.release.id, snapshot.sequence
            backtests = read_backtests(runs, tables or scores_folder(var, site.name))
            service = read_service(site, var, context.fingerprint, clock.now)
            promotion.diagnostics = service.diagnostics
            promotion.decision = decide(
                backtests, snapshot.standing, service.losses, context, site.pinned, clock.now
            )
            if backtests and promotion.decision.standing.content.choices:
                _enact(promotion, ledger, snapshot, clock, dry_run)
            else:
                promotion.outcome, promotion.reason = "pending", _why_pending(site, var, runs)
    except LedgerError as error:
        promotion.failure = error
    except OSError as error:
        remedy = "Free some space or mend the permissions, and promote again."
        problem = f"cannot write to the ledger: {error.strerror}"
        promotion.failure = LedgerError("publication_failed", problem, remedy, str(ledger.folder))
    if not dry_run:
        record_maintenance(promotion, var, clock)
    return promotion


def record_maintenance(promotion: Promotion, var: Path, clock: Clock) -> None:
    """The run's report. It is telemetry: written without the lock, and no reason to fail."""
    record = {
        "format": FORMAT,
        "at": clock.now.isoformat(),
        "clock_overridden": clock.overridden,
        **promotion.as_json(),
    }
    name = f"{clock.now:%Y-%m-%d-%H%M%S}-{fingerprint(record)}.json"
    with suppress(OSError):
        write_json(maintenance_folder(var, promotion.site) / name, record)


def _enact(
    promotion: Promotion, ledger: Ledger, snapshot: Snapshot, clock: Clock, dry_run: bool
) -> None:
    standing = promotion.decision.standing
    require_publishable(standing.content)
    if standing.content.decision == snapshot.standing.content.decision:
        promotion.outcome = "unchanged"
    elif dry_run:
        promotion.outcome = "would_approve"
    else:
        approval = ledger.approve(snapshot, standing, lambda: read_again(clock))
        promotion.outcome = approval.outcome
        promotion.release_id, promotion.approval = approval.release_id, approval.sequence


def _why_pending(site: Site, var: Path, runs: Sequence[Evaluation]) -> str:
    if site.kind != "live":
        return "its forecasts were backfilled (synthetic), and only live ones earn a release"
    if runs:
        return f"no completed backtest has {MIN_DAYS} days of cases yet"
    if last_written(var, site.name):
        return f"code or settings changed since its backtest: run `gyre backtest {site.name}`"
    return f"it has not been backtested: run `gyre backtest {site.name}`"
