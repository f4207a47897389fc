"""Gyre's front doors: the command line and the Python API."""
