"""Case files and stored flow fields."""
