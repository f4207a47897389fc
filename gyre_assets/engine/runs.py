"""A run of a graph: plan first, and hand Dagster only what it has to do or has not yet seen."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field

from gyre_assets.engine.graph import Graph
from gyre_assets.engine.planner import plan
from gyre_assets.engine.records import write_pipeline_records
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Step
from gyre_resources.engine.executor import Attempt, Executor
from gyre_resources.engine.home import DagsterHome

MOST_ROUNDS = 4


@dataclass
class Run:
    """What the assets of one Dagster run share."""

    graph: Graph
    executor: Executor
    _: KW_ONLY
    force: bool = False
    tags: Mapping[str, str] = field(default_factory=dict)  # with any, Dagster gets every step
    before_work: Callable[[], None] = lambda: None
    run_ids: list[str] = field(default_factory=list)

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
            if pending := _settle(run, home):
                run.before_work()
                from gyre_assets.engine.launch import materialise

                materialise(pending, run, home)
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


def _settle(run: Run, home: DagsterHome) -> list[Step]:
    """Conclude the steps that need nothing of Dagster, and list the others."""
    executor, steps = run.executor, run.graph.steps
    handed = []
    hand_all = run.tags and not run.run_ids
    for name, prospect in plan(run.graph, executor, force=run.force, remember=True).items():
        attempt = prospect.attempt
        if name in executor.attempts:
            continue
        if not attempt or hand_all or (attempt.result and not home.has_seen(name, attempt.result)):
            handed.append(steps[name])
        else:
            executor.attempts[name] = attempt
    return handed
