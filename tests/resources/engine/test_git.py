import re

import pytest

from gyre_resources.engine.git import revision
from tests.projects import commit, write


@pytest.fixture
def checkout(tmp_path):
    return write(tmp_path, {"gyre/main.py": "a = 1", ".gitignore": "*.log"})


def test_the_revision_is_the_commit_until_the_tree_differs(checkout):
    head = commit(checkout)
    seen = [revision(checkout)]
    for edit in ({"gyre/main.py": "a = 2"}, {"gyre/main.py": "a = 3"}, {"new/file.py": ""}):
        seen.append(revision(write(checkout, edit)))

    assert seen[0] == head
    assert all(re.fullmatch(rf"{head}\+dirty\.[0-9a-f]+", each) for each in seen[1:])
    assert len(set(seen)) == 4


def test_records_workflows_and_ignored_files_do_not_dirty_it(checkout):
    head = commit(checkout)

    for name in ("gyre_docs/records/a.json", ".github/workflows/a.yml", "var/a", "a.log"):
        assert revision(write(checkout, {name: "{}"})) == head


def test_without_git_it_is_the_version_and_a_digest_of_the_source(checkout):
    before = revision(checkout)

    assert re.fullmatch(r"\d+\.\d+\.\d+\+source\.[0-9a-f]+", before)
    assert revision(write(checkout, {"gyre/main.py": "a = 2"})) != before
