"""A run of a graph: plan first, and hand Dagster only what it has to do or has not yet seen."""

from collections.abc import Iterator

from gyre_assets.engine.graph import Graph
from gyre_assets.engine.planner import plan
from gyre_assets.engine.records import write_pipeline_records
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Step
from gyre_resources.engine.executor import Attempt, Executor
from gyre_resources.engine.home import DagsterHome

MOST_ROUNDS = 4


class Run:
    """What the assets of one Dagster run share."""

    def __init__(self, graph: Graph, executor: Executor, *, force: bool = False) -> None:
        self.graph, self.executor, self.force = graph, executor, force

    def bring_up_to_date(self, name: str) -> Iterator[tuple[Step, Attempt]]:
        """Attempt a step, after any of those that it needs which this run has left out.

        Dagster would take whatever they last produced. But that may be stale, or have failed its
        gate, so each is looked up by its present key and run if it is not there.
        """
        attempts, step = self.executor.attempts, self.graph.steps[name]
        if left_out := [parent for parent in step.upstream.values() if parent not in attempts]:
            needed = self.graph.upstream_of(left_out, needed_only=True) - attempts.keys()
            for each in self.graph.steps.values():
                if each.name in needed:
                    yield each, self.executor.attempt(each)
        yield step, self.executor.attempt(step, force=self.force)


def run_graph(run: Run, project: Project) -> dict[str, Attempt]:
    """Materialise what is stale, and say how each step fared."""
    graph, executor = run.graph, run.executor
    home = DagsterHome.of(project)
    outcome: dict[str, Attempt] = {}
    with executor.session():
        for _ in range(MOST_ROUNDS):
            _round(run, home)
            ran = [n for n, a in executor.attempts.items() if a.reasons and a != outcome.get(n)]
            for name, attempt in executor.attempts.items():
                if attempt.status != "cached" or name not in outcome:
                    outcome[name] = attempt
            if not (ran and executor.stateful):
                break
            # A release moves the ledger that its own election read, so those are looked at again.
            run.force = False
            for name in graph.downstream_of(executor.stateful):
                if executor.attempts[name].ok and graph.steps[name].cache:
                    del executor.attempts[name]
        write_pipeline_records(graph, executor, outcome)
    return {name: outcome[name] for name in graph.steps}


def _round(run: Run, home: DagsterHome) -> None:
    executor, steps = run.executor, run.graph.steps
    handed = []
    for name, prospect in plan(run.graph, executor, force=run.force).items():
        attempt = prospect.attempt
        if name in executor.attempts:
            continue
        if attempt is None or (attempt.result and not home.has_seen(name, attempt.result)):
            handed.append(steps[name])
        else:
            executor.attempts[name] = attempt
            executor.remember(steps[name], attempt)
    if handed:
        from gyre_assets.engine.launch import materialise

        materialise(handed, run, home)
