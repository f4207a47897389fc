"""How each request to a service last went, and when it may be made again."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gyre_resources.core.files import write_atomic


class Entry(BaseModel):
    attempted_at: datetime
    not_before: datetime
    succeeded_at: datetime | None = None
    problem: str = ""
    warning: str = ""
    last_modified: str | None = None  # the service's own stamp, to be echoed

    def is_due(self, now: datetime) -> bool:
        return not self.attempted_at <= now < self.not_before


class _Log(BaseModel):
    format_version: Literal[1] = 1
    requests: dict[str, Entry]


def read_log(site_folder: Path) -> dict[str, Entry]:
    """By the request's label. A log that is lost or damaged costs one early poll."""
    try:
        return _Log.model_validate_json((site_folder / "polls.json").read_bytes()).requests
    except (FileNotFoundError, ValidationError):
        return {}


def write_log(site_folder: Path, requests: dict[str, Entry]) -> None:
    write_atomic(site_folder / "polls.json", _Log(requests=requests).model_dump_json(indent=1))
