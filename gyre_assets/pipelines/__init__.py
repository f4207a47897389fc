"""Steps declared in pipeline files."""
