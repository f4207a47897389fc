"""The site file: a place, where its data comes from, and how it is forecast."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, time
from glob import escape, glob
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.catalogue import (
    BUCKETS,
    GUESSES,
    HOURLY_VARIABLES,
    METHODS,
    PRODUCTS,
    SOURCE_PREFIX,
    TERRAIN,
    Slice,
    SourceKind,
    variables_of,
)
from gyre_kernels.forecast.evidence import Context, fingerprint
from gyre_resources.core.code import code_version
from gyre_resources.core.documents import Document, Model, display_path
from gyre_resources.core.files import digest_file
from gyre_resources.core.names import suggest
from gyre_resources.core.project import Project
from gyre_resources.stations.feeds import (
    SERVICES,
    ForecastFeed,
    ObservationFeed,
    known_zone,
    with_journal,
)
from gyre_resources.stations.parts import feed_folder, parts_in
from gyre_resources.terrain.site import SiteTerrain, TerrainSection

SUBJECTS = ("forecast",)
CRON_FIELD = r"(\*|[0-9]+|[A-Za-z]{3})(-([0-9]+|[A-Za-z]{3}))?(/[1-9][0-9]*)?"
CRON_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))


def _cron(text: str) -> str:
    fields = text.split()
    if len(fields) != len(CRON_RANGES) or not all(
        re.fullmatch(CRON_FIELD, part) and all(low <= int(n) <= high for n in numbers)
        for field, (low, high) in zip(fields, CRON_RANGES, strict=True)
        for part in field.split(",")
        for numbers in [re.findall("[0-9]+", part.partition("/")[0])]
    ):
        raise ValueError(
            f"'{text}' is not a schedule\nWrite minute, hour, day, month and weekday: '30 2 * * *'."
        )
    return " ".join(fields)


def _time_of_day(written: object) -> time:
    for spelling in ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p", "%H"):
        try:
            text = str(written).replace(" ", "").replace("24:00", "00:00")
            return datetime.strptime(text, spelling).replace(tzinfo=UTC).time()
        except ValueError:
            continue
    raise ValueError(f"'{written}' is not a time of day\nWrite it like 18:00.")


Cron = Annotated[str, AfterValidator(_cron)]
TimeOfDay = Annotated[time, BeforeValidator(_time_of_day)]


class Event(Model):
    """A variable passing a threshold at some hour of a daily period."""

    variable: str
    below: float | None = None
    above: float | None = None
    between: tuple[TimeOfDay, TimeOfDay] = (time(0), time(0))

    @field_validator("variable")
    @classmethod
    def _has_quantiles(cls, name: str) -> str:
        valid = [v for v in HOURLY_VARIABLES if v not in ("pop", "wind_dir_deg")]
        if name not in valid:
            raise ValueError(f"an event cannot be about '{name}'\n{suggest(name, valid)}")
        return name

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if (self.below is None) == (self.above is None):
            raise ValueError("an event has one threshold\nGive either 'below' or 'above'.")
        return self


class Schedule(Model):
    poll: Cron = "7 * * * *"
    maintain: Cron = "30 2 * * *"


class SiteFile(Model):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    elevation_m: float = Field(0, ge=-500, le=9000)
    timezone: Annotated[str, AfterValidator(known_zone)]
    forecasts: tuple[ForecastFeed, ...] = Field(min_length=1)
    observations: tuple[ObservationFeed, ...] = ()
    truth: dict[str, Literal["instant", "hour_mean"]] = Field(default_factory=dict)
    units: Literal["metric", "us", "uk"] = "metric"
    events: dict[str, Event] = Field(default_factory=dict)
    schedule: Schedule = Field(default_factory=Schedule)
    pins: dict[str, str] = Field(default_factory=dict)  # [product/]variable[/bucket] -> method
    methods: dict[str, str] = Field(default_factory=dict)  # name -> "file.py:Class"
    window_days: int | None = Field(None, ge=7, le=3660)  # a rolling window; else it expands
    terrain: TerrainSection | None = None

    @field_validator("truth")
    @classmethod
    def _may_be_averaged(cls, truth: dict[str, str]) -> dict[str, str]:
        valid = [name for name, variable in HOURLY_VARIABLES.items() if variable.truth == "instant"]
        for name in truth.keys() - valid:
            raise ValueError(f"the truth of '{name}' cannot be chosen\n{suggest(name, valid)}")
        return truth


class Site(SiteFile):
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def kind(self) -> SourceKind:
        """Live and synthetic forecasts are never pooled: a site with both runs on the live ones."""
        return "live" if any(feed.kind == "live" for feed in self.forecasts) else "synthetic"

    @property
    def feeds(self) -> list[ForecastFeed]:
        return [feed for feed in self.forecasts if feed.kind == self.kind]

    @property
    def generated(self) -> bool:
        return any(feed.service == "demo" for feed in (*self.feeds, *self.observations))

    @property
    def polled(self) -> bool:
        return any(feed.polled for feed in (*self.forecasts, *self.observations))

    @property
    def credits(self) -> list[str]:
        """What the services' licences ask to be shown with its forecasts."""
        used = {feed.service for feed in (*self.feeds, *self.observations)}
        return [each.credit for name, each in SERVICES.items() if name in used and each.credit]

    @property
    def known_elevation_m(self) -> float | None:
        return self.elevation_m if "elevation_m" in self.model_fields_set else None

    @property
    def surroundings(self) -> SiteTerrain | None:
        if self.terrain is None:
            return None
        return SiteTerrain(self.terrain, self.path, self.latitude, self.longitude)

    @property
    def window(self) -> str:
        return f"rolling-{self.window_days}d" if self.window_days else "expanding"

    def variant(self, window_days: int | None, synthetic: bool) -> "Site":
        """The site as an experiment sees it: with another window, or with its backfill alone."""
        backfills = filter(None, (feed.backfill() for feed in self.forecasts))
        feeds = tuple(backfills) if synthetic else self.forecasts
        if not feeds:
            remedy = "Add a file with 'kind: synthetic'."
            raise InputError("it has no synthetic forecasts", remedy, display_path(self.path))
        changes = {"forecasts": feeds, "window_days": window_days or self.window_days}
        return self.model_copy(update=changes)

    def folder(self, var: Path) -> Path:
        return var / "sites" / self.name

    def pinned(self, where: Slice) -> str | None:
        product, variable, bucket = where
        keys = (f"{product}/{variable}/{bucket}", f"{product}/{variable}", variable)
        return next((self.pins[key] for key in keys if key in self.pins), None)

    def paths(self, written: str) -> list[Path]:
        """The files that a name or a glob stands for."""
        path = self.path.parent / Path(written).expanduser()
        pattern = Path(escape(str(self.path.parent))) / Path(written).expanduser()
        found = [path] if path.is_file() else map(Path, glob(str(pattern), recursive=True))  # noqa: PTH207
        return sorted(path.resolve() for path in found if path.is_file())

    def files(self) -> dict[str, Path]:
        """The user's own files that the archive is read from, by role."""
        return {
            f"{role}[{number}][{part}]": path
            for role, feeds in (("forecasts", self.feeds), ("observations", self.observations))
            for number, feed in enumerate(feeds)
            if feed.file
            for paths in [[each for path in self.paths(feed.file) for each in with_journal(path)]]
            for part, path in enumerate(paths)
        }

    def parts(self, var: Path) -> list[Path]:
        """The files that hold what was polled or uploaded. Their names tell their contents."""
        kept = (feed for feed in (*self.feeds, *self.observations) if feed.folder)
        return [part for feed in kept for part in parts_in(feed_folder(self.folder(var), feed))]

    def method_source(self, name: str) -> tuple[Path, str]:
        """The file and the class of one of the site's own methods."""
        file, _, class_name = self.methods[name].rpartition(":")
        return self.path.parent / Path(file).expanduser(), class_name

    def context(self) -> Context:
        own = [
            [name, self.methods[name], digest_file(self.method_source(name)[0])]
            for name in self.methods
        ]
        left_out = {"path", "units", "events", "schedule", "forecasts", "observations", "methods"}
        feeds = [feed.fingerprinted() for feed in (*self.feeds, *self.observations)]
        sweep = [f"{TERRAIN}:{self.surroundings.digest()}"] if self.surroundings else []
        return Context(
            code_version=code_version(SUBJECTS),
            configuration=fingerprint([self.model_dump(exclude=left_out), feeds, own]),
            sources=tuple(sorted(feed.label for feed in self.feeds)),
            features=(*GUESSES, *sweep),
            truth={name: self.truth.get(name, v.truth) for name, v in HOURLY_VARIABLES.items()},
        )


def find_site(project: Project, name: str) -> Site:
    return load_site(project.find("sites", name))


def load_site(path: Path, content: Mapping[str, Any] | None = None) -> Site:
    """`content` stands in for the file, which then need not exist."""
    document = Document.read(path if content is None else content, "site")
    stated = document.parse(SiteFile)
    site = Site.model_construct(stated.model_fields_set, path=path.absolute(), **dict(stated))
    for role, feeds in (("forecasts", site.forecasts), ("observations", site.observations)):
        for number, feed in enumerate(feeds):
            if feed.file is not None and not site.paths(feed.file):
                remedy = "Paths are relative to the site file."
                raise document.error(
                    f"there is no file '{feed.file}'", remedy, role, number, "file"
                )
    if site.surroundings and not site.surroundings.dem.is_file():
        remedy = "Paths are relative to the site file."
        raise document.error("there is no such file", remedy, "terrain", "elevation")
    _check_methods(site, document)
    _check_pins(site, document)
    return site


def _check_methods(site: Site, document: Document) -> None:
    for name, written in site.methods.items():
        file, class_name = site.method_source(name)
        if name in METHODS or not re.fullmatch("[a-z][a-z0-9_]*", name):
            remedy = "Choose a name in lower case that no built-in method has."
            raise document.error(f"'{name}' cannot name a method", remedy, "methods", name)
        if not (file.is_file() and file.suffix == ".py" and class_name.isidentifier()):
            remedy = "Write FILE.py:Class, with the path relative to the site file."
            raise document.error(f"'{written}' names no class in a file", remedy, "methods", name)


def _check_pins(site: Site, document: Document) -> None:
    wholes = [f"{product}/{variable}" for product in PRODUCTS for variable in variables_of(product)]
    slices = [
        f"{p}/{v}/{bucket}" for p in PRODUCTS for v in variables_of(p) for bucket in BUCKETS[p]
    ]
    keys, methods = [*variables_of("daily"), *wholes, *slices], [*METHODS, *site.methods]
    for key, method in site.pins.items():
        if key not in keys:
            raise document.error(f"'{key}' cannot be pinned", suggest(key, keys), "pins", key)
        if method == TERRAIN and not site.terrain:
            raise document.error("the site has no terrain", "Add its `terrain:`.", "pins", key)
        if method not in methods and not method.startswith(SOURCE_PREFIX):
            remedy = suggest(method, methods)
            raise document.error(f"there is no method '{method}'", remedy, "pins", key)
