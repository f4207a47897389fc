"""The code location: `dagster dev -m gyre_assets.definitions` serves the current project."""

import dagster as dg

from gyre_assets.engine.build import build_definitions

__all__ = ["build_definitions", "defs"]


@dg.definitions
def defs() -> dg.Definitions:
    # A process for each asset costs seconds even on a hit. Steps that need one start their own.
    return dg.Definitions.merge(
        build_definitions(), dg.Definitions(executor=dg.in_process_executor)
    )
