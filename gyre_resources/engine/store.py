"""The store of results, in `var/store`.

    files/DIGEST/            what steps wrote, named by its content and never altered
    steps/KEY/stage.json     how the last attempt at a key ended
    steps/KEY/reuses         how many later runs it has served
    latest/DIGEST.json       the record that a step, by name, last made or reused
    manifests/DIGEST.json    the files behind a code version or a work tree's digest
    receipts/DIGEST.json     what a command that had nothing to do looked at

Files are moved into place first, and the atomic write of `stage.json` commits them. A reader
checks the record and its files against their digests, so whatever a power cut or a careless hand
leaves behind is a miss and never a wrong result. That is why a write seldom waits for the disk.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gyre_resources.core.files import digest_json, make_folder, sync, write_atomic, write_json
from gyre_resources.core.steps import Json, Outcome, Result, Verdict
from gyre_resources.engine.digests import WORTH_SAVING_BYTES, Digests
from gyre_resources.engine.locks import locked

FORMAT_VERSION = 1
RECORD = "stage.json"
PROVENANCE = (
    "key",
    "data_version",
    "gyre_version",
    "revision",
    "code_version",
    "device",
    "created_at",
    "clock_overridden",
    "duration_s",
    "code_changed",
    "revision_after",
)


class Store:
    def __init__(self, var: Path) -> None:
        self.var = var
        self.root = var / "store"
        self.digests = Digests(self.root / "digests.json")

    def create(self) -> None:
        if not self.root.is_dir():
            # GYRE_VAR may name a folder with the user's own files, which git must go on seeing.
            ours = self.var.name == "var" or not any(self.var.glob("*"))
            ignore = (self.var if ours else self.root) / ".gitignore"
            with suppress(FileExistsError):
                write_atomic(ignore, "*\n", overwrite=False)
            make_folder(self.root)

    def lock_path(self, name: str) -> Path:
        return self.root / "locks" / name

    @property
    def in_use(self) -> Path:
        """The lock that runs share, and that garbage collection needs to itself."""
        return self.root / "in-use.lock"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self.root / "scratch" / os.urandom(8).hex()
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def keep_files(self, scratch: Path) -> dict[str, str]:
        """Move what a step wrote to its lasting place, and list it."""
        files = self.digests.of_folder(scratch)
        folder = self.folder(files)
        with locked(self.lock_path(folder.name)):
            if not self._holds(files):
                for name in files:  # the digests of large files are remembered, not checked again
                    if (scratch / name).stat().st_size >= WORTH_SAVING_BYTES:
                        sync(scratch / name)
                make_folder(folder.parent)
                shutil.rmtree(folder, ignore_errors=True)
                scratch.rename(folder)
        return files

    def folder(self, files: dict[str, str]) -> Path:
        return self.root / "files" / digest_json(files)

    def record_path(self, slot: str) -> Path:
        return self.root / "steps" / slot / RECORD

    def write(self, slot: str, record: Json) -> None:
        sealed = {"format_version": FORMAT_VERSION, **record}
        sealed["checksum"] = digest_json(sealed)
        write_json(self.record_path(slot), sealed, durable=False)

    def read(self, slot: str) -> Json | None:
        """None for a record that is absent, damaged or in a later format."""
        record = read_json(self.record_path(slot))
        checksum = record.pop("checksum", None)
        sound = checksum == digest_json(record) and record["format_version"] == FORMAT_VERSION
        return record if sound else None

    def reusable(self, key: str) -> Json | None:
        record = self.read(key)
        succeeded = record and record["key"] == key and record["status"] == "succeeded"
        return record if record and succeeded and self._holds(record["files"]) else None

    def write_companion(self, slot: str, name: str, record: Json) -> None:
        """A step's own record, such as `result.json`: a view of `stage.json`, mended if lost."""
        path = self.record_path(slot).with_name(name)
        view = {"format_version": FORMAT_VERSION, **record["stamps"], **record["outputs"]}
        view |= provenance_of(record) | {"checks": view.get("checks", record["checks"])}
        if digest_json(read_json(path)) != digest_json(view):
            write_json(path, view, durable=False)

    def result(self, record: Json, *, cache_hit: bool) -> Result:
        checks = {name: Verdict(**verdict) for name, verdict in record["checks"].items()}
        return Result(
            key=record["key"],
            data_version=record["data_version"],
            folder=self.folder(record["files"]),
            outcome=Outcome(record["outputs"], record["stamps"], checks),
            provenance={**provenance_of(record), "cache_hit": cache_hit},
            cache_hit=cache_hit,
        )

    def count_reuse(self, slot: str) -> None:
        """A byte for each, since appending needs no lock."""
        with suppress(OSError), self.record_path(slot).with_name("reuses").open("ab") as tally:
            tally.write(b".")

    def reuses(self, slot: str) -> int:
        tally = self.record_path(slot).with_name("reuses")
        return tally.stat().st_size if tally.exists() else 0

    def latest(self, step_name: str) -> str | None:
        return read_json(self._pointer(step_name)).get("slot")

    def point(self, step_name: str, slot: str) -> None:
        if self.latest(step_name) != slot:
            write_json(self._pointer(step_name), {"step": step_name, "slot": slot}, durable=False)

    def manifest(self, digest: str | None) -> Json:
        return read_json(self.root / "manifests" / f"{digest}.json")

    def keep_manifest(self, digest: str, manifest: dict[str, str]) -> None:
        if not (path := self.root / "manifests" / f"{digest}.json").exists():
            write_json(path, manifest, durable=False)

    def _pointer(self, step_name: str) -> Path:
        return self.root / "latest" / f"{digest_json(step_name)}.json"

    def _holds(self, files: dict[str, str]) -> bool:
        folder = self.folder(files)
        try:
            return folder.is_dir() and self.digests.of_folder(folder) == files
        except OSError:
            return False


def provenance_of(record: Json) -> Json:
    return {name: record[name] for name in PROVENANCE if name in record}


def read_json(path: Path) -> Json:
    """Empty if the file is absent or damaged, which to a cache is all one."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
