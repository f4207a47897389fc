import shutil

import pytest
from playwright.sync_api import expect

from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.project import STARTER
from tests.processes import PATIENCE_S

pytestmark = pytest.mark.slow


def test_a_solve_materialised_from_the_lineage_shows_its_plot(tmp_path, dagster_dev, gyre, page):
    (tmp_path / "cases").mkdir()
    shutil.copy(SOURCE_ROOT / STARTER / "cases" / "cylinder.yaml", tmp_path / "cases")

    with dagster_dev(tmp_path) as server:
        page.goto(f"{server.url}/locations/gyre/asset-groups/cases__cylinder/lineage")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_text("Launched run").wait_for()
        server.wait_for(lambda: server.materialisations("cases/cylinder/solve"))
        page.goto(f"{server.url}/assets/cases/cylinder/solve?view=events")
        page.get_by_role("row").filter(has_text="plot").get_by_text("Show Markdown").first.click()
        plot = page.get_by_role("img", name="plot")
        expect(plot).to_be_visible(timeout=1000 * PATIENCE_S)

        assert plot.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
        assert page.get_by_text("5.579").count()

    assert "1 cached." in gyre("run", cwd=tmp_path).stdout
