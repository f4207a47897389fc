"""What a station measures, and how its written readings become numbers and times."""
