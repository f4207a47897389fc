"""Zensical turns the Markdown into pages, with their navigation and their search."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from markupsafe import Markup, escape

from gyre_docs.builder.evidence import THEME
from gyre_kernels.core.errors import RunError
from gyre_resources.core.processes import describe_exit, tethered

Navigation = list[Any]  # of a page's file, or of {label: a file or a Navigation}

# A browser lets a page that was opened from disk start a worker from a blob, but not from a file.
# The generator takes a script of this name in place of one that it would fetch from the network.
WORKER_SHIM = "static/iframe-worker.js"
_SHIM = """if (location.protocol === "file:") {
  const source = URL.createObjectURL(new Blob([%s]));
  window.Worker = class extends Worker { constructor() { super(source); } };
}
"""


@contextmanager
def generating(folder: Path, title: str, navigation: Navigation, footer: Markup) -> Iterator[None]:
    """From `folder`/docs to `folder`/site, in another process while the block runs."""
    shutil.copytree(THEME / "static", folder / "docs" / "static")
    shutil.copytree(THEME / "overrides", folder / "overrides")
    settings = yaml.safe_load((THEME / "settings.yaml").read_bytes()) | {
        "site_name": str(escape(title)),
        "copyright": str(footer),
        "nav": navigation,
        "extra": {
            "generator": False,
            "homepage": "index.html",
            "polyfills": [{"path": WORKER_SHIM}],
        },
    }
    (folder / "mkdocs.yml").write_text(yaml.safe_dump(settings), "utf-8")
    command, log = [sys.executable, "-P", "-m", "zensical", "build"], folder / "log"
    with (
        log.open("wb") as output,
        tethered(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT) as process,
    ):
        yield
    if process.returncode:
        problem = f"the site's generator {describe_exit(process.returncode)}"
        raise RunError(problem, log.read_text("utf-8", errors="replace")[-2000:])
    (worker,) = (folder / "site").glob("assets/javascripts/workers/search.*.js")
    (folder / "site" / WORKER_SHIM).write_text(_SHIM % json.dumps(worker.read_text("utf-8")))
