"""Dagster opens its SQLite files anew for every event. Here that is made cheap."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from sqlalchemy import Engine, event


@contextmanager
def logs_kept_open() -> Iterator[None]:
    """The last connection to close folds the write-ahead log into its file, so we keep one open."""
    kept: set[str] = set()

    def on_connect(connection: object, _: object) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            return
        # With such a log, a power cut can then cost the last events but never the database.
        connection.execute("PRAGMA synchronous = NORMAL")
        *_, path = connection.execute("PRAGMA database_list").fetchone()
        if path not in kept:
            kept.add(path)
            keeper = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
            keeper.execute("PRAGMA schema_version").fetchall()

    with ExitStack() as stack:
        event.listen(Engine, "connect", on_connect)
        stack.callback(event.remove, Engine, "connect", on_connect)
        yield
