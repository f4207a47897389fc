"""The executor and its store."""
