"""Small projects, and runs of them that spare the start of Dagster."""

import subprocess
import textwrap

from gyre_assets.engine.graph import Graph
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import Executor


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=Gyre", "-c", "user.email=gyre@example.org"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "A state")
    return git(folder, "rev-parse", "HEAD").strip()


def attempt_all(folder, params=None, *, var=None, force=False, select=(), **options):
    """How each step fared, by the last part of its name."""
    project = Project(folder, var or folder / "var")
    graph = Graph.of_project(project, params)
    for error in graph.broken.values():
        raise error
    steps = (graph.select(select) if select else graph).steps
    with Executor(project, **options).session() as executor:
        return {
            name.rpartition("/")[2]: executor.attempt(step, force=force)
            for name, step in steps.items()
        }


def statuses(attempts):
    return {name: attempt.status for name, attempt in attempts.items()}


def ran(attempts):
    return {name for name, attempt in attempts.items() if attempt.reasons}


def outputs(attempts):
    return {name: attempt.result.outcome.outputs for name, attempt in attempts.items()}
