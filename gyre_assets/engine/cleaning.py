"""`gyre gc`: what the project still needs is what its plan would reuse."""

import shutil
from pathlib import Path

from gyre_assets.engine.graph import Graph, group_of
from gyre_assets.engine.planner import plan
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import Executor
from gyre_resources.engine.garbage import find_garbage, remove, size_bytes
from gyre_resources.engine.isolation import Progress
from gyre_resources.engine.locks import locked


def collect_garbage(project: Project, *, dry_run: bool, progress: Progress) -> dict[Path, int]:
    """The paths that go, with their sizes in bytes."""
    executor = Executor(project)
    store = executor.store
    if not store.root.is_dir():
        return {}
    with locked(store.in_use, lambda: progress("waiting for other runs to end")):
        graph = Graph.of_project(project)
        keys = [prospect.key for prospect in plan(graph, executor).values() if prospect.key]

        def still_exists(step: str) -> bool:
            return step in graph.steps or group_of(step) in graph.broken

        sizes = {path: size_bytes(path) for path in find_garbage(store, still_exists, keys)}
        if not dry_run:
            for path in sizes:
                remove(path)
            for disposable in ("locks", "receipts"):
                shutil.rmtree(store.root / disposable, ignore_errors=True)
    return sizes
