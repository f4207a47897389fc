"""The evidence site: the manual, and pages rendered from records."""
