# Dagster's settings for this project. `gyre run` and `gyre ui` keep the instance in var/dagster,
# on SQLite, unless DAGSTER_HOME names another.
telemetry:
  enabled: false

nux:
  enabled: false

retention:
  schedule:
    purge_after_days: 90
  sensor:
    purge_after_days:
      skipped: 7
