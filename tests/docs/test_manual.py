"""The manual's commands, programs and files, run as a reader would on the starter."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

from gyre.cli.main import app
from gyre_docs.builder.evidence import PAGES
from gyre_resources.core.code import SOURCE_ROOT
from tests.processes import environment

MANUAL = sorted(PAGES.glob("*.md"))
README = SOURCE_ROOT / "README.md"
NAMED_FILE = re.compile(r"(?:#|//) (\S+\.\w+)\n")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def starter(tmp_path_factory, gyre):
    root = tmp_path_factory.mktemp("manual")
    for command in (["init"], ["backtest", "demo"], ["promote", "demo"]):
        gyre(*command, cwd=root).check_returncode()
    return root


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in MANUAL if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.stem,
)
def test_a_pages_examples_run(page, starter, tmp_path):
    root, programs = shutil.copytree(starter, tmp_path / "project"), []
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        settings = environment({"PATH": path})
        done = subprocess.run(command, cwd=root, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"

    for language, text in blocks(page):
        if named := NAMED_FILE.match(text):
            (root / named[1]).write_text(text[named.end() :], "utf-8")
        elif language == "sh":
            run("sh", "-ec", text)
        elif language == "python":
            programs.append(text)
        elif language == "yaml":
            assert yaml.compose(text)
    run(sys.executable, "-c", "\n".join(programs))


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.stem)
def test_commands_that_are_only_shown_exist_with_those_options(page):
    shown = "".join(text for language, text in blocks(page) if language == "console")
    for line in re.findall(r"(?:\$|&&) gyre ([^&#\n]*)", shown):
        command, words = typer.main.get_command(app), shlex.split(line)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts}

        assert {word for word in words if word.startswith("--")} <= known, line


def test_the_readme_and_the_index_list_every_page_and_their_links_lead_somewhere():
    for listing in (README, PAGES / "index.md"):
        links = re.findall(r"\]\((?!http)([^)#]+)", listing.read_text("utf-8"))
        targets = {(listing.parent / link).resolve() for link in links}

        assert all(target.exists() for target in targets)
        assert set(MANUAL) - {PAGES / "index.md"} <= targets
