"""The service's jobs as graphs of steps, and the daemon beside it."""
