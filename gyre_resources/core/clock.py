"""The one place where the time of day is read."""

import os
from datetime import UTC, datetime

from gyre_kernels.core.errors import InputError
from gyre_resources.core.steps import Clock


def read_clock() -> Clock:
    """The present in UTC, or GYRE_NOW, which is taken as UTC if it names no zone."""
    override = os.environ.get("GYRE_NOW", "").strip()
    if not override:
        return Clock(datetime.now(UTC))
    try:
        now = datetime.fromisoformat(override.upper())
        return Clock(now.replace(tzinfo=now.tzinfo or UTC).astimezone(UTC), overridden=True)
    except (ValueError, OverflowError):
        raise InputError(
            f"'{override}' is not a time", "Write it like 2026-03-01T06:00:00Z.", "GYRE_NOW"
        ) from None
