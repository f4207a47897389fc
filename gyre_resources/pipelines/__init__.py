"""Pipeline files, and the commands that their shell stages run."""
