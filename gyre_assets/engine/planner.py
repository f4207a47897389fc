"""What a run would do, and why, found without running anything or importing Dagster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from gyre_assets.engine.graph import Graph
from gyre_kernels.core.errors import GyreError
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Clock, Step
from gyre_resources.engine.executor import Attempt, Executor, skipped
from gyre_resources.engine.explain import why_it_runs


@dataclass(frozen=True)
class Prospect:
    """`status` is an attempt's where that is known already, or else "stale" or "waiting"."""

    status: str
    reasons: Sequence[str]
    key: str | None = None
    attempt: Attempt | None = None


def plan(
    graph: Graph, executor: Executor, *, force: bool = False, remember: bool = False
) -> dict[str, Prospect]:
    """A step after a stale one is "waiting": it runs only if that one's result turns out new.

    Without `remember`, which counts each stored result as reused, nothing is written.
    """
    known = dict(executor.attempts)
    prospects = {}
    for name, step in graph.steps.items():
        attempt = known.get(name) or skipped(step, known)
        unsettled = [p for p in step.parents if p in graph.steps and p not in known]
        if attempt:
            prospect = _settled(attempt)
        elif unsettled and force:
            prospect = Prospect("stale", ["forced"])
        elif unsettled:
            prospect = Prospect("waiting", [f"it depends on {parent}" for parent in unsettled])
        else:
            prospect = _look_up(step, known, executor, force)
            if remember and prospect.attempt:
                executor.remember(step, prospect.attempt)
        if prospect.attempt:
            known[name] = prospect.attempt
        prospects[name] = prospect
    return prospects


def idle_until(graph: Graph, project: Project, clock: Clock) -> datetime | None:
    """A time, within this hour, before which the clock alone makes no step stale."""
    sites = graph.only(graph.upstream_of(name for name in graph.steps if name.startswith("sites/")))
    minute = clock.now.replace(second=59, microsecond=999_999)
    for moment in (minute.replace(minute=59), minute):
        prospects = plan(sites, Executor(project, clock=Clock(moment, clock.overridden)))
        if all(prospect.status == "cached" for prospect in prospects.values()):
            return moment
    return None


def _look_up(step: Step, known: Mapping[str, Attempt], executor: Executor, force: bool) -> Prospect:
    try:
        recipe = executor.recipe(step, known)
    except GyreError as error:
        return _settled(Attempt("failed", error=error))
    if force:
        return Prospect("stale", ["forced"], recipe.key)
    if attempt := executor.stored(recipe):
        return _settled(attempt)
    return Prospect("stale", why_it_runs(recipe, executor.store), recipe.key)


def _settled(attempt: Attempt) -> Prospect:
    reason = attempt.trouble or "a stored result has the same key"
    return Prospect(attempt.status, [reason], attempt.key, attempt)
