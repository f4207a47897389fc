"""Pipelines as steps."""
