"""Elevation models, lists of points, maps, and a site's terrain."""
