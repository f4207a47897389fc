"""Runs one product's backtest and files it as an evaluation."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import GyreError
from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.evidence import Evaluation, fingerprint, training_cutoff
from gyre_kernels.forecast.forecaster import Plan
from gyre_kernels.forecast.scores import SCORE_SCHEMA
from gyre_resources.core.files import atomic_path
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.evaluations import record_evaluation, scores_path
from gyre_resources.forecast.fitted import fit
from gyre_resources.forecast.site import Site


def evaluate(
    site: Site,
    archive: Archive,
    plan: Plan,
    clock: Clock,
    var: Path,
    progress: Callable[[str], None],
    for_promotion: bool = True,
) -> Evaluation:
    """A failure is a status, so that one product's cannot take the others down."""
    cutoff = training_cutoff(clock.now)
    archive = archive.until(cutoff)
    scores, failure = SCORE_SCHEMA.to_frame(), None
    try:
        forecaster, tally = fit(site, archive, plan, cutoff, var, progress)
        scores = forecaster.table(tally, abstainers=False)
    except GyreError as error:
        failure = str(error)
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
    evaluation = _describe(site, plan, archive.fingerprint(cutoff), cutoff, scores, failure)
    evaluation = evaluation.model_copy(
        update={"made_at": clock.now, "clock_overridden": clock.overridden}
    )
    if not (path := scores_path(var, site.name, evaluation)).exists():
        named = scores.lazy().select(pl.lit(evaluation.id).alias("evaluation_id"), pl.all())
        with atomic_path(path) as draft:
            named.sink_parquet(draft, compression="lz4", row_group_size=100_000)
    record_evaluation(var, site.name, evaluation, is_latest=for_promotion)
    return evaluation


def _describe(
    site: Site,
    plan: Plan,
    dataset: str,
    cutoff: datetime,
    scores: pl.DataFrame,
    failure: str | None,
) -> Evaluation:
    unnamed = Evaluation(
        id="",
        product=plan.product,
        status="failed" if failure else "pending" if scores.is_empty() else "completed",
        context=site.context(),
        dataset=dataset,
        kind=site.kind,
        window=site.window,
        methods=tuple(sorted(scores["method"].unique())),
        variables=tuple(sorted(scores["variable"].unique())),
        training_cutoff=cutoff,
        failure=failure,
    )
    return unnamed.model_copy(update={"id": fingerprint(unnamed.model_dump(mode="json"))})
