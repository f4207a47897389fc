import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.project import STARTER
from tests.processes import PATIENCE_S

pytestmark = pytest.mark.slow

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[LOOPBACK_ONLY])
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE_S)
        yield page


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
