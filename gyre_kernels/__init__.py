"""Pure computation: no files, network, clocks or Dagster."""
