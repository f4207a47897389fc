"""Truth, datasets, forecast methods, backtests and scores."""
