import pytest

from gyre_assets.engine.graph import Graph
from gyre_kernels.core.errors import InputError
from gyre_resources.core.project import Project
from tests.projects import write

START = "params: {speed: 1}\nstages:\n  - {id: first, uses: shell, with: {run: echo 1}}\n  - "


@pytest.mark.parametrize(
    ("stage", "said"),
    [
        ("{id: b, uses: shel}", "no stage type 'shel'\nDid you mean 'shell'"),
        ("{id: b, uses: report, need: [first]}", "unknown key 'need'\nDid you mean 'needs'"),
        ("{id: b, uses: shell, with: {runs: x}}", "unknown key 'runs'\nDid you mean 'run'"),
        ("{id: b, uses: shell}", "'run' is missing"),
        ("{id: first, uses: report}", "'first' is used twice\n.*a.yaml:3"),
        ("{id: a/b, uses: report}", "cannot be an id"),
        ("{id: b, uses: report, needs: [frist]}", "no stage 'frist'\nDid you mean 'first'"),
        ("{id: b, uses: report, needs: b}", "cycle: b needs b"),
        ("{id: b, uses: report, needs: c}\n  - {id: c, uses: report, needs: b}", "cycle"),
        ("{id: b, uses: shell, with: {run: '${params.sped}'}}", "Did you mean 'speed'"),
        ("{id: b, uses: shell, with: {run: '${stage.first.outputs}'}}", "unknown reference"),
        ("{id: b, uses: shell, with: {run: '${stages.first.outputs.stdot}'}}", "mean 'stdout'"),
        ("{id: b, uses: report, with: {title: '${speed}'}}", "is not a reference"),
        ("{id: b, uses: assert, with: {that: 'speed > 1'}}", "unknown name 'speed'"),
        ("{id: b, uses: assert, with: {that: '${stages.first.outputs.json} >'}}", "with"),
        ("{id: b, uses: report, with: {titel: '${stages.first.outputs.json}'}}", "mean 'title'"),
        ("{id: b, uses: solve, with: {case: absent.yaml}}", "absent.yaml"),
    ],
)
def test_a_mistake_is_found_before_anything_runs(tmp_path, stage, said):
    good = "stages: [{id: a, uses: report}]"
    write(tmp_path, {"pipelines/a.yaml": START + stage, "pipelines/good.yaml": good})

    graph = Graph.of_project(Project.locate(tmp_path))

    with pytest.raises(InputError, match=said) as refusal:
        raise graph.broken["pipelines/a"]
    assert "a.yaml:4" in refusal.value.place
    assert refusal.value.remedy
    assert list(graph.steps) == ["pipelines/good/a"]
