"""The graph: a project's steps, their planner and their Dagster definitions."""
