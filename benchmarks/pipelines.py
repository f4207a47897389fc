"""Gyre, DVC and Snakemake on one graph of 200 shell stages: 40 chains of five, each with an input.

Every tool is told which file each chain reads, and is timed as a whole process, in turn with the
others: with nothing to do; with nothing to do, after a comment was added to its pipeline file; and
with one input changed, which runs five stages. Each timed run must have run exactly the stages due.
Gyre's planning is also timed alone on 200 and 2,000 stored stages, and its start beside a script
that only imports Typer and pydantic.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks import harness
from benchmarks.harness import GYRE, Sample, interleave, measure, summarise
from gyre_assets.engine.graph import Graph
from gyre_assets.engine.planner import plan
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import Executor, run_steps

LENGTH = 5
PEERS = {"dvc": "dvc==3.68.*", "snakemake": "snakemake==9.27.*"}
QUIET = {"DVC_NO_ANALYTICS": "1", "PYTHONDONTWRITEBYTECODE": ""}

SNAKEFILE = """
wildcard_constraints: chain=r"\\d+", link=r"\\d+"

def source(wildcards):
    chain, link = wildcards.chain, int(wildcards.link)
    return f"out/{chain}_{link - 1}.txt" if link else f"inputs/{chain}.txt"

rule all:
    input: expand("out/{chain}_%d.txt", chain=range(%d))

rule stage:
    input: source
    output: "out/{chain}_{link}.txt"
    shell: "%s"
"""


def command(source: str, target: str, link: object) -> str:
    """Every stage's work. The log, which no tool knows of, counts the stages that really ran."""
    return f"(cat {source}; echo {link}) > {target} && echo >> ran.log"


@dataclass(frozen=True)
class Tool:
    folder: Path
    pipeline_file: str
    command: Sequence[object]

    def run(self, due: int) -> Sample:
        (self.folder / "ran.log").write_text("")
        sample = measure(self.command, self.folder, QUIET)
        ran = (self.folder / "ran.log").read_text().count("\n")
        assert ran == due, f"{self.folder.name} ran {ran} stages, not {due}"
        return sample

    def after_a_comment(self) -> Sample:
        with (self.folder / self.pipeline_file).open("a") as file:
            file.write("# A comment.\n")
        return self.run(due=0)

    def after_a_new_input(self) -> Sample:
        (self.folder / "inputs" / "0.txt").write_text(f"{time.time_ns()}\n")
        return self.run(due=LENGTH)


def repository(folder: Path, chains: int) -> Path:
    (folder / "inputs").mkdir(parents=True)
    for chain in range(chains):
        (folder / "inputs" / f"{chain}.txt").write_text(f"{chain}\n")
    (folder / ".gitignore").write_text("ran.log\nout/\n")
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def links(chains: int) -> list[tuple[int, int]]:
    return list(itertools.product(range(chains), range(LENGTH)))


def write_gyre(folder: Path, chains: int) -> Path:
    def stage(chain: int, link: int) -> dict[str, Any]:
        first, earlier = f"inputs/{chain}.txt", f"${{stages.s{chain}_{link - 1}.outputs.out}}/n"
        run = command(earlier if link else first, '"$GYRE_OUT/n"', link)
        options = {"run": run, "cwd": "..", "reads": [] if link else [f"../{first}"]}
        return {"id": f"s{chain}_{link}", "uses": "shell", "with": options}

    (repository(folder, chains) / "pipelines").mkdir()
    stages = list(itertools.starmap(stage, links(chains)))
    (folder / "pipelines" / "chains.yaml").write_text(yaml.safe_dump({"stages": stages}))
    return folder


def gyre(folder: Path, chains: int) -> Tool:
    tool = Tool(write_gyre(folder, chains), "pipelines/chains.yaml", [*GYRE, "run"])
    tool.run(due=chains * LENGTH)
    return tool


def dvc(folder: Path, chains: int, program: Path) -> Tool:
    (repository(folder, chains) / "out").mkdir()
    stages = {}
    for chain, link in links(chains):
        source = f"out/{chain}_{link - 1}.txt" if link else f"inputs/{chain}.txt"
        target = f"out/{chain}_{link}.txt"
        stage = {"cmd": command(source, target, link), "deps": [source], "outs": [target]}
        stages[f"s{chain}_{link}"] = stage
        subprocess.run(command(source, target, link), shell=True, cwd=folder, check=True)
    (folder / "dvc.yaml").write_text(yaml.safe_dump({"stages": stages}))
    for step in ("init", "config core.check_update false", "commit --force"):
        measure([program, *step.split()], folder, QUIET)
    return Tool(folder, "dvc.yaml", [program, "repro", "--quiet"])


def snakemake(folder: Path, chains: int, program: Path) -> Tool:
    shell = command("{input}", "{output}", "{wildcards.link}")
    (repository(folder, chains) / "Snakefile").write_text(SNAKEFILE % (LENGTH - 1, chains, shell))
    tool = Tool(folder, "Snakefile", [program, "--cores=all", "--scheduler=greedy", "--quiet"])
    tool.run(due=chains * LENGTH)
    return tool


def compare(sides: dict[str, Callable[[], Sample]], repeats: int) -> dict[str, Any]:
    figures = {name: summarise(runs) for name, runs in interleave(sides, repeats, 1).items()}
    own = figures["gyre"]["wall_s"]
    ratios = {name: figures[name]["wall_s"] / own for name in sides if name != "gyre"}
    return {**figures, "ratios": ratios}


def planning(folder: Path, sizes: Sequence[int], repeats: int) -> dict[str, float]:
    """In this process, so that the time to start does not flatter the growth."""

    def time_s(project: Project) -> float:
        start = time.perf_counter()
        prospects = plan(Graph.of_project(project), Executor(project))
        elapsed_s = time.perf_counter() - start
        assert {prospect.status for prospect in prospects.values()} == {"cached"}
        return elapsed_s

    sides = {}
    for chains in sizes:
        project = Project.locate(write_gyre(folder / str(chains), chains))
        run_steps(list(Graph.of_project(project).steps.values()), project)
        sides[f"{chains * LENGTH}_stages_s"] = partial(time_s, project)
    best_s = {name: min(times) for name, times in interleave(sides, repeats, 1).items()}
    small_s, large_s = best_s.values()
    return {**best_s, "growth": large_s / small_s}


def start_up(tool: Tool, repeats: int) -> dict[str, Any]:
    sides = {
        "imports": partial(measure, [sys.executable, "-c", "import typer, pydantic"]),
        "help": partial(measure, [*GYRE, "--help"], env=QUIET),
        "idle_run": partial(tool.run, due=0),
    }
    figures = {name: summarise(runs) for name, runs in interleave(sides, repeats, 2).items()}
    for figure in figures.values():
        figure["times_the_imports"] = figure["wall_s"] / figures["imports"]["wall_s"]
    return figures


def main() -> None:
    arguments = harness.options(__doc__).parse_args()
    chains, repeats = (2, 1) if arguments.smoke else (40, arguments.repeats)
    peers = {name: harness.peer_environment(requirement) for name, requirement in PEERS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        tools = {
            "gyre": gyre(root / "gyre", chains),
            "dvc": dvc(root / "dvc", chains, peers["dvc"] / "dvc"),
            "snakemake": snakemake(root / "snakemake", chains, peers["snakemake"] / "snakemake"),
        }
        situations = {
            "nothing_to_do": partial(Tool.run, due=0),
            "comment_added": Tool.after_a_comment,
            "one_input_changed": Tool.after_a_new_input,
        }
        results = {
            name: compare({peer: partial(act, tool) for peer, tool in tools.items()}, repeats)
            for name, act in situations.items()
        }
        results["start_up"] = start_up(tools["gyre"], 3 * repeats)
        results["planning"] = planning(root / "plans", (chains, 10 * chains), repeats)
    versions = {name: harness.peer_version(folder, name) for name, folder in peers.items()}
    harness.write_record(
        "pipelines",
        results,
        subjects=["engine", "pipelines"],
        peers=versions,
        smoke=arguments.smoke,
    )


if __name__ == "__main__":
    main()
