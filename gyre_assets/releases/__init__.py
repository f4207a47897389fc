"""Steps from a site's scores to its served forecast."""
