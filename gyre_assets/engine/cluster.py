"""Runs spread over Celery workers, which start as `celery -A gyre_assets.engine.cluster worker`."""

import os

import dagster as dg
from dagster_celery import celery_executor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

BROKER = "GYRE_CELERY_BROKER"
SETTINGS = {
    # A step leaves the queue only when it is done, so one whose worker dies goes to another.
    "task_acks_late": True,
    "task_reject_on_worker_lost": True,
    "broker_transport_options": {
        "visibility_timeout": int(os.environ.get("GYRE_CELERY_LONGEST_STEP_S") or 3600),
        "unacked_restore_throttle": 1,
        "unacked_mutex_expire": 30,
    },
    "worker_prefetch_multiplier": 1,
    "worker_max_tasks_per_child": 1,  # so that each step loads the project as it is now
}

executor: dg.ExecutorDefinition = celery_executor.configured(
    {"broker": {"env": BROKER}, "backend": {"env": BROKER}, "config_source": SETTINGS}
)

app = make_app({"broker": os.environ[BROKER], "backend": os.environ[BROKER]})
app.conf.update(SETTINGS)
create_task(app)
