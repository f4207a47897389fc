"""A program that, for each line of parameters, runs the project here and then forces it elsewhere.

Each run is a fork that imports Gyre anew, as a new process would, but finds its libraries loaded.
"""

import json
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

from tests.processes import forked

LIBRARIES = ("numpy", "polars", "pydantic.main", "scipy.linalg", "scipy.sparse.csgraph", "yaml")
SELECTION = ("cases", "pipelines", "sites/demo/observations")


def run(params):
    from gyre_resources.core.code import SOURCE_ROOT
    from tests.projects import attempt_all, ran

    def results(attempts):
        assert all(each.ok for each in attempts.values()), attempts
        return {
            name: {
                "outputs": each.result.outcome.outputs,
                "data_version": each.result.data_version,
                "files": {path.name: path.read_bytes().hex() for path in files(each)},
            }
            for name, each in attempts.items()
        }

    def files(attempt):
        return sorted(path for path in attempt.result.folder.rglob("*") if path.is_file())

    attempt = partial(attempt_all, Path.cwd(), {"p": params}, select=SELECTION, isolate=False)
    usual = attempt()
    with tempfile.TemporaryDirectory() as var:
        forced = results(attempt(var=Path(var), force=True))
    return {
        "source": str(SOURCE_ROOT),
        "ran": sorted(ran(usual)),
        "results": results(usual),
        "forced": forced,
        "revisions": [usual[name].result.provenance["revision"] for name in ran(usual)],
        "stored": {
            name: [f"var/store/steps/{each.slot}/stage.json", *map(str, files(each))]
            for name, each in usual.items()
        },
    }


if __name__ == "__main__":
    for library in LIBRARIES:
        import_module(library)
    for line in sys.stdin:
        print(json.dumps(forked(partial(run, json.loads(line)))), flush=True)
