"""A site's feeds as its file states them: the files and services that its data comes from."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from gyre_kernels.stations.units import QUANTITIES, UNITS, Dimension, find_unit
from gyre_resources.core.documents import Model
from gyre_resources.core.names import suggest


class Service(NamedTuple):
    keys: tuple[str, ...]  # those that only it takes
    credit: str = ""  # what its licence asks to be shown beside a forecast


CC_BY = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/), modified by Gyre"
SERVICES = {
    "open_meteo": Service(
        ("models", "api_key_env", "contact", "kind"),
        f"Weather data by Open-Meteo.com (https://open-meteo.com/), {CC_BY}",
    ),
    "met_norway": Service(
        ("contact",), f"Forecasts from MET Norway (https://www.met.no/), {CC_BY}"
    ),
    "metar": Service(
        ("station", "contact"),
        "Airport reports from aviationweather.gov and the Iowa Environmental Mesonet",
    ),
    "upload": Service(("station",)),
    "demo": Service(("seed", "kind")),
}
DEFAULT_MODELS = ("ecmwf_ifs025", "gfs_seamless", "icon_seamless")
FIXED_OFFSET = r"(?i)(UTC|GMT)?\s*[-+](0?\d|1[0-4])(:?[0-5]\d)?"


def with_journal(path: Path) -> list[Path]:
    """A database that is being written to keeps its newest rows in a file beside it."""
    journal = path.with_name(f"{path.name}-wal")
    return [path, journal] if journal.is_file() and journal.stat().st_size else [path]


def known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        remedy = suggest(name, sorted(available_timezones(), key=lambda z: "Europe" not in z))
        raise ValueError(f"'{name}' is not a time zone\n{remedy}") from None


def _zone_or_offset(name: str) -> str:
    return name if re.fullmatch(FIXED_OFFSET, name) else known_zone(name)


def _known_encoding(name: str) -> str:
    try:
        "text".encode(name).decode(name, "replace")
    except (LookupError, ValueError):
        raise ValueError(f"'{name}' is not an encoding\nWrite it like utf-16 or cp1252.") from None
    return name


def _matching(pattern: str, problem: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(problem)  # without the text, which may be a key pasted by mistake
        return text

    return AfterValidator(check)


Delay = Annotated[float, Field(ge=0, le=7 * 24 * 60)]
Heading = str | Annotated[int, Field(ge=1)]
ModelName = Annotated[
    str, _matching("[a-z0-9_]{2,60}", "this is not a model's name\nWrite it like ecmwf_ifs025.")
]
VariableName = Annotated[
    str,
    _matching(
        "[A-Z_][A-Z0-9_]*",
        "this is not the name of an environment variable\n"
        "Keep the key out of the file: export it, and write the variable's name, in capitals.",
    ),
]
Contact = Annotated[
    str,
    _matching(
        r"(?=[!-~]{,200}$)(.+@.+\..+|https?://.+\..+)",
        "this is not a way to reach you\nGive your e-mail address or your site's URL.",
    ),
]


class Feed(Model):
    """Either a file, which may be a glob, or a service."""

    file: str | None = None
    service: str | None = None
    seed: int = Field(0, ge=0)  # of the demo's weather
    contact: Contact | None = None
    timezone: Annotated[str, AfterValidator(_zone_or_offset)] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8-sig"

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.file is None) == (self.service is None):
            raise ValueError("a feed has either a file or a service\nWrite {file: NAME.csv}.")
        if self.service:
            misplaced = self.model_fields_set - {"service", *SERVICES[self.service].keys}
        else:
            misplaced = self.model_fields_set & {"seed", "contact", "models", "api_key_env"}
        if misplaced:
            raise ValueError(f"{self.service or 'a file'} takes no '{min(misplaced)}'\nRemove it.")
        return self

    @property
    def label(self) -> str:
        return f"file:{self.file}" if self.file else f"{self.service}:{self.seed}"

    @property
    def folder(self) -> str | None:
        """Where in the site's archive its rows are kept, if they are."""
        return None if self.service == "demo" else self.service

    @property
    def polled(self) -> bool:
        return self.service in ("open_meteo", "met_norway", "metar")

    def fingerprinted(self) -> dict[str, object]:
        """All that shapes its rows. Who asks, and with what key, does not."""
        return self.model_dump(exclude={"contact", "api_key_env"})


class ForecastFeed(Feed):
    service: Literal["open_meteo", "met_norway", "demo"] | None = None
    kind: Literal["live", "synthetic"] = "live"
    delay_minutes: Delay = 0  # from issue to availability, where a file does not record that
    models: tuple[ModelName, ...] = Field(DEFAULT_MODELS, min_length=1, max_length=20)
    api_key_env: VariableName | None = None

    @field_validator("models", mode="before")
    @classmethod
    def _listed(cls, models: object) -> object:
        return models.replace(",", " ").split() if isinstance(models, str) else models

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.file and "kind" not in self.model_fields_set:
            raise ValueError(
                "the file's kind is missing\nAdd 'kind: live' if its forecasts were recorded as "
                "they were issued, or 'kind: synthetic' if they were fetched afterwards."
            )
        if self.service == "met_norway" and not self.contact:
            raise ValueError(
                "MET Norway's terms require a way to reach you\n"
                "Add 'contact:' with your real e-mail address or URL."
            )
        return self

    @property
    def sources(self) -> tuple[str, ...]:
        """Of a service."""
        return self.models if self.service == "open_meteo" else (str(self.service),)

    @property
    def label(self) -> str:
        return f"{self.service}:{','.join(sorted(self.sources))}" if self.folder else super().label

    @property
    def folder(self) -> str | None:
        live = super().folder
        return live and (live if self.kind == "live" else f"{live}-backfill")

    @property
    def polled(self) -> bool:
        return super().polled and self.kind == "live"

    def backfill(self) -> "ForecastFeed | None":
        """Its synthetic side, if it has one."""
        has_one = self.kind == "synthetic" or self.service == "open_meteo"
        return self.model_copy(update={"kind": "synthetic"}) if has_one else None


class ObservationFeed(Feed):
    service: Literal["metar", "upload", "demo"] | None = None
    delay_minutes: Delay = 5
    station: Annotated[str, BeforeValidator(lambda name: str(name).strip().upper())] | None = None
    columns: dict[str, Heading | tuple[Heading, ...] | None] = Field(default_factory=dict)
    units: dict[Dimension, str] = Field(default_factory=dict)

    @field_validator("columns")
    @classmethod
    def _known_quantities(cls, columns: dict[str, object]) -> dict[str, object]:
        for name, heading in columns.items():
            if name not in (known := ["time", *QUANTITIES]):
                raise ValueError(f"'{name}' is not something measured\n{suggest(name, known)}")
            if isinstance(heading, tuple) and (name != "time" or len(heading) not in (1, 2, 4, 5)):
                raise ValueError(
                    f"'{name}' cannot be those columns\n"
                    "Only time takes several: date and time, or year, month, day, hour and minute."
                )
        return columns

    @field_validator("units")
    @classmethod
    def _known_units(cls, units: dict[Dimension, str]) -> dict[Dimension, str]:
        for dimension, name in units.items():
            if not find_unit(dimension, name):
                remedy = suggest(name, (unit.name for unit in UNITS[dimension]))
                raise ValueError(f"'{name}' is not a unit of {dimension}\n{remedy}")
        return units

    @model_validator(mode="after")
    def _named_station(self) -> Self:
        if self.service == "metar" and not re.fullmatch("[A-Z][A-Z0-9]{3}", self.station or ""):
            raise ValueError("metar needs an airport's ICAO id\nAdd one, like 'station: ESSB'.")
        if self.service and not re.fullmatch("[A-Z0-9_-]{,40}", self.station or ""):
            raise ValueError("this cannot name a station\nUse letters, digits, - and _.")
        return self

    @property
    def label(self) -> str:
        return self.folder or super().label

    @property
    def folder(self) -> str | None:
        return super().folder and "-".join(filter(None, (self.service, self.station)))
