"""When a generated site's archive begins: some weeks before it was first used, and for good."""

import json
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from gyre_resources.core.files import write_json
from gyre_resources.forecast.site import Site

HEAD_START = timedelta(days=28)  # enough to earn a release at every lead


def first_day(site: Site, now: datetime, var: Path) -> date:
    try:
        return date.fromisoformat(json.loads(_record(site, var).read_bytes())["first_day"])
    except FileNotFoundError:
        return (now - HEAD_START).date()


def fix_first_day(site: Site, now: datetime, var: Path) -> date:
    if not _record(site, var).exists():
        record = {"format_version": 1, "first_day": first_day(site, now, var).isoformat()}
        with suppress(FileExistsError):
            write_json(_record(site, var), record, overwrite=False)
    return first_day(site, now, var)


def _record(site: Site, var: Path) -> Path:
    return site.folder(var) / "generated.json"
