"""What the service keeps and starts: jobs, workers, uploads and deployments."""
