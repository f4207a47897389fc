"""The site file: a place, where its data comes from, and how it is forecast."""

import re
from datetime import UTC, datetime, time
from glob import escape, glob
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.catalogue import (
    BUCKETS,
    GUESSES,
    HOURLY_VARIABLES,
    METHODS,
    PRODUCTS,
    SOURCE_PREFIX,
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
Delay = Annotated[float, Field(ge=0, le=7 * 24 * 60)]


class Feed(Model):
    """Either a Parquet file, which may be a glob, or a service."""

    file: str | None = None
    service: Literal["demo"] | None = None
    seed: int = Field(0, ge=0)  # of the demo's weather

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.file is None) == (self.service is None):
            raise ValueError("a feed has either a file or a service\nWrite {file: NAME.parquet}.")
        return self

    @property
    def label(self) -> str:
        return f"file:{self.file}" if self.file else f"{self.service}:{self.seed}"


class ForecastFeed(Feed):
    kind: SourceKind = "live"
    delay_minutes: Delay = 0  # from issue to availability, where a file does not record that

    @model_validator(mode="after")
    def _stated_kind(self) -> Self:
        if self.file and "kind" not in self.model_fields_set:
            raise ValueError(
                "the file's kind is missing\nAdd 'kind: live' if its forecasts were recorded as "
                "they were issued, or 'kind: synthetic' if they were fetched afterwards."
            )
        return self


class ObservationFeed(Feed):
    delay_minutes: Delay = 5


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
    timezone: str
    forecasts: tuple[ForecastFeed, ...] = Field(min_length=1)
    observations: tuple[ObservationFeed, ...] = ()
    units: Literal["metric", "us", "uk"] = "metric"
    events: dict[str, Event] = Field(default_factory=dict)
    schedule: Schedule = Field(default_factory=Schedule)
    pins: dict[str, str] = Field(default_factory=dict)  # [product/]variable[/bucket] -> method
    methods: dict[str, str] = Field(default_factory=dict)  # name -> "file.py:Class"
    window_days: int | None = Field(None, ge=7, le=3660)  # a rolling window; else it expands

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            remedy = suggest(name, sorted(available_timezones(), key=lambda z: "Europe" not in z))
            raise ValueError(f"'{name}' is not a time zone\n{remedy}") from None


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
    def window(self) -> str:
        return f"rolling-{self.window_days}d" if self.window_days else "expanding"

    def variant(self, window_days: int | None, synthetic: bool) -> "Site":
        """The site as an experiment sees it: with another window, or with its backfill alone."""
        feeds = tuple(feed for feed in self.forecasts if feed.kind == "synthetic" or not synthetic)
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
        """All that the archive is read from, by role."""
        return {
            f"{role}[{number}][{part}]": path
            for role, feeds in (("forecasts", self.feeds), ("observations", self.observations))
            for number, feed in enumerate(feeds)
            if feed.file
            for part, path in enumerate(self.paths(feed.file))
        }

    def method_source(self, name: str) -> tuple[Path, str]:
        """The file and the class of one of the site's own methods."""
        file, _, class_name = self.methods[name].rpartition(":")
        return self.path.parent / Path(file).expanduser(), class_name

    def context(self) -> Context:
        own = [
            [name, self.methods[name], digest_file(self.method_source(name)[0])]
            for name in self.methods
        ]
        left_out = {"path", "units", "events", "schedule", "forecasts", "methods"}
        feeds = [feed.model_dump() for feed in self.feeds]
        return Context(
            code_version=code_version(SUBJECTS),
            configuration=fingerprint([self.model_dump(exclude=left_out), feeds, own]),
            sources=tuple(sorted(feed.label for feed in self.feeds)),
            features=GUESSES,
            truth={name: variable.truth for name, variable in HOURLY_VARIABLES.items()},
        )


def find_site(project: Project, name: str) -> Site:
    return load_site(project.find("sites", name))


def load_site(path: Path) -> Site:
    document = Document.read(path)
    site = Site(path=path.absolute(), **dict(document.parse(SiteFile)))
    for role, feeds in (("forecasts", site.forecasts), ("observations", site.observations)):
        for number, feed in enumerate(feeds):
            if feed.file is not None and not site.paths(feed.file):
                remedy = "Paths are relative to the site file."
                raise document.error(f"there is no file '{feed.file}'", remedy, role, number, "file")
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
    slices = [f"{p}/{v}/{bucket}" for p in PRODUCTS for v in variables_of(p) for bucket in BUCKETS[p]]
    keys, methods = [*variables_of("daily"), *wholes, *slices], [*METHODS, *site.methods]
    for key, method in site.pins.items():
        if key not in keys:
            raise document.error(f"'{key}' cannot be pinned", suggest(key, keys), "pins", key)
        if method not in methods and not method.startswith(SOURCE_PREFIX):
            remedy = suggest(method, methods)
            raise document.error(f"there is no method '{method}'", remedy, "pins", key)
