"""The manual's pages. They are plain Markdown, and the index page's lists give their order."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from gyre_docs.builder.evidence import PAGES
from gyre_docs.builder.generator import Navigation
from gyre_docs.builder.markup import Page

INSERTION = "<!-- from the records -->"

_LINK_OUT_OF_THE_MANUAL = re.compile(r"(?<!!)\[([^\]]*)\]\(\.\./[^)]*\)")
_LISTED = re.compile(r"^[-|] \[([^\]]+)\]\(([\w-]+\.md)\)", re.MULTILINE)


def write_manual(docs: Path, insertions: Mapping[str, Page]) -> None:
    """A page with the insertion's comment in it shows its records there."""
    shutil.copytree(PAGES, docs, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    for path in docs.glob("*.md"):
        text = _LINK_OUT_OF_THE_MANUAL.sub(r"\1", path.read_text("utf-8"))
        if page := insertions.get(path.stem):
            text = text.replace(INSERTION, "\n\n".join(page.blocks))
        path.write_text(text, "utf-8")


def manual_navigation(elsewhere: set[str]) -> Navigation:
    """`elsewhere` names the pages that have a place of their own."""
    sections: Navigation = []
    for section in (PAGES / "index.md").read_text("utf-8").split("\n## ")[1:]:
        listed = [(label, file) for label, file in _LISTED.findall(section)]
        if pages := [{label: file} for label, file in listed if Path(file).stem not in elsewhere]:
            sections.append({section.partition("\n")[0]: pages})
    return sections
