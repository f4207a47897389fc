# Dagster's settings where several machines share one instance.
storage:
  postgres:
    postgres_url: {env: GYRE_POSTGRES_URL}  # postgresql+psycopg2://USER:PASSWORD@HOST/DATABASE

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
