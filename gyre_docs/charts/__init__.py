"""Pictures of results, for the UI, `.plot()` and the site alike."""
