"""JSON Schemas of the files that users write, from the models that check them."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic.json_schema import models_json_schema

from gyre_assets.engine.graph import stage_types
from gyre_kernels.core.errors import InputError
from gyre_resources.core.files import write_json
from gyre_resources.core.names import suggest
from gyre_resources.core.steps import Json

KINDS = {
    "case": "gyre_resources.flow.case_file:CaseFile",
    "pipeline": "gyre_resources.pipelines.file:PipelineFile",
    "site": "gyre_resources.forecast.site:SiteFile",
}
DIALECT = "https://json-schema.org/draft/2020-12/schema"
REFERENCE = {"type": "string", "pattern": r"\$\{"}


def json_schema(kind: str) -> Json:
    if kind not in KINDS:
        raise InputError(f"there is no schema '{kind}'", suggest(kind, KINDS))
    schema = {"$schema": DIALECT, **resolve_name(KINDS[kind]).model_json_schema()}
    return _with_stage_types(schema) if kind == "pipeline" else schema


def write_schemas(project_folder: Path) -> list[str]:
    names = {kind: f"schemas/{kind}.json" for kind in KINDS}
    for kind, name in names.items():
        write_json(project_folder / name, json_schema(kind))
    return list(names.values())


def _with_stage_types(schema: Json) -> Json:
    """What may stand under `with` depends on `uses`, and any value may be a reference."""
    types = stage_types()
    options, shared = models_json_schema([(t.options, "validation") for t in types.values()])
    stage = schema["$defs"]["Stage"]
    stage["properties"]["uses"]["enum"] = list(types)
    stage["allOf"] = [
        {
            "if": {"properties": {"uses": {"const": name}}},
            "then": {"properties": {"with": options[stage_type.options, "validation"]}},
        }
        for name, stage_type in types.items()
    ]
    schema["$defs"] |= {name: _or_references(part) for name, part in shared["$defs"].items()}
    return schema


def _or_references(schema: Json) -> Json:
    def loosened(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        notes = {name: part[name] for name in ("description", "default") if name in part}
        return {**notes, "anyOf": [_or_references(part), REFERENCE]}

    nested = {key: loosened(schema[key]) for key in {"items", "additionalProperties"} & {*schema}}
    if "properties" in schema:
        nested["properties"] = {name: loosened(p) for name, p in schema["properties"].items()}
    for choice in schema.keys() & {"anyOf", "prefixItems"}:
        nested[choice] = list(map(loosened, schema[choice]))
    return schema | nested
