"""What every subject shares: errors and expressions."""
