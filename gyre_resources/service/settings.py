"""Where the service listens, whom it admits, and how much it takes on."""

import os
import re
import socket
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from ipaddress import ip_address

from gyre_kernels.core.errors import InputError

TOKEN, UPLOAD_SECRET, ALLOW_SHELL = (
    "GYRE_TOKEN",
    "GYRE_UPLOAD_SECRET_",
    "GYRE_PIPELINES_ALLOW_SHELL",
)
MAKE_SECRET = "Make one with `openssl rand -hex 12`."


@dataclass(frozen=True)
class Limits:
    workers: int = 2
    queued_jobs: int = 100
    job_time_s: float = 3600
    body_bytes: int = 1_000_000
    kept_jobs: int = 1000


@dataclass(frozen=True)
class Access:
    token: str = field(default="", repr=False)
    upload_secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # by variable
    allow_shell: bool = False

    @classmethod
    def take(cls, environment: MutableMapping[str, str]) -> "Access":
        """The secrets leave the environment, so that no job inherits them."""
        names = [name for name in environment if name == TOKEN or name.startswith(UPLOAD_SECRET)]
        secrets = {name: secret for name in names if (secret := environment.pop(name).strip())}
        for name, secret in secrets.items():
            # An upload's secret stands in a URL, which no console encodes.
            if not re.fullmatch("[!-~]{16,}" if name == TOKEN else "[A-Za-z0-9_-]{16,}", secret):
                problem = "a secret needs 16 or more letters, digits, - or _"
                raise InputError(problem, MAKE_SECRET, name)
        return cls(secrets.pop(TOKEN, ""), secrets, environment.get(ALLOW_SHELL) == "1")

    def upload_secret(self, site: str) -> str:
        return self.upload_secrets.get(secret_variable(site), "")

    def require_for(self, host: str) -> None:
        if not (self.token or is_loopback(host)):
            problem = f"listening on '{host}' would let the network in without a token"
            raise InputError(problem, f"Set {TOKEN}. {MAKE_SECRET}", "--host")


def secret_variable(site: str) -> str:
    return UPLOAD_SECRET + re.sub("[^A-Z0-9]", "_", site.upper())


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        problem = f"cannot listen on port {port} of {host}: {cause}"
        raise InputError(problem, "Choose another --port or --host.") from None


def local_url(listener: socket.socket) -> str:
    """How this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
