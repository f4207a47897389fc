"""The files of a site's archive, as far as their names tell. Light enough to plan with."""

from datetime import UTC, datetime
from pathlib import Path

from gyre_resources.stations.feeds import Feed

FORMAT = "v1"
STAMP = "%Y%m%dT%H%M%S"


def feed_folder(site_folder: Path, feed: Feed) -> Path:
    assert feed.folder
    return site_folder / "archive" / FORMAT / feed.folder


def parts_in(folder: Path) -> list[Path]:
    """Oldest first. A part is named for its newest arrival, its place in line and its rows."""
    return sorted(folder.glob("[0-9]*.parquet"))


def newest_arrival(part: Path) -> datetime:
    return datetime.strptime(part.name.partition("-")[0], STAMP).replace(tzinfo=UTC)
