"""Writes a site file from coordinates and a station, having checked that it will work."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from random import randint

import yaml

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Document, display_path
from gyre_resources.core.files import write_atomic
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Clock, Json
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.site import Site, SiteFile
from gyre_resources.polling.endpoints import url_of, why_not
from gyre_resources.polling.http import Reply, ServiceError, Session


def add_site(project: Project, name: str, stated: Json, clock: Clock) -> Path:
    """`stated` is the file's contents, in which the zone and the elevation may be None."""
    path = project.root / "sites" / f"{name}.yaml"
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]{,63}", name):
        raise InputError(f"'{name}' cannot name a site", "Use letters, digits, - and _.", "NAME")
    if name.lower() in (each.stem.lower() for each in project.files("sites")):
        raise InputError(
            "the site exists already", "Edit it, or choose another name.", display_path(path)
        )
    _parse(stated | {"timezone": stated["timezone"] or "UTC"})  # before a service is troubled
    if stated["timezone"] is None or stated["elevation_m"] is None:
        stated = stated | {k: v for k, v in _look_up(stated, clock).items() if stated[k] is None}
    # Off the hour, and not the minute that every other installation has.
    stated = stated | {"schedule": {"poll": f"{randint(4, 19)} * * * *"}}
    parsed = _parse(stated)
    site = Site.model_construct(parsed.model_fields_set, path=path, **dict(parsed))
    path.parent.mkdir(exist_ok=True)
    for file in (feed.file for feed in (*site.forecasts, *site.observations) if feed.file):
        if not site.paths(file):
            raise InputError(
                f"there is no file '{os.path.normpath(path.parent / file)}'", "Check the path."
            )
    load_archive(site, clock.now, project.var)
    text = yaml.safe_dump(
        _given(stated), sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
    write_atomic(path, text, overwrite=False)
    return path


def file_feeds(project: Project, written: Sequence[str], settings: Json) -> list[Json]:
    """Paths inside the project are made relative to the site file, so that the project can move."""
    paths = (Path(each).expanduser().resolve() for each in written)
    return [
        {
            "file": os.path.relpath(p, project.root / "sites")
            if p.is_relative_to(project.root)
            else str(p)
        }
        | settings
        for p in paths
    ]


def _given(stated: Json) -> Json:
    return {key: value for key, value in stated.items() if value is not None}


def _parse(stated: Json) -> SiteFile:
    return Document.read(_given(stated), "gyre site add").parse(SiteFile)


def _look_up(stated: Json, clock: Clock) -> Json:
    """Open-Meteo names the zone and the ground's height in every reply."""

    def read(reply: Reply) -> Json:
        place = reply.json()
        return {"timezone": str(place["timezone"]), "elevation_m": float(place["elevation"])}

    params = {"latitude": stated["latitude"], "longitude": stated["longitude"], "timezone": "auto"}
    key_env = stated["forecasts"][0].get("api_key_env")
    if not (reason := why_not("open_meteo", clock)):
        try:
            with closing(Session(timeout_s=10)) as session:
                url = url_of("open_meteo", paid=bool(key_env))
                return session.get(url, params, read, key_env=key_env, retry=False)
        except ServiceError as error:
            reason = error.problem
    if stated["timezone"] is None:
        raise InputError(
            f"cannot look up the time zone: {reason}", "Give --timezone, like Europe/Oslo."
        )
    return {}
