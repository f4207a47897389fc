"""Live skill: each choice in service, beside what its backtest promised."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from gyre_kernels.releases.decision import watch
from gyre_kernels.releases.records import Json
from gyre_resources.forecast.evaluations import scores_folder
from gyre_resources.forecast.site import Site
from gyre_resources.releases.evaluations import promotable
from gyre_resources.releases.evidence import read_backtests, read_service
from gyre_resources.releases.history import describe
from gyre_resources.releases.ledger import Ledger


def live_skill(site: Site, var: Path, now: datetime) -> Json:
    """Errors are pooled over `pooled_releases`, which may all be older than the current one."""
    snapshot, context = Ledger(var, site.name).snapshot(), site.context()
    standing, service = snapshot.standing, read_service(site, var, context.fingerprint, now)
    compatible = context.fingerprint in standing.content.contexts
    runs = promotable(site, var, context) if service.losses else []
    backtests = read_backtests(runs, scores_folder(var, site.name))
    measurements = watch(backtests, standing, service.losses) if compatible else {}
    choices = standing.content.choices
    return {
        "site": site.name,
        "at": now.isoformat(),
        "release": snapshot.current and describe(snapshot.current),
        "compatible": compatible,
        "pooled_releases": sorted(service.release_ids),
        "diagnostics": service.diagnostics,
        "slices": [
            {"slice": name, **asdict(measured)}
            | {"evaluation_id": choices[name].evaluation_id, "dataset": choices[name].dataset}
            for name, measured in measurements.items()
        ],
    }
