"""References between stages, and the text of reports."""
