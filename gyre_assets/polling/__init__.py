"""The step that polls a site's services."""
