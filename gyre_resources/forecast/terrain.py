"""A site's terrain sweep, as forecast methods use it."""

import math
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from gyre_kernels.forecast.exposure import Exposure
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import run_steps
from gyre_resources.forecast.site import Site
from gyre_resources.terrain.site import PROVIDERS_HEIGHT_M, STATION


def exposures(site: Site, var: Path) -> tuple[Exposure | None, dict[str, Exposure]]:
    """The station's and the named points'. There are none unless the solver is verified.

    The sweep is the very result that the site's `terrain` asset has, whichever asks first.
    """
    if site.surroundings is None:
        return None, {}
    steps, roughness_m = site.surroundings.steps(), site.surroundings.section.roughness_m
    sweep = run_steps(steps, Project(site.path.parent, var))[steps[-1].name].outcome.outputs
    found = {}
    for (name, height_m), rows in groupby(sweep["points"], itemgetter("name", "height_m")):
        columns = map(itemgetter("direction_deg", "speed_ratio", "turning_deg"), rows)
        directions, ratios, turnings = zip(*columns, strict=True)
        log_law = math.log(height_m / roughness_m) / math.log(PROVIDERS_HEIGHT_M / roughness_m)
        factors = tuple(round(log_law * ratio, 4) for ratio in ratios)
        found[name] = Exposure(height_m, directions, factors, turnings)
    return found.pop(STATION, None), found
