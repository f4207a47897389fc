import pytest

from tests.releases import Station


@pytest.fixture
def code(monkeypatch):
    """Sets the code version of every site's context."""

    def become(version):
        monkeypatch.setattr("gyre_resources.forecast.site.code_version", lambda *_: version)

    become("first")
    return become


@pytest.fixture
def station(tmp_path, code):
    return Station.create(tmp_path / "project")
