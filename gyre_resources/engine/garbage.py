"""Freeing what nothing needs. The store is a cache, so only the store is ever touched."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from gyre_resources.engine.store import Store, read_json

_DIGEST = re.compile(rb"[0-9a-f]{64}")


def find_garbage(
    store: Store, step_exists: Callable[[str], bool], keys: Iterable[str]
) -> list[Path]:
    """All but `keys`, the latest record of each step, and what a document in var/ names.

    Releases, served forecasts and pipeline records protect a result by mentioning its key or data
    version. A document that cannot be read stops the search: it might have named anything.
    """
    pointers = {path: read_json(path) for path in store.root.glob("latest/*")}
    needed = {*keys, *_mentioned(store)}
    garbage = [path for path, p in pointers.items() if not step_exists(p.get("step", ""))]
    needed |= {pointers[path]["slot"] for path in pointers.keys() - garbage}
    parts = set()
    for folder in store.root.glob("steps/*"):
        record = read_json(folder / "stage.json")
        if needed.isdisjoint({folder.name, record.get("data_version")}):
            garbage.append(folder)
        else:
            parts |= {record.get(name) for name in ("data_version", "code_version", "work_tree")}
            parts.add(store.folder(record.get("files", {})).name)
    parts |= needed
    for kind in ("files", "manifests", "plots"):
        garbage += [path for path in store.root.glob(f"{kind}/*") if path.name[:64] not in parts]
    return [*garbage, *store.root.glob("scratch/*")]


def size_bytes(path: Path) -> int:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _mentioned(store: Store) -> Iterator[str]:
    def give_up(error: OSError) -> None:
        raise error

    for folder, subfolders, files in os.walk(store.var, onerror=give_up):
        if Path(folder) == store.var:
            subfolders[:] = set(subfolders) - {store.root.name, "dagster"}
        for name in files:
            if name.endswith((".json", ".jsonl")):
                yield from map(bytes.decode, _DIGEST.findall(Path(folder, name).read_bytes()))
