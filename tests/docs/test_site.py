import json
import re
import shutil
import sys
from urllib.parse import unquote, urlsplit

import pytest

from gyre_resources.core.code import SOURCE_ROOT, STEP_PACKAGES
from tests.flow_cases import poiseuille
from tests.processes import free_port, started, wait_for
from tests.projects import write
from tests.releases import DAY, START, Station, env

pytestmark = pytest.mark.slow

NOW = START + 10 * DAY
TEXT = "<img src=x onerror=alert(1)> {{ 7*7 }} **not bold** [no](link)"
PIPELINE = """
stages:
  - {id: speeds, uses: sweep, with: {case: ../cases/a <b>.yaml, vary: {U: [1, 2]}}}
  - {id: secret, uses: shell, with: {run: echo swordfish, reads: []}}
  - {id: site, uses: docs}
"""
LINKS = "nodes => nodes.map(node => node.href || node.src)"


@pytest.fixture(scope="module")
def project(tmp_path_factory, gyre):
    root = tmp_path_factory.mktemp("site")
    event = {TEXT: {"variable": "temp_c", "below": 5}}
    Station.create(root, days=11, settings=f"events: {json.dumps(event)}\n")
    case = json.dumps(poiseuille(description=TEXT))
    write(root, {"cases/a <b>.yaml": case, "pipelines/study.yaml": PIPELINE})
    done = gyre("run", cwd=root, env=env(NOW))
    assert done.returncode == 0, done.stderr
    return root


@pytest.fixture
def site(project):
    return project / "var" / "site"


def test_no_page_has_a_broken_link_an_error_or_a_stale_stamp(site, page):
    problems, links, anchors = [], set(), {}
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("requestfailed", lambda r: r.url.startswith("http") and problems.append(r.url))
    page.set_viewport_size({"width": 390, "height": 800})
    manifest = json.loads((site / "site-manifest.json").read_text())

    for path in sorted(set(site.rglob("*.html")) - {site / "404.html"}):
        page.goto(path.as_uri())
        links.update(page.eval_on_selector_all("a[href], img", LINKS))
        anchors[str(path)] = page.eval_on_selector_all("[id]", "nodes => nodes.map(n => n.id)")
        assert page.locator(".stamp").get_attribute("title") == manifest["revision"]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert not page.locator(".chart:not(:has(~ .mark))").count(), path

    assert len(anchors) == manifest["pages"]
    assert (problems, manifest["undrawn"]) == ([], [])
    for link in (urlsplit(link) for link in links if link.startswith("file:")):
        assert (site / unquote(link.path)).is_file(), link
        assert not link.fragment or unquote(link.fragment) in anchors[unquote(link.path)], link


def test_search_finds_a_page_from_disk_and_from_a_server(site, page):
    port = free_port()
    with started(
        [sys.executable, "-um", "http.server", "--bind", "127.0.0.1", port], site
    ) as server:
        wait_for(server.stdout.readline)
        for base in (site.as_uri(), f"http://127.0.0.1:{port}"):
            page.goto(f"{base}/index.html")
            page.locator(".md-search__button").click()
            page.get_by_role("combobox").fill("Ecowitt consoles")

            page.locator("ol a[href*='service.html']:not([class^='md-'])").first.click()

            page.wait_for_url(re.compile("service.html"))


def test_a_served_value_leads_to_its_release_evaluation_and_scores(site, page, project, gyre):
    asked = gyre("why", "yard", "temp_c", "--lead", 1, "--json", cwd=project, env=env(NOW))
    why = json.loads(asked.stdout)
    page.goto((site / "project/sites/yard/forecast.html").as_uri())

    page.locator("a.served").first.click()
    page.wait_for_url(re.compile(f"release-{why['release_id']}"))
    choice = page.locator("tr:has(:target)")
    assert why["method"] in choice.inner_text()
    choice.locator("a[href*='evaluation-']").first.click()
    page.wait_for_url(re.compile(f"evaluation-{why['evaluation_id']}"))

    assert page.locator("table.data td", has_text=why["method"]).count()


def test_users_text_stays_text_and_what_commands_print_stays_out(site, page):
    for path in (*site.glob("project/cases/*.html"), site / "project/sites/yard/forecast.html"):
        page.goto(path.as_uri())

        assert TEXT in page.locator("article").inner_text()
        assert not page.locator("img[src='x'], b").count()
    assert not any(b"swordfish" in path.read_bytes() for path in site.rglob("*") if path.is_file())


def test_a_site_is_built_again_only_if_it_is_stale_or_damaged(project, site, gyre):
    def status():
        done = gyre("run", "--json", cwd=project, env=env(NOW))
        return json.loads(done.stdout)["assets"]["pipelines/study/site"]

    assert status() == "cached"
    (site / "cases.html").unlink()
    assert (status(), (site / "cases.html").exists()) == ("succeeded", True)


def test_a_folder_of_other_files_is_not_built_over(tmp_path, gyre_here):
    write(tmp_path, {"mine/index.html": "mine"})

    assert gyre_here("docs", "build", "--out", "mine", cwd=tmp_path).returncode == 2
    assert (tmp_path / "mine" / "index.html").read_text() == "mine"


def test_editing_the_solver_unticks_its_studies_until_they_run_and_prose_does_not(tmp_path, gyre):
    for package in ("gyre", "gyre_docs", *STEP_PACKAGES):
        skipped = shutil.ignore_patterns("records")
        shutil.copytree(SOURCE_ROOT / package, tmp_path / package, ignore=skipped)

    def is_ticked(*commands, edited=None):
        if edited:
            with (tmp_path / edited).open("a") as file:
                file.write("\n# An edit\n")
        for command in (*commands, "docs build"):
            gyre(*command.split(), "--project", "gyre", cwd=tmp_path).check_returncode()
        study = (tmp_path / "gyre/var/site/studies/kovasznay.html").read_text("utf-8")
        (mark,) = set(re.findall('class="mark (\\w+)', study))
        return mark == "current"

    assert is_ticked("verify kovasznay")
    assert is_ticked(edited="gyre_docs/pages/method.md")
    assert not is_ticked(edited="gyre_kernels/flow/equation.py")
    assert is_ticked("verify kovasznay")
