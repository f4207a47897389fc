"""The `docs` stage type. What it shows is the whole project's, so `steps` completes its binding."""

from pathlib import Path

from pydantic import Field

from gyre_resources.core.code import SOURCE_ROOT, STEP_PACKAGES
from gyre_resources.core.documents import Model
from gyre_resources.core.steps import Binding, StageType

# Its ticks compare records with every subject's present code.
EVERY_SUBJECT = tuple(
    sorted(
        {p.parent.name for top in STEP_PACKAGES for p in (SOURCE_ROOT / top).glob("*/__init__.py")}
    )
)


class DocsOptions(Model):
    title: str = Field("Gyre", min_length=1, description="At the top of every page.")
    out: Path | None = Field(None, description="Relative to this file; else `site` in var/.")


def _bind(options: DocsOptions, folder: Path) -> Binding:
    out = options.out and (folder / options.out.expanduser()).resolve()
    return Binding(options.model_copy(update={"out": out}))


STAGES = {
    "docs": StageType(
        DocsOptions,
        _bind,
        "The evidence site: the manual, and a page for every record.",
        "gyre_docs.builder.build:build_site",
        EVERY_SUBJECT,
        isolated=True,
        outline=lambda *_: dict.fromkeys(("path", "pages", "undrawn", "basis")),
    )
}
