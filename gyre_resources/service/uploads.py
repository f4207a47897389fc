"""A console's upload, from the tail of its URL into its site's archive."""

from hmac import compare_digest
from urllib.parse import parse_qsl

from gyre_kernels.core.errors import InputError
from gyre_kernels.service.consoles import read_upload
from gyre_resources.core.clock import read_clock
from gyre_resources.core.project import Project
from gyre_resources.forecast.site import load_site
from gyre_resources.service.refusals import ForbiddenError, file_named
from gyre_resources.service.settings import UPLOAD_SECRET, Access
from gyre_resources.stations.archive import FeedArchive


def after_secret(access: Access, target: str, tail: bytes) -> bytes:
    """Ambient's firmware puts `?`, `&` or nothing at all between its path and its fields."""
    secret = access.upload_secret(_site_and_station(target)[0]).encode()
    if not (secret and compare_digest(tail[: len(secret)], secret)):
        remedy = f"The path ends in the value of the service's {UPLOAD_SECRET}<SITE>."
        raise ForbiddenError("the site or its secret is wrong", remedy)
    return tail[len(secret) :].lstrip(b"/?&")


def keep_upload(project: Project, target: str, form: bytes) -> int:
    """How many readings were new: none if the console repeats itself."""
    name, station = _site_and_station(target)
    site = load_site(file_named(project, "sites", name))
    feeds = [feed for feed in site.observations if feed.service == "upload"]
    feeds = [feed for feed in feeds if (feed.station or "") == station] or (
        feeds if len(feeds) == 1 and not station else []
    )
    if not feeds:
        feed = f"{{service: upload, station: {station}}}" if station else "{service: upload}"
        remedy = f"Add {feed} to its observations, or name the station as SITE:STATION."
        raise InputError(f"the site '{name}' does not take this upload", remedy)
    fields, now = dict(parse_qsl(form.decode("latin-1"), keep_blank_values=True)), read_clock().now
    readings = read_upload(fields, now, knows_elevation=site.known_elevation_m is not None)
    return FeedArchive(site.folder(project.var), feeds[0]).append_observations(readings, now)


def _site_and_station(target: str) -> tuple[str, str]:
    site, _, station = target.partition(":")
    return site, station.upper()
