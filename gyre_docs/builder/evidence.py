"""What a site is built from. Finding it is cheap enough for every plan."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from gyre_resources.core.steps import Json, Step
from gyre_resources.engine.store import Store

PACKAGE = Path(__file__).resolve().parents[1]
PAGES, THEME, RECORDS = (PACKAGE / name for name in ("pages", "theme", "records"))


class Listed(BaseModel):
    """What the site needs to know of a step."""

    name: str
    kind: str
    description: str
    subjects: tuple[str, ...]
    plot: str | None

    @classmethod
    def of(cls, step: Step) -> "Listed":
        return cls.model_validate(step, from_attributes=True)

    @property
    def group(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def part(self) -> str:
        return self.name.rpartition("/")[2]


class Contents(BaseModel):
    title: str
    out: Path
    steps: list[Listed]
    sites: dict[str, Path]  # the weather sites' files, by name
    broken: dict[str, str]  # what is wrong with a file, by its group


@dataclass(frozen=True)
class Entry:
    """A step, and the record that it last made or reused."""

    step: Listed
    record: Json | None
    store: Store

    @property
    def outputs(self) -> Json:
        return dict((self.record or {}).get("outputs", {}))

    @property
    def folder(self) -> Path:
        return self.store.folder((self.record or {}).get("files", {}))


def read_entries(steps: Iterable[Listed], store: Store) -> list[Entry]:
    slots = [(step, store.latest(step.name)) for step in steps]
    return [Entry(step, store.read(slot) if slot else None, store) for step, slot in slots]
