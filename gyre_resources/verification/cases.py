"""Presets as the studies solve them: read as any user's case is."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gyre_kernels.flow.case import Case, Formula
from gyre_resources.fem.formulas import COORDINATES
from gyre_resources.flow.cases import build_case, case_formulas
from gyre_resources.flow.requests import CaseSource
from gyre_resources.verification.catalogue import PRESETS


def preset(name: str, degree: int | None = None, **sections: Any) -> Case:
    """The sections replace the file's."""
    case = build_case(CaseSource.read(CaseSource.read(PRESETS[name]).data | sections), {})
    return replace(case, degree=degree or case.degree)


def exact_fields(name: str, fields: Iterable[str]) -> dict[str, Formula]:
    """A preset with an exact solution states it among its parameters."""
    formulas = case_formulas(CaseSource.read(PRESETS[name]), {})
    return {field: formulas.value(field, given=COORDINATES) for field in fields}
