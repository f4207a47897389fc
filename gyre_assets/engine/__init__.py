"""Planning, and the factory that turns steps into Dagster assets."""
