"""A site's steps, from its score tables to its forecast."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from gyre_assets.forecast.steps import SiteInputs
from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Check, Clock, Json, Result, Step
from gyre_resources.forecast.site import Site, load_site
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive

SUBJECTS = ("releases",)

LIVE_GATE = Check("live_gate", "With failing methods replaced, it may be published.", True)
PROMISES_KEPT = Check("promises_kept", "No method in service has failed the gate.", False)
BACKTESTS_RAN = Check("backtests_ran", "No product's backtest failed.", True)
EVIDENCE_VERIFIED = Check("evidence_verified", "All that protects evidence is readable.", False)


def release_steps(path: Path, project: Project) -> list[Step]:
    name, var = path.stem, project.var

    def step(
        part: str,
        description: str,
        state: Callable[[Site, datetime], Json],
        upstream: tuple[str, ...],
        checks: tuple[Check, ...] = (),
        after: tuple[str, ...] = (),
    ) -> Step:
        def bind(_: Mapping[str, Result], clock: Clock) -> Binding:
            site = load_site(path)
            ledger = {"ledger": _verified(lambda: _current(Ledger(var, name)))}
            return Binding(SiteInputs.of(site), site.files(), ledger | state(site, clock.now))

        return Step(
            name=f"sites/{name}/{part}",
            kind=part,
            description=description,
            function=f"gyre_assets.releases.jobs:{part}",
            subjects=SUBJECTS,
            bind=bind,
            upstream={role: f"sites/{name}/{role}" for role in upstream},
            after=tuple(f"sites/{name}/{role}" for role in after),
            checks=checks,
            plot=f"gyre_docs.charts.releases:{part}",
        )

    def trial(site: Site, now: datetime) -> Json:
        """With each hour, more of what was served meets its truth."""
        served = _verified(lambda: list(map(str, ServedArchive(var, name).on_trial(now))))
        return {"served": fingerprint(served), "hour": _hour(now)} if served else {}

    def issue(site: Site, now: datetime) -> Json:
        return {"hour": _hour(now), **site.model_dump(mode="json", include={"events", "units"})}

    return [
        step(
            "election",
            "The method that has earned each slice, and how those in service are doing.",
            trial,
            upstream=("scores", "truth"),
            checks=(LIVE_GATE, PROMISES_KEPT),
        ),
        step(
            "release",
            "The approved methods. It elects and gates once more, under the ledger's lock.",
            trial,
            upstream=("election", "scores", "truth"),
            checks=(BACKTESTS_RAN,),
        ),
        # Serving needs no backtest, so that the hourly forecast neither starts nor awaits one.
        step(
            "forecast",
            "The forecast, from the approved release.",
            issue,
            upstream=("forecasts", "truth"),
            after=("release",),
        ),
        step(
            "pruning",
            "The score tables that nothing recent refers to are deleted.",
            lambda site, now: {"day": now.date().isoformat()},
            upstream=("release",),
            checks=(EVIDENCE_VERIFIED,),
        ),
    ]


def _hour(now: datetime) -> str:
    return f"{now:%Y-%m-%dT%H}"


def _current(ledger: Ledger) -> Json:
    snapshot = ledger.snapshot()
    return {
        "sequence": snapshot.sequence,
        "release": snapshot.current and snapshot.current.release.id,
    }


def _verified(read: Callable[[], object]) -> object:
    """Damage is a state like any other. It is for the step to report, and not for the plan."""
    try:
        return read()
    except LedgerError as error:
        return error.diagnostic
