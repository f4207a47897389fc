"""A pipeline's stages as steps. All that can be known to be wrong is refused here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from gyre_kernels.core.errors import InputError
from gyre_kernels.pipelines.references import Lookup, fill, splice_condition, split, texts
from gyre_kernels.pipelines.shell_text import splice_command
from gyre_resources.core.names import suggest
from gyre_resources.core.steps import Binding, Clock, Json, Result, StageType, Step
from gyre_resources.pipelines.file import Pipeline, Stage

# Options that are code: what a reference brings goes into a second option, as a variable.
SPLICED = {"shell": ("run", "env", splice_command), "assert": ("that", "values", splice_condition)}
UNKNOWN = "not_known_yet"


def pipeline_steps(pipeline: Pipeline, types: Mapping[str, StageType]) -> list[Step]:
    builder = _Builder(pipeline, types)
    return [builder.step(pipeline.stages[name]) for name in pipeline.order]


def step_name(pipeline: Pipeline, stage: str) -> str:
    return f"pipelines/{pipeline.name}/{stage}"


class _Builder:
    def __init__(self, pipeline: Pipeline, types: Mapping[str, StageType]) -> None:
        self.pipeline, self.types = pipeline, types
        self.folder = pipeline.document.folder
        self.outlines: dict[str, Json | None] = {}

    def step(self, stage: Stage) -> Step:
        if stage.uses not in self.types:
            place = self.pipeline.place(stage.id, "uses")
            problem = f"there is no stage type '{stage.uses}'"
            raise InputError(problem, suggest(stage.uses, self.types), place)
        self.check(stage)
        name = step_name(self.pipeline, stage.id)
        step = self.types[stage.uses].step(name, stage.uses, partial(self.bind, stage))
        upstream = {need: step_name(self.pipeline, need) for need in self.pipeline.needs[stage.id]}
        description = stage.description or step.description
        return replace(step, upstream=upstream, cache=stage.cache, description=description)

    def bind(self, stage: Stage, upstream: Mapping[str, Result], clock: Clock) -> Binding:
        def output(name: str, path: Sequence[str]) -> Any:
            outputs = self.types[self.pipeline.stages[name].uses].present(upstream[name])
            return _follow(outputs, path, f"stages.{name}.outputs")

        with self.located(stage):
            options = self.validate(stage, _filled(stage, self.lookup(output)))
            return self.types[stage.uses].bind(options, self.folder)

    def check(self, stage: Stage) -> None:
        """Bind the stage as far as that can be done without results."""
        for reference in self.pipeline.references[stage.id]:
            with self.located(stage, *reference.keys[3:]):
                outline = self.outlines[reference.stage]
                _follow(outline, reference.path, f"stages.{reference.stage}.outputs", outline=True)
        self.outlines[stage.id] = None
        stage_type = self.types[stage.uses]
        with self.located(stage):
            data = _filled(stage, self.lookup(lambda name, path: UNKNOWN))
            if self.pipeline.references[stage.id] and stage.uses not in SPLICED:
                self.check_keys(stage, data)
            elif options := self.check_keys(stage, data):
                stage_type.bind(options, self.folder)
                self.outlines[stage.id] = stage_type.outline(options, self.folder)

    def check_keys(self, stage: Stage, data: Json) -> BaseModel | None:
        """Validate, but excuse the options that wait for a result."""
        try:
            return self.types[stage.uses].options.model_validate(data)
        except ValidationError as failure:
            waiting = {keys[:1] for keys, text in texts(data) if UNKNOWN in text}
            excused = waiting | {()} if waiting else set()
            errors = [
                error
                for error in failure.errors()
                if error["type"] == "unknown_key" or error["loc"][:1] not in excused
            ]
            if errors:
                at = self.pipeline.keys(stage.id, "with")
                raise self.pipeline.document.explain(errors, *at) from None
            return None

    def validate(self, stage: Stage, data: Json) -> BaseModel:
        at = self.pipeline.keys(stage.id, "with")
        return self.pipeline.document.validate(self.types[stage.uses].options, data, *at)

    def lookup(self, output: Callable[[str, Sequence[str]], Any]) -> Lookup:
        def value(path: str) -> Any:
            root, *rest = split(path)
            if root == "params":
                return _follow(self.pipeline.params, rest, root)
            return output(rest[0], rest[2:])

        return value

    @contextmanager
    def located(self, stage: Stage, *keys: str | int) -> Iterator[None]:
        """Say which stage an error belongs to, unless it says so already."""
        try:
            yield
        except InputError as error:
            if error.place.startswith(self.pipeline.document.name):
                raise
            problem = ": ".join(filter(None, (error.place, error.problem)))
            place = self.pipeline.place(stage.id, "with", *keys)
            raise InputError(problem, error.remedy, place) from None


def _filled(stage: Stage, lookup: Lookup) -> Json:
    code, variables, splice = SPLICED.get(stage.uses, ("", "", splice_command))
    if not isinstance(text := stage.options.get(code), str):
        return dict(fill(stage.options, lookup))
    data: Json = fill({**stage.options, code: ""}, lookup)
    data[code], values = splice(text, lookup)
    if isinstance(data.setdefault(variables, {}), dict):
        data[variables] = data[variables] | values
    return data


def _follow(value: Any, path: Sequence[str], walked: str, *, outline: bool = False) -> Any:
    for key in path:
        if outline and value is None:
            break
        if isinstance(value, list) and key.removeprefix("-").isdecimal():
            if not -len(value) <= int(key) < len(value):
                raise InputError(f"{walked} has no item {key}", f"It has {len(value)}, from 0.")
            value = value[int(key)]
        elif isinstance(value, dict) and key in value:
            value = value[key]
        else:
            known = value if isinstance(value, dict) else ()
            raise InputError(f"{walked} has no '{key}'", suggest(key, known))
        walked += f".{key}"
    return value
