"""The real service on loopback, and a client that waits for its jobs."""

import json
import signal
import subprocess
from contextlib import contextmanager, suppress

import httpx2

from tests.flow_cases import poiseuille
from tests.processes import PATIENCE_S, free_port, started_gyre, wait_for
from tests.projects import write
from tests.releases import DAY, START, Station, env

NOW = START + 10 * DAY
SECRET = "a-console-secret-of-some-length"
FILES = {
    "cases/pipe.yaml": json.dumps(poiseuille()),
    "pipelines/study.yaml": """
        params: {U: 1}
        stages:
          - {id: flow, uses: solve, with: {case: ../cases/pipe.yaml, set: {U: "${params.U}"}}}
          - {id: gentle, uses: assert, with: {that: "${stages.flow.outputs.drop} < 5"}}
    """,
    # It ends when a test lets it.
    "pipelines/waits.yaml": """
        stages:
          - id: wait
            uses: shell
            with: {run: "echo $$ >> started; until [ -e go ]; do sleep 0.05; done", cwd: ..}
    """,
}


def create_project(root):
    write(root, FILES)
    return Station.create(root, days=11)


class Api(httpx2.Client):
    def read(self, path, **params):
        return self.get(f"/api/v1{path}", params=params).raise_for_status().json()

    def ask(self, path, body):
        return self.post(f"/api/v1{path}", json=body)

    def submit(self, path, body):
        answer = self.ask(path, body)
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def finished(self, job):
        wait_for(lambda: self.read(f"/jobs/{job}", wait_s=5)["finished_at"], "the job")
        return self.read(f"/jobs/{job}")

    def result(self, path, body):
        job = self.finished(self.submit(path, body))
        assert job["status"] == "succeeded", job["error"]
        return self.read(f"/jobs/{job['id']}/result")


@contextmanager
def serving(root, *options, **settings):
    port, log = free_port(), root.with_name(f"{root.name}.log")
    with (
        log.open("a") as out,
        started_gyre(
            "serve", "--port", port, *options, cwd=root, env=env(NOW) | settings, stderr=out
        ) as process,
        Api(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=PATIENCE_S) as api,
    ):

        def is_up():
            assert process.poll() is None, log.read_text()
            with suppress(httpx2.TransportError):
                return api.read("/health")

        wait_for(is_up, "the service")
        api.process, api.log = process, log
        try:
            yield api
        finally:
            process.send_signal(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
