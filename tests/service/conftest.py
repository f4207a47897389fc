import pytest

from tests.service.servers import NOW, SECRET, create_project, serving


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    station = create_project(tmp_path_factory.mktemp("service") / "project")
    station.release("bias_corrected", NOW)
    return station


@pytest.fixture(scope="module")
def api(station):
    with serving(station.root, GYRE_UPLOAD_SECRET_SHED=SECRET) as client:
        yield client
