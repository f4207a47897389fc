"""The code location: `dagster dev -m gyre_assets.definitions` serves the current project."""

import os

import dagster as dg

from gyre_assets.engine.build import build_definitions

__all__ = ["build_definitions", "defs"]


@dg.definitions
def defs() -> dg.Definitions:
    return dg.Definitions.merge(build_definitions(), dg.Definitions(executor=_executor()))


def _executor() -> dg.ExecutorDefinition:
    if os.environ.get("GYRE_CELERY_BROKER"):
        from gyre_assets.engine.cluster import executor

        return executor
    # A process for each asset costs seconds even on a hit. Steps that need one start their own.
    return dg.in_process_executor
