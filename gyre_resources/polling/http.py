"""One polite request: it says who asks, retries what may pass, and never shows a key."""

import json
import logging
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from time import monotonic, sleep
from typing import Any, TypeVar
from urllib.parse import quote_plus

import httpx2

from gyre_kernels.core.errors import RunError
from gyre_kernels.polling.replies import MALFORMED
from gyre_resources.core.code import installed_version

T = TypeVar("T")

RETRY_AFTER_S = (2.0, 6.0)
LONGEST_PAUSE = timedelta(seconds=20)  # a longer wait is left to a later poll
THROTTLED_FOR, LONGEST_WAIT = timedelta(minutes=15), timedelta(days=1)
MOST_BYTES = 50_000_000


def _hide_keys(record: logging.LogRecord) -> bool:
    """httpx2 logs each URL that it asks for."""
    record.msg, record.args = re.sub(r"apikey=[^&\s]+", "apikey=***", record.getMessage()), ()
    return True


for _name in ("httpx2", "httpcore2.http11"):
    logging.getLogger(_name).addFilter(_hide_keys)


class ServiceError(RunError):
    """`wait` is how long the service wants to be left alone, if it said so."""

    def __init__(self, problem: str, passing: bool = False, wait: timedelta | None = None) -> None:
        super().__init__(problem)
        self.passing, self.wait = passing, wait


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx2.Headers
    text: str

    def json(self) -> Any:
        return json.loads(self.text)

    def time_until(self, header: str) -> timedelta | None:
        """By the service's own clock, so that a wrong one here does not matter."""
        with suppress(KeyError, ValueError, TypeError, OverflowError):
            if self.headers[header].isdigit():
                return min(timedelta(seconds=int(self.headers[header])), LONGEST_WAIT)
            then, now = (parsedate_to_datetime(self.headers[name]) for name in (header, "Date"))
            return max(timedelta(0), min(then - now, LONGEST_WAIT))
        return None


class Session:
    def __init__(self, timeout_s: float = 20) -> None:
        self._client = httpx2.Client(timeout=timeout_s, follow_redirects=True, max_redirects=5)
        self._deadline_s = 3 * timeout_s

    def close(self) -> None:
        self._client.close()

    def pause(self, seconds: float) -> None:
        sleep(seconds)

    def get(
        self,
        url: str,
        params: Mapping[str, str | float | None],
        read: Callable[[Reply], T],
        *,
        contact: str | None = None,
        key_env: str | None = None,
        if_modified_since: str | None = None,
        retry: bool = True,
    ) -> T:
        """What `read` makes of the reply. One that it cannot read is retried as if lost."""
        key = os.environ.get(key_env, "").strip() if key_env else None
        if key == "":
            raise ServiceError("the variable that api_key_env names is not set")
        agent = f"gyre/{installed_version('gyre-dagster')} {contact or ''}".strip()
        headers = {"User-Agent": agent, "If-Modified-Since": if_modified_since}
        pauses_s = list(RETRY_AFTER_S if retry else ())
        while True:
            try:
                return self._once(url, {**params, "apikey": key}, headers, read, key)
            except ServiceError as error:
                if (
                    not (error.passing and pauses_s)
                    or (error.wait or LONGEST_PAUSE) > LONGEST_PAUSE
                ):
                    raise
                self.pause(max(pauses_s.pop(0), error.wait.total_seconds() if error.wait else 0))

    def _once(
        self,
        url: str,
        params: Mapping[str, str | float | None],
        headers: Mapping[str, str | None],
        read: Callable[[Reply], T],
        key: str | None,
    ) -> T:
        def told(text: object) -> str:
            text = str(text)
            text = text.replace(key, "***").replace(quote_plus(key), "***") if key else text
            return " ".join("".join(c if c.isprintable() else " " for c in text[:200]).split())

        try:
            reply = self._fetch(url, _given(params), _given(headers))
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ServiceError(f"no whole reply: {told(error)}", passing=True) from None
        if reply.status >= 400:
            wait = reply.time_until("Retry-After")
            wait = THROTTLED_FOR if wait is None and reply.status == 429 else wait
            problem = f"HTTP {reply.status}: {told(_reason(reply))}".removesuffix(": ")
            raise ServiceError(problem, reply.status == 429 or reply.status >= 500, wait)
        try:
            return read(reply)
        except MALFORMED as error:
            problem = f"the reply is not as documented ({type(error).__name__}: {told(error)})"
            raise ServiceError(problem, passing=True) from None

    def _fetch(self, url: str, params: dict[str, Any], headers: dict[str, str]) -> Reply:
        body, end_s = bytearray(), monotonic() + self._deadline_s
        with self._client.stream("GET", url, params=params, headers=headers) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MOST_BYTES or monotonic() > end_s:
                    raise ServiceError("the reply does not end")
        return Reply(response.status_code, response.headers, body.decode(errors="replace"))


def _given(values: Mapping[str, T | None]) -> dict[str, T]:
    return {name: value for name, value in values.items() if value is not None}


def _reason(reply: Reply) -> str:
    with suppress(*MALFORMED):
        return str(reply.json()["reason"])
    return "" if reply.text.lstrip().startswith("<") else reply.text
