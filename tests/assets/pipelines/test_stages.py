import json

import pytest

from tests.projects import attempt_all, commit, git, outputs, ran, statuses, write


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the pipeline, having first written its stages if any are given."""
    monkeypatch.chdir(tmp_path)

    def run(*stages, force=False, **params):
        if stages:
            lines = "".join(f"  - {stage}\n" for stage in stages)
            write(tmp_path, {"pipelines/p.yaml": f"params: {{x: 1}}\nstages:\n{lines}"})
        return attempt_all(tmp_path, {"p": params}, force=force)

    return run


def shell(name, command, more="reads: []", outer=""):
    return f"{{id: {name}, uses: shell, with: {{run: {json.dumps(command)}, {more}}}, {outer}}}"


def gate(name, that, more=""):
    return f"{{id: {name}, uses: assert, with: {{that: {json.dumps(that)}, {more}}}}}"


def test_a_reference_keeps_its_type_and_orders_the_stages(run):
    done = run(
        gate("gate", "true", "values: {v: '${stages.a.outputs.json.v[1]}', x: '${params.x}'}"),
        shell("a", """echo '{"v": [1, [2.5, true]]}'"""),
    )

    assert list(done) == ["a", "gate"]
    assert outputs(done)["gate"]["values"] == {"v": [2.5, True], "x": 1}


def test_a_value_in_a_condition_is_never_read_as_syntax(run):
    assert run(gate("g", "${params.x}**2 == 4"), x=-2)["g"].ok
    assert not run(gate("g", "'${params.x}' == 'a'"), x="b' == 'b' or 'a")["g"].ok


@pytest.mark.parametrize(
    ("stage", "said"),
    [
        (shell("bad", "echo sorry >&2; exit 3"), "exited with status 3\nsorry"),
        (shell("bad", "false\ntrue"), "exited with status 1"),
        (shell("bad", "kill -9 $$"), "signal 9"),
        (shell("bad", ["./absent"]), "cannot start"),
        (shell("bad", "sleep 600", "timeout_s: 0.01"), "took over 0.01 s"),
        (shell("bad", "true", "reads: data/*.csv"), "matches no file"),
        (
            gate("bad", "${params.x} > 5", "message: too slow"),
            "too slow (x > 5 is false with x = 1",
        ),
        (gate("bad", "${params.x} + 1"), "not true or false"),
    ],
)
def test_a_failure_skips_what_needs_it_and_nothing_else(run, stage, said):
    done = run(
        stage,
        shell("next", "true", outer="needs: bad"),
        shell("last", "echo ${stages.next.outputs.stdout}"),
        shell("aside", "true"),
    )

    assert list(statuses(done).values()) == ["failed", "skipped", "skipped", "succeeded"]
    assert said in done["bad"].trouble
    assert done["last"].cause == "pipelines/p/bad"


def test_the_same_result_stops_a_change_and_earlier_parameters_are_remembered(run):
    run(
        shell("half", "echo $((${params.x} / 2))"), shell("use", "echo ${stages.half.outputs.json}")
    )

    assert ran(run(x=0)) == {"half"}
    assert ran(run(x=4)) == {"half", "use"}
    assert ran(run(x=1)) == set()
    assert ran(run(force=True)) == {"half", "use"}


def test_an_uncached_stage_runs_every_time(run):
    run(shell("a", "echo 1", outer="cache: false"), shell("b", "true", outer="needs: a"))

    assert ran(run()) == {"a"}


def test_a_shell_stage_outside_a_work_tree_always_runs(run):
    run(shell("a", "true", ""))

    assert "no git work tree" in run()["a"].reasons[0]


def test_a_shell_stage_depends_on_all_that_git_does_not_ignore(run, tmp_path):
    write(tmp_path, {".gitignore": "*.log", "data/a.txt": "1", "work/.keep": ""})
    run(shell("a", "cat ../data/*", "cwd: ../work"))
    first = commit(tmp_path)
    run()

    write(tmp_path, {"notes.log": "ignored"})
    assert not ran(run())
    write(tmp_path, {"data/b.txt": "2"})
    assert run()["a"].reasons == ["the work tree changed: data/b.txt"]
    commit(tmp_path)
    assert not ran(run())
    write(tmp_path, {"data/a.txt": "3"})
    assert outputs(run())["a"]["stdout"] == "32"
    git(tmp_path, "checkout", "--force", first)
    back = run()
    assert (back["a"].status, outputs(back)["a"]["stdout"]) == ("cached", "1")


def test_later_stages_see_what_a_stage_changed_in_the_work_tree(run, tmp_path):
    commit(write(tmp_path, {"a.txt": "old"}))
    stages = shell("edit", "echo new > a.txt", ""), shell("use", "cat a.txt", "", "needs: edit")

    done = run(*stages)

    assert (done["edit"].key, outputs(done)["use"]["stdout"]) == (None, "new")
    assert done["use"].key


@pytest.mark.parametrize("reads", ["../data", "'../data/**/*.txt'", "['../d*']"])
def test_a_stage_that_names_what_it_reads_depends_on_that_alone(run, tmp_path, reads):
    write(tmp_path, {"data/[a].txt": "1"})
    run(shell("a", "true", f"reads: {reads}"))

    write(tmp_path, {"README.md": "news"})
    assert not ran(run())
    for name in ("data/[a].txt", "data/deep/.b.txt"):
        write(tmp_path, {name: "2"})
        assert ran(run()) == {"a"}


def test_files_pass_between_stages_through_the_store(run):
    make = shell("make", 'echo ${params.x} > "$GYRE_OUT/x.txt"')
    first = run(make, shell("use", "cat ${stages.make.outputs.out}/x.txt"))
    (first["make"].result.folder / "out" / "x.txt").unlink()

    assert ran(run()) == {"make"}
    assert outputs(run(x=7))["use"]["json"] == 7


def test_a_report_holds_the_earlier_stages_and_keeps_their_text_as_text(run):
    done = run(shell("a", "echo ${params.x}"), "{id: r, uses: report}", x="<b>|[a](b)")
    folder = done["r"].result.folder

    assert json.loads((folder / "report.json").read_text())["stages"] == {"a": outputs(done)["a"]}
    assert r"| stdout | &lt;b&gt;\|\[a\](b) |" in (folder / "report.md").read_text()
