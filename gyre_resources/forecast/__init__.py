"""Site files and their archives."""
