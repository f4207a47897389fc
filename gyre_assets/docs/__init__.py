"""The evidence site as a step."""
