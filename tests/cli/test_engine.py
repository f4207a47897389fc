import json

import jsonschema
import pytest

from gyre_resources.core.documents import Document
from tests.projects import attempt_all, commit, git, ran, write

PIPELINE = """
params: {x: 1}
stages: [{id: a, uses: shell, with: {run: "echo ${params.x}", reads: []}}]
"""


@pytest.fixture
def starter(tmp_path, gyre_here):
    assert gyre_here("init", tmp_path / "new").returncode == 0
    return tmp_path / "new"


def schema(project, kind):
    found = json.loads((project / "schemas" / f"{kind}.json").read_text())
    jsonschema.Draft202012Validator.check_schema(found)
    return jsonschema.Draft202012Validator(found)


def test_a_new_project_is_sound_and_git_ignores_what_gyre_writes(starter, gyre_here):
    commit(starter)

    answer = json.loads(gyre_here("status", "--json", cwd=starter).stdout)
    write(starter, {"var/anything": ""})

    assert answer["status"] == "stale"
    assert answer["reasons"]["cases/cylinder/solve"] == ["it has not run yet"]
    assert answer["sites"]["demo"]["release"] == "none yet"
    assert {"dagster.yaml", "workspace.yaml"} <= set(git(starter, "ls-files").split())
    assert git(starter, "status", "--porcelain") == ""


def test_init_overwrites_nothing(starter, gyre_here):
    write(starter, {"cases/cylinder.yaml": "mine"})
    (starter / "dagster.yaml").unlink()

    done = gyre_here("init", starter)

    assert done.returncode == 2
    assert (starter / "cases/cylinder.yaml").read_text() == "mine"
    assert not (starter / "dagster.yaml").exists()


@pytest.mark.parametrize("kind", ["case", "pipeline", "site"])
def test_the_starters_files_name_their_schema_and_satisfy_it(starter, kind):
    validator, paths = schema(starter, kind), list((starter / f"{kind}s").glob("*.yaml"))

    assert paths
    for path in paths:
        assert f"$schema=../schemas/{kind}.json" in path.read_text()
        validator.validate(Document.read(path).data)
        assert not validator.is_valid(Document.read(path).data | {"unheard_of": 1})


def test_the_schema_knows_each_stage_types_options_and_allows_references(starter):
    def accepts(uses, **options):
        pipeline = {"stages": [{"id": "a", "uses": uses, "with": options, "needs": "b"}]}
        return schema(starter, "pipeline").is_valid(pipeline)

    assert accepts("solve", case="a.yaml", degree="${params.degree}")
    assert not accepts("solve", case="a.yaml", degree="high")
    assert not accepts("shell", case="a.yaml")
    assert not accepts("solver")


def test_gc_frees_only_what_nothing_needs(tmp_path, gyre_here, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"pipelines/p.yaml": PIPELINE}))
    runs = {x: attempt_all(tmp_path, {"p": {"x": x}})["a"] for x in (1, 2, 3, 4)}
    write(tmp_path, {"var/sites/a/release.json": json.dumps({"evidence": runs[2].key})})
    before = sorted(tmp_path.rglob("*"))

    dry = json.loads(gyre_here("gc", "--dry-run", "--json").stdout)
    assert sorted(tmp_path.rglob("*")) == before
    real = json.loads(gyre_here("gc", "--json").stdout)

    assert real["paths"] == dry["paths"]
    assert real["freed_bytes"] > 0
    # 1 is what the file asks for, 2 is named by a document, and 4 was the last to run.
    assert [x for x, run in runs.items() if not run.result.folder.exists()] == [3]
    assert [x for x in runs if ran(attempt_all(tmp_path, {"p": {"x": x}}))] == [3]
