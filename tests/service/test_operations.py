import asyncio
import json

import pytest
from mcp import Client
from prometheus_client.parser import text_string_to_metric_families

from gyre.service.operations import OPERATIONS
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.site import load_site
from tests.flow_cases import poiseuille
from tests.projects import write
from tests.releases import HOUR, SITE, env
from tests.service.servers import NOW, SECRET

pytestmark = pytest.mark.slow


def test_a_solve_is_a_dagster_run_whose_result_the_command_finds_stored(api, station, gyre):
    job = api.finished(api.submit("/jobs/solve", {"case": "pipe", "gradients": True}))

    result = api.read(f"/jobs/{job['id']}/result")
    assert result["outputs"]["drop"] == pytest.approx(1.6)
    assert result["gradients"]["drop"]["nu"] == pytest.approx(16)
    assert len(job["dagster_run_ids"]) == 1
    assert b"<VTKFile" in api.get(f"/api/v1/jobs/{job['id']}/flow.vtu").content[:100]
    again = json.loads(gyre("solve", "pipe", "--gradients", "--json", cwd=station.root).stdout)
    assert again["provenance"]["cache_hit"]


def test_sweeps_order_studies_and_presets_are_solved(api):
    swept = api.result("/jobs/sweep", {"case": poiseuille(), "vary": {"U": [1, 2]}})
    studied = api.result("/jobs/order-study", {"case": "pipe", "degrees": [2, 3]})
    preset = api.result("/jobs/solve", {"case": api.read("/presets/cylinder")["case"], "degree": 5})

    assert [point["outputs"]["drop"] for point in swept["points"]] == pytest.approx([1.6, 3.2])
    assert [point["degree"] for point in studied["points"]] == [2, 3]
    assert preset["outputs"]["cd"] == pytest.approx(5.5795, rel=1e-3)


def test_a_pipeline_that_fails_its_gate_keeps_its_record(api):
    job = api.finished(api.submit("/pipelines/study/runs", {"set": {"U": 9}}))

    stages = api.read(f"/jobs/{job['id']}/result")["stages"]
    assert job["status"] == "failed"
    assert [stage["status"] for stage in stages.values()] == ["succeeded", "failed"]


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("/jobs/solve", {"case": "pipe", "degre": 4}, 422, "degree"),
        ("/jobs/solve", {"case": "pip"}, 404, "pipe"),
        ("/jobs/solve", {"case": poiseuille(degree=40)}, 422, "12"),
        ("/jobs/sweep", {"case": "pipe", "vary": {"U": "0:1:1000000000"}}, 422, "100,000"),
        ("/pipelines/study/runs", {"set": {"u": 2}}, 422, "'U'"),
        ("/jobs/solve", {"case": "x" * 2_000_000}, 413, "bytes"),
    ],
    ids=["option", "name", "degree", "points", "parameter", "size"],
)
def test_a_wrong_request_is_refused_at_once_with_its_remedy(api, path, body, status, said):
    before = api.read("/jobs")["jobs"]

    answer = api.ask(path, body)

    assert (answer.status_code, answer.json()["status"]) == (status, "failed")
    assert said in answer.text
    assert api.read("/jobs")["jobs"] == before


def test_a_body_of_no_stated_length_is_cut_off_at_the_limit(api):
    chunks, headers = (b" " * 100_000 for _ in range(11)), {"content-type": "application/json"}

    answer = api.post("/api/v1/jobs/solve", content=chunks, headers=headers)

    assert (answer.status_code, answer.json()["status"]) == (413, "failed")


def test_a_forecast_is_the_commands_and_leads_to_its_evidence(api, station, gyre):
    forecast = api.read("/sites/yard/forecast")
    summary, why = api.read("/sites/yard/summary"), api.read("/sites/yard/why", variable="temp_c")

    printed = gyre("predict", "yard", "--json", cwd=station.root, env=env(NOW)).stdout
    assert forecast == json.loads(printed)
    assert forecast["release_ids"] == [summary["release_id"]] == [why["release_id"]]
    assert summary["next_hour_temp_c"] == forecast["hourly"][0]["values"]["temp_c"]
    assert not any(isinstance(value, dict | list) for value in summary.values())
    assert why["release_id"] in json.dumps(api.read("/sites/yard/releases"))
    assert len(api.read("/sites/yard/forecast", hours=3)["hourly"]) == 3


def test_a_forecast_that_the_caller_has_is_not_sent_again(api):
    tag = api.get("/api/v1/sites/yard/forecast").headers["etag"]

    assert api.get("/api/v1/sites/yard/forecast", headers={"if-none-match": tag}).status_code == 304


def test_an_earlier_issue_time_gets_the_document_that_was_served_then(api, station):
    served = station.serve(NOW - 5 * HOUR)

    asked = api.read("/sites/yard/forecast", at=served["issued_at"])

    assert asked["hourly"] == served["hourly"]
    assert not asked["reconstructed"]


def test_consoles_uploads_reach_the_archive_once_and_only_with_the_secret(api, station):
    place = SITE.partition("observations:")[0]
    write(station.root, {"sites/shed.yaml": place + "observations: [{service: upload}]"})
    earlier = f"{NOW - HOUR:%Y-%m-%d+%H:%M:%S}"
    ecowitt = {"PASSKEY": "AB12", "dateutc": "now", "tempinf": "70", "tempf": "50"}

    answers = [
        api.post("/api/v1/upload/shed/another-secret-of-some-length", data=ecowitt | {"tempf": 9}),
        api.post(f"/api/v1/upload/yard/{SECRET}", data=ecowitt),
        api.post(f"/api/v1/upload/shed/{SECRET}", data=ecowitt),
        api.post(f"/api/v1/upload/shed/{SECRET}", data=ecowitt),
        api.get(f"/api/v1/upload/shed/{SECRET}&dateutc={earlier}&tempf=41&windspeedmph=10"),
    ]

    assert [answer.status_code for answer in answers] == [403, 403, 200, 200, 200]
    assert [answer.json()["new_readings"] for answer in answers[2:]] == [1, 0, 1]
    site = load_site(station.root / "sites" / "shed.yaml")
    readings = load_archive(site, NOW, station.var).observations.sort("time")
    assert readings["temp_c"].to_list() == pytest.approx([5, 10])
    assert readings["wind_speed_ms"][0] == pytest.approx(4.4704)
    assert SECRET not in api.log.read_text() + api.get("/metrics").text


def test_metrics_count_requests_by_operation(api):
    def count():
        families = text_string_to_metric_families(api.get("/metrics").text)
        labels = {"operation": "list_cases", "status": "200"}
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if (s.name, s.labels) == ("gyre_requests_total", labels)
        )

    before = count()
    api.read("/cases")

    assert count() == before + 1


def test_the_official_client_solves_and_forecasts_through_the_tools(api):
    async def converse():
        async with Client(str(api.base_url.join("/mcp"))) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            job = await call("submit_solve", request={"case": "pipe", "set": {"U": 3}})
            while not job["finished_at"]:
                job = await call("get_job", job=job["id"], wait_s=30)
            return (
                {tool.name for tool in (await client.list_tools()).tools},
                await call("get_result", job=job["id"]),
                await call("get_summary", site="yard"),
                await client.call_tool("get_summary", {"site": "yrad"}),
            )

    names, result, summary, refusal = asyncio.run(converse())

    assert names == {operation.name for operation in OPERATIONS}
    assert result["outputs"]["drop"] == pytest.approx(4.8)
    assert summary == api.read("/sites/yard/summary")
    assert refusal.is_error
    assert "yard" in refusal.structured_content["error"]["remedy"]
