"""The records of a site's backtests, read with the ledger's care and without their tables."""

from collections.abc import Iterable
from pathlib import Path

from gyre_kernels.forecast.evidence import Context, Evaluation
from gyre_kernels.releases.records import decode
from gyre_resources.forecast.evaluations import scores_folder
from gyre_resources.forecast.site import Site
from gyre_resources.releases.storage import read_bytes, stems

LATEST_SUFFIX = ".latest"


def read_evaluation(path: Path) -> Evaluation:
    written = read_bytes(path, "unreadable_evaluation")
    return decode(Evaluation, written, "unreadable_evaluation", str(path))


def all_evaluations(var: Path, site_name: str) -> list[Evaluation]:
    """Oldest first."""
    found = _read_all(scores_folder(var, site_name), ".json")
    return sorted(found, key=lambda e: (e.training_cutoff, e.made_at or e.training_cutoff, e.id))


def last_written(var: Path, site_name: str) -> list[Evaluation]:
    """One for each product, and by no clock."""
    return _read_all(scores_folder(var, site_name), LATEST_SUFFIX)


def promotable(site: Site, var: Path, context: Context) -> list[Evaluation]:
    """Each product's newest run in this context, after any others on the same dataset.

    A run on some variables only thus does not hide an earlier run on the rest.
    """
    runs = [*all_evaluations(var, site.name), *last_written(var, site.name)]
    runs = [e for e in runs if (e.context, e.kind, e.window) == (context, site.kind, site.window)]
    newest = newest_by_product(runs)
    older = {e.id: e for e in runs if e.dataset == newest[e.product].dataset}
    return [*(e for e in older.values() if e.id != newest[e.product].id), *newest.values()]


def newest_by_product(evaluations: Iterable[Evaluation]) -> dict[str, Evaluation]:
    """Of evaluations given oldest first."""
    return {evaluation.product: evaluation for evaluation in evaluations}


def _read_all(folder: Path, suffix: str) -> list[Evaluation]:
    return [read_evaluation(folder / f"{stem}{suffix}") for stem in stems(folder, suffix)]
