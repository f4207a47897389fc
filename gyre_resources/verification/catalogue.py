"""The studies and presets that there are. Naming one imports no numerical library."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Model
from gyre_resources.core.names import suggest

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}


@dataclass(frozen=True)
class Study:
    title: str
    function: str  # array namespace -> Findings
    short: bool = False


_EXACT, _PUBLISHED, _ADJOINT = (f"{__package__}.{m}" for m in ("exact", "published", "adjoint"))
STUDIES = {
    "manufactured": Study("Rates in h and p, with every term", f"{_EXACT}:manufactured", True),
    "inf_sup": Study("Stability of the pressure", f"{_EXACT}:inf_sup", True),
    "kovasznay": Study("Kovasznay flow", f"{_EXACT}:kovasznay", True),
    "stommel": Study("Stommel's gyre", f"{_EXACT}:stommel", True),
    "munk": Study("Munk's gyre", f"{_EXACT}:munk"),
    "cylinder": Study("Cylinder in a channel (DFG 2D-1)", f"{_PUBLISHED}:cylinder", True),
    "cavity": Study("Lid-driven cavity", f"{_PUBLISHED}:cavity"),
    "heated_cavity": Study("Heated cavity", f"{_PUBLISHED}:heated_cavity"),
    "step": Study("Backward-facing step", f"{_PUBLISHED}:step"),
    "gradients": Study("Gradients against differences", f"{_ADJOINT}:differences", True),
    "effectivity": Study("Error estimates against errors", f"{_ADJOINT}:effectivity"),
    "terrain": Study("Wind over hills", f"{__package__}.terrain:hills"),
}
TIERS = {"short": [name for name, study in STUDIES.items() if study.short], "all": [*STUDIES]}


def studies_named(names: Iterable[str]) -> list[str]:
    """From names of studies and of tiers."""
    found: list[str] = []
    for written in names:
        name = _spelt(written)
        if name not in (*STUDIES, *TIERS):
            raise InputError(f"there is no study '{written}'", suggest(name, [*STUDIES, *TIERS]))
        found += TIERS.get(name, [name])
    return list(dict.fromkeys(found))


def preset_path(name: str) -> Path:
    if _spelt(name) not in PRESETS:
        raise InputError(f"there is no preset '{name}'", suggest(name, PRESETS))
    return PRESETS[_spelt(name)]


def _spelt(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _selected(value: Any) -> list[str]:
    names = value if isinstance(value, list) else str(value).split(",")
    try:
        return studies_named(map(str, names))
    except InputError as error:
        raise ValueError(str(error)) from None


class Selection(Model):
    studies: Annotated[list[str], BeforeValidator(_selected, str | list[str])] = Field(
        TIERS["short"], min_length=1, description="Names of studies, or `short` or `all`."
    )
