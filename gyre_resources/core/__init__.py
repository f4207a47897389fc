"""What every subject shares: steps, project files and durable writes."""
