"""What weather consoles send, and what home automation reads."""
