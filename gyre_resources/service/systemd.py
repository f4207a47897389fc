"""A deployment as a systemd user unit."""

import os
from collections.abc import Iterable
from pathlib import Path

from gyre_kernels.core.errors import InputError
from gyre_resources.service.deployments import BUILD_SITE, GYRE, STOP_S, Deployment

UNIT = """\
[Unit]
Description=Gyre deployment {name}
StartLimitIntervalSec=0

[Service]
Type=exec
WorkingDirectory={root}
Environment={places}
EnvironmentFile=-{folder}/secrets.env
UnsetEnvironment=DAGSTER_HOME
ExecStartPre={build}
ExecStart={serve}
ExecStartPost=-{smoke}
Restart=on-failure
RestartSec=10
TimeoutStartSec=900
TimeoutStopSec={stop_s}
KillMode=mixed
NoNewPrivileges=yes
StandardOutput=append:{log}
StandardError=inherit

[Install]
WantedBy=default.target
"""


def unit_path(deployment: Deployment) -> Path:
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return settings / "systemd" / "user" / f"gyre-{deployment.name}.service"


def unit_text(deployment: Deployment, host: str, port: int) -> str:
    def command(words: Iterable[str]) -> str:
        program, *arguments = map(_quoted, words)
        return " ".join([program, *(word.replace("$", "$$") for word in arguments)])

    # Inside the unit GYRE_VAR is the deployment's own, and `deploy` needs the project's.
    outer = ("/usr/bin/env", f"GYRE_VAR={deployment.project.var}")
    return UNIT.format(
        name=deployment.name,
        root=_literal(deployment.project.root),
        folder=_literal(deployment.folder),
        log=_literal(deployment.log),
        places=" ".join(_quoted(f"{name}={value}") for name, value in deployment.places.items()),
        build=command(BUILD_SITE),
        serve=command(deployment.serve_command(host, port)),
        smoke=command([*outer, *GYRE, "deploy", "smoke", "--name", deployment.name]),
        stop_s=STOP_S,
    )


def _literal(text: str | Path) -> str:
    if not str(text).isprintable() or str(text).endswith(("\\", " ")):
        raise InputError(f"a unit cannot hold {str(text)!r}", "Rename it.")
    return str(text).replace("%", "%%")


def _quoted(text: str) -> str:
    return '"' + _literal(text).replace("\\", "\\\\").replace('"', '\\"') + '"'
