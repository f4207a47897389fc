"""The pipeline file, and the order that its references and `needs` put the stages in."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from gyre_kernels.core.errors import InputError
from gyre_kernels.pipelines import references
from gyre_kernels.pipelines.references import Keys
from gyre_resources.core.documents import Document, Model, parse_assignments
from gyre_resources.core.names import suggest

MAX_STAGES = 20_000
FORMS = "Write ${params.NAME} or ${stages.ID.outputs.NAME}."

Id = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
OneOrMany = BeforeValidator(
    lambda items: [items] if isinstance(items, str | int) else items,
    json_schema_input_type=str | list[str],
)


class Stage(Model):
    id: Id = Field(description="The stage's name, unique in its pipeline.")
    uses: str = Field(description="What the stage does.")
    options: dict[str, Any] = Field({}, alias="with", description="The options of its type.")
    needs: Annotated[list[Id], OneOrMany] = Field(
        [], description="Stages to wait for, beside those it refers to."
    )
    cache: bool = Field(True, description="With false, the stage runs every time.")
    description: str = Field("", description="Shown on the stage's asset.")

    @field_validator("id")
    @classmethod
    def _fits_in_a_reference(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,99}", name):
            raise ValueError(
                f"'{name:.40}' cannot be an id\nUse up to 100 letters, digits, _ and -."
            )
        return name


class PipelineFile(Model):
    description: str = ""
    params: dict[str, Any] = Field({}, description="Defaults, which `--set` can override.")
    stages: list[Stage] = Field(min_length=1, max_length=MAX_STAGES)


@dataclass(frozen=True)
class Reference:
    """One use of an earlier stage's output."""

    stage: str
    path: list[str]
    keys: Keys  # where in the file it stands


class Pipeline:
    """A file whose ids, references and order are sound."""

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self.document = Document.read(path)
        file = self.document.parse(PipelineFile)
        self.params = dict(file.params)
        self.stages: dict[str, Stage] = {}
        self._positions: dict[str, int] = {}
        for position, stage in enumerate(file.stages):
            if stage.id in self.stages:
                remedy = f"Rename this one, or the one at {self.place(stage.id)}."
                problem = f"the id '{stage.id}' is used twice"
                raise self.document.error(problem, remedy, "stages", position, "id")
            self.stages[stage.id], self._positions[stage.id] = stage, position
        self.references = {name: list(self._references(s)) for name, s in self.stages.items()}
        self.needs = {name: self._needs(stage) for name, stage in self.stages.items()}
        self.order = self._order()

    def override(self, values: Mapping[str, Any], origin: str) -> None:
        for name in values.keys() - self.params.keys():
            problem = f"{self.document.name} has no parameter '{name}'"
            raise InputError(problem, suggest(name, self.params), origin)
        self.params |= values

    def assign(self, assignments: list[str]) -> None:
        """A parameter whose default is text stays text, so that version 1.10 is not 1.1."""
        as_text = {name for name, default in self.params.items() if isinstance(default, str)}
        self.override(parse_assignments(assignments, as_text=as_text), "--set")

    def keys(self, stage: str, *keys: str | int) -> Keys:
        return ("stages", self._positions[stage], *keys)

    def place(self, stage: str, *keys: str | int) -> str:
        return self.document.place(*self.keys(stage, *keys))

    def _references(self, stage: Stage) -> Iterator[Reference]:
        for at, text in references.texts(stage.options):
            keys = self.keys(stage.id, "with", *at)
            if stage.uses != "shell" and "${" in references.REFERENCE.sub("", text):
                raise self.document.error(f"'{text:.60}' is not a reference", FORMS, *keys)
            for path in references.paths(text):
                match references.split(path):
                    case ["params", name, *_]:
                        self._require(name, self.params, "parameter", keys)
                    case ["stages", name, "outputs", *rest]:
                        self._require(name, self.stages, "stage", keys)
                        yield Reference(name, rest, keys)
                    case _:
                        raise self.document.error(f"unknown reference ${{{path}}}", FORMS, *keys)

    def _needs(self, stage: Stage) -> list[str]:
        for position, name in enumerate(stage.needs):
            self._require(name, self.stages, "stage", self.keys(stage.id, "needs", position))
        needs = [*stage.needs, *(reference.stage for reference in self.references[stage.id])]
        if stage.uses == "report" and not needs:
            needs = list(self.stages)[: self._positions[stage.id]]
        return list(dict.fromkeys(needs))

    def _require(self, name: str, known: Mapping[str, Any], what: str, keys: Keys) -> None:
        if name not in known:
            raise self.document.error(f"there is no {what} '{name}'", suggest(name, known), *keys)

    def _order(self) -> list[str]:
        """The file's own order, if that will do."""
        at = self._positions
        if all(at[need] < at[name] for name, needs in self.needs.items() for need in needs):
            return list(self.stages)
        try:
            return list(TopologicalSorter(self.needs).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            problem = "these stages form a cycle: " + " needs ".join(cycle)
            remedy = "Remove one of these needs or references."
            raise InputError(problem, remedy, self.place(cycle[0])) from None
