"""A step's key: everything that its result can depend on, as it stands at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gyre_kernels.core.errors import InputError
from gyre_resources import IMPORTED_AT_NS
from gyre_resources.core.code import code_manifest
from gyre_resources.core.documents import display_path
from gyre_resources.core.files import digest_json
from gyre_resources.core.steps import Binding, Device, Json, Result, Step
from gyre_resources.engine import git
from gyre_resources.engine.store import Store

ABSENT = "absent"

_revisions: dict[str, str] = {}  # by code version


@dataclass(frozen=True)
class Reading:
    """The digests of a set of files, and a trace of when they were last written."""

    manifest: dict[str, str]
    signatures: dict[Path, list[int]]  # these betray an edit even if it was undone

    @cached_property
    def digest(self) -> str:
        return digest_json(self.manifest)


@dataclass(frozen=True)
class Recipe:
    """A step bound to its inputs."""

    step: Step
    binding: Binding
    upstream: Mapping[str, Result]
    device: Device
    code: Reading
    files: Reading
    tree: Reading | None

    @cached_property
    def ingredients(self) -> Json:
        return {
            "type": self.step.kind,
            "function": self.step.function,
            "inputs": self.binding.inputs.model_dump(mode="json", by_alias=True),
            "input_files": self.files.manifest,
            "work_tree": self.tree.digest if self.tree else None,
            "state": self.binding.state,
            "upstream": {role: result.data_version for role, result in self.upstream.items()},
            "device": self.device,
            "code_version": self.code.digest,
        }

    @cached_property
    def key(self) -> str:
        return digest_json(self.ingredients)

    @property
    def always_runs(self) -> str | None:
        """Why no stored result can stand in for this step, if none can."""
        if not self.step.cache:
            return "it is never cached"
        if not self.binding.cache:
            return "it is due"
        if self.binding.work_tree and not self.tree:
            return "it can read any file, and no git work tree says which there are"
        return None

    @property
    def code_may_differ_from_memory(self) -> bool:
        return any(written[-1] > IMPORTED_AT_NS for written in self.code.signatures.values())

    def same_reading(self, later: "Recipe") -> bool:
        """Whether code, inputs and files all stood still. State is free to move."""
        mine, theirs = ((r.ingredients["inputs"], r.code, r.files, r.tree) for r in (self, later))
        return digest_json(mine[0]) == digest_json(theirs[0]) and mine[1:] == theirs[1:]


class Snapshot:
    """Code and work trees, read once for all the steps that are keyed before another one runs."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._code: dict[tuple[str, ...], Reading] = {}
        self._roots: dict[Path, Path | None] = {}
        self._trees: dict[Path, Reading] = {}

    @cached_property
    def revision(self) -> str:
        return git.revision(digest=self._store.digests.of)

    def revision_of(self, code: Reading) -> str:
        """The revision at which this process first met this code: git is slow to ask."""
        if code.digest not in _revisions:
            _revisions[code.digest] = self.revision
        return _revisions[code.digest]

    def code(self, subjects: tuple[str, ...]) -> Reading:
        if subjects not in self._code:
            reader = _Reader(self._store)
            self._code[subjects] = reader.reading(code_manifest(subjects, reader.digest))
        return self._code[subjects]

    def files(self, files: Mapping[str, Path]) -> Reading:
        reader = _Reader(self._store)
        return reader.reading({role: reader.digest(path) for role, path in files.items()})

    def tree(self, folder: Path | None) -> Reading | None:
        if folder is None:
            return None
        if folder not in self._roots:
            self._roots[folder] = git.work_tree_root(folder)
        if (root := self._roots[folder]) is None:
            return None
        if root not in self._trees:
            reader = _Reader(self._store)
            manifest = git.work_tree_manifest(root, reader.digest, skip=self._store.var)
            self._trees[root] = reader.reading(manifest)
        return self._trees[root]


class _Reader:
    def __init__(self, store: Store) -> None:
        self._digests = store.digests
        self._signatures: dict[Path, list[int]] = {}

    def digest(self, path: Path) -> str:
        try:
            digest, self._signatures[path] = self._digests.with_signature(path)
        except IsADirectoryError:
            files = sorted(file for file in path.rglob("[!.]*") if file.is_file())
            return digest_json({str(f.relative_to(path)): self.digest(f) for f in files})
        except FileNotFoundError:
            return ABSENT
        except OSError as error:
            problem = f"cannot read: {error.strerror}"
            raise InputError(problem, "Check its permissions.", display_path(path)) from None
        return digest

    def reading(self, manifest: dict[str, str]) -> Reading:
        return Reading(manifest, self._signatures)
