"""The stage types that only pipelines have: `shell`, `assert` and `report`."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gyre_kernels.core.errors import InputError, RunError
from gyre_kernels.core.expressions import parse
from gyre_kernels.pipelines.references import as_text
from gyre_kernels.pipelines.summary import escape, summarise, table
from gyre_resources.core.documents import Model
from gyre_resources.core.steps import Binding, Check, Job, Json, Outcome, Result, StageType, Verdict
from gyre_resources.pipelines.file import OneOrMany
from gyre_resources.pipelines.shell import files_matching, run_command

MAX_INLINE_BYTES = 100_000

Text = Annotated[str, BeforeValidator(as_text)]


class ShellOptions(Model):
    run: str | Annotated[list[Text], Field(min_length=1)] = Field(
        description="A command for `sh`, or a program and its arguments."
    )
    cwd: Path | None = Field(None, description="Relative to this file; else the working directory.")
    env: dict[str, Text] = Field({}, description="Further environment variables.")
    timeout_s: float | None = Field(None, gt=0)
    reads: Annotated[list[Text] | None, OneOrMany] = Field(
        None,
        description="A promise that it reads only these files, folders or patterns, which are "
        "relative to this file. Without it, any change in the git work tree runs it again.",
    )


class AssertOptions(Model):
    that: Text = Field(description="The condition that must hold.")
    values: dict[str, Any] = Field({}, description="Names that the condition may use.")
    message: Text = Field("", description="What to say when it does not hold.")


class ReportOptions(Model):
    title: Text = "Report"


def bind_shell(options: ShellOptions, folder: Path) -> Binding:
    cwd = (folder / options.cwd.expanduser()).resolve() if options.cwd else Path.cwd()
    options = options.model_copy(update={"cwd": cwd})
    if options.reads is None:
        return Binding(options, work_tree=cwd)
    return Binding(options, files_matching(options.reads, folder))


def run_shell(options: ShellOptions, job: Job) -> Outcome:
    assert options.cwd
    stdout, out = job.folder / "stdout.txt", job.folder / "out"
    out.mkdir()
    # It may be an earlier stage that makes these, so they are not missed before now.
    if absent := [name for name, path in job.files.items() if not path.exists()]:
        raise InputError(f"`reads` names '{absent[0]}', which matches no file", "Check the path.")
    # What goes to stderr is commentary, such as timings, and no part of the result.
    with tempfile.NamedTemporaryFile(dir=job.folder.parent) as stderr:
        run_command(
            options.run,
            cwd=options.cwd,
            env={**options.env, "GYRE_OUT": str(out)},
            stdout=stdout,
            stderr=Path(stderr.name),
            timeout_s=options.timeout_s,
            echo=job.progress,
        )
    outputs: Json = {"exit_code": 0}
    if stdout.stat().st_size <= MAX_INLINE_BYTES:
        outputs["stdout"] = stdout.read_bytes().decode(errors="replace").rstrip("\r\n")
        with suppress(ValueError, RecursionError):
            outputs["json"] = json.loads(outputs["stdout"])
    return Outcome(outputs)


def present_shell(result: Result) -> Json:
    paths = {"stdout_file": result.folder / "stdout.txt", "out": result.folder / "out"}
    return result.outcome.outputs | {name: str(path) for name, path in paths.items()}


def bind_assert(options: AssertOptions, folder: Path) -> Binding:
    parse(options.that).require(options.values)
    return Binding(options)


def run_assert(options: AssertOptions, job: Job) -> Outcome:
    passed = parse(options.that)(options.values)
    if not isinstance(passed, bool):
        raise RunError(f"'{options.that}' is {passed!r}, not true or false", "Use a comparison.")
    values = ", ".join(f"{name} = {value!r}" for name, value in options.values.items())
    summary = f"{options.that} is {as_text(passed)}" + (f" with {values}" if values else "")
    if options.message and not passed:
        summary = f"{options.message} ({summary})"
    outputs = {"passed": passed, "that": options.that, "values": options.values}
    return Outcome(outputs, checks={"holds": Verdict(passed, summary, options.values)})


def run_report(options: ReportOptions, job: Job) -> Outcome:
    """Built from results alone, so that it is the same whenever they are."""
    stages = {name: result.outcome.outputs for name, result in job.upstream.items()}
    versions = {name: result.data_version for name, result in job.upstream.items()}
    parts = [f"# {escape(options.title)}"]
    for name, outputs in stages.items():
        parts += [f"## {escape(name)}", summarise(outputs)]
    parts += ["## Data versions", table(["stage", "data version"], list(versions.items()))]
    report = {"format_version": 1, "title": options.title, "stages": stages, "versions": versions}
    (job.folder / "report.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    (job.folder / "report.json").write_text(json.dumps(report, indent=1) + "\n")
    return Outcome({"title": options.title, "stages": list(stages)})


def present_report(result: Result) -> Json:
    files = {"markdown": result.folder / "report.md", "json": result.folder / "report.json"}
    return result.outcome.outputs | {name: str(path) for name, path in files.items()}


STAGES = {
    "shell": StageType(
        ShellOptions,
        bind_shell,
        "Runs a command.",
        f"{__name__}:run_shell",
        ("pipelines",),
        present=present_shell,
        outline=lambda *_: dict.fromkeys(("exit_code", "stdout", "json", "stdout_file", "out")),
    ),
    "assert": StageType(
        AssertOptions,
        bind_assert,
        "Lets later stages run only while its condition holds.",
        f"{__name__}:run_assert",
        ("pipelines",),
        checks=(Check("holds", "The stage's condition is true.", blocking=True),),
        outline=lambda *_: dict.fromkeys(("passed", "that", "values")),
    ),
    "report": StageType(
        ReportOptions,
        lambda options, folder: Binding(options),
        "Summarises stages in Markdown and JSON.",
        f"{__name__}:run_report",
        ("pipelines",),
        present=present_report,
        outline=lambda *_: dict.fromkeys(("title", "stages", "markdown", "json")),
    ),
}
