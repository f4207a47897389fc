import codecs

import pytest

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import MAX_FILE_BYTES, Document, Model, parse_assignments

TEXT = "name: Västerås\nsteps:\n  - {size: 1e-3}\n  - size: 2\nnote: |\n  one\n  two\n"
DATA = {"name": "Västerås", "steps": [{"size": 0.001}, {"size": 2}], "note": "one\ntwo\n"}


class Part(Model):
    size: float


class Whole(Model):
    name: str
    steps: tuple[Part, ...] = ()
    note: str = ""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "a.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return Document.read(tmp_path / "a.yaml")

    return read


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-16"),
        f"---\n{TEXT}...\n".encode(),
        f"\n# A title\n\n{TEXT}\n\n---\n".encode(),
    ],
    ids=["plain", "BOM", "BOM and CRLF", "CR", "UTF-16", "markers", "padding"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content).data == DATA


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1e-3", 0.001),
        ("1E3", 1000.0),
        ("-.5", -0.5),
        ("+2", 2),
        ("18:00", "18:00"),
        ("no", "no"),
        ("01234", "01234"),
        ("2026-03-01", "2026-03-01"),
        ("TRUE", True),
        ("'1e-3'", "1e-3"),
    ],
)
def test_a_value_means_what_a_person_would_take_it_to(read, written, meant):
    value = read(f"a: {written}").data["a"]

    assert (value, type(value)) == (meant, type(meant))


def test_aliases_and_merges_work(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}").data["b"] == {"x": 1, "y": 3}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60)
)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("name: a\nsteps: []\nname: b", "a.yaml:3: the key 'name' is repeated\n.*line 1"),
        ("name: a\nstep: []", "a.yaml:2: step: unknown key 'step'\nDid you mean 'steps'"),
        ("name: a\nsteps:\n- size: 1\n- size: big", r"a.yaml:4: steps\[1\].size: 'big' is not"),
        ("name: a\nsteps: [{size: 1e999}]", "a.yaml:2: .*finite"),
        ("steps: []", "'name' is missing"),
        ("name: a\nsteps:\n\t- size: 1", "a.yaml:3: not valid YAML.*\n.*tabs"),
        ("name: a\n---\nname: b", "a second document"),
        ("name: !!python/name:os.getcwd", "tag .* is not supported"),
        ("name: &a [*a]", "unknown alias"),
        ("# nothing", "the file is empty"),
        ("name: Västerås".encode("latin-1"), "Save the file as UTF-8"),
        (BOMB, "too large"),
        (MERGE_BOMB, "too large"),
        ("name: " + "[" * 100, "nested more than"),
        (b" " * (MAX_FILE_BYTES + 1), "too large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_place_and_a_remedy(read, content, said):
    with pytest.raises(InputError, match=f"(?s){said}") as refusal:
        read(content).parse(Whole)

    assert refusal.value.place.startswith("a.yaml")
    assert refusal.value.remedy


def test_options_read_as_values_in_a_file_do():
    given = ["a=1e-3", "b = [1, 2]", "c=x=y", "version=1.10"]

    values = parse_assignments(given, as_text={"version"})

    assert values == {"a": 0.001, "b": [1, 2], "c": "x=y", "version": "1.10"}


@pytest.mark.parametrize("given", [["a"], ["=1"], ["a="], ["a=1", "a=2"]])
def test_an_option_that_sets_nothing_or_twice_is_refused(given):
    with pytest.raises(InputError, match="--set"):
        parse_assignments(given)
