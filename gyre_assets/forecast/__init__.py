"""Steps from a site's archives to its scores."""
