"""Times as people give them to a command, and as the clock gives them to a commit."""

from datetime import UTC, datetime

from gyre_kernels.core.errors import InputError
from gyre_kernels.releases.records import EARLIEST, LATEST
from gyre_resources.core.clock import read_clock
from gyre_resources.core.steps import Clock


def read_again(clock: Clock) -> Clock:
    """An approval or a forecast is dated when it is made, however long its run has taken."""
    return clock if clock.overridden else read_clock()


def parse_time(given: str | datetime | None, option: str) -> datetime | None:
    """ISO 8601, taken as UTC if it names no zone. A date alone is its midnight."""
    if given is None:
        return None
    try:
        time = datetime.fromisoformat(str(given).strip().upper().removesuffix("UTC").strip())
        if EARLIEST <= (time := time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)) < LATEST:
            return time
    except (ValueError, OverflowError):
        pass
    remedy = "Write it like 2026-03-01 or 2026-03-01T06:00Z."
    raise InputError(f"'{given}' is not a time from 1970 on", remedy, option)
