"""The weather services' replies as tables."""
