"""Values that a document gives as numbers or as expressions in its parameters."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from gyre_kernels.core.errors import InputError
from gyre_kernels.core.expressions import Expression, parse
from gyre_resources.core.documents import Document, Key

COORDINATES = ("x", "y")


def is_number(value: Any) -> bool:
    """Python's or NumPy's, but neither a truth value nor an array."""
    dimensions: int = getattr(value, "ndim", 0)
    return hasattr(value, "__float__") and not isinstance(value, bool) and not dimensions


def _number_or_expression(value: Any) -> float | str:
    if isinstance(value, str):
        try:
            parse(value)
        except InputError as error:
            raise ValueError(str(error)) from None
        return value
    if not is_number(value):
        raise ValueError(f"{value!r:.60} is not a number\nGive a number or an expression.")
    if not math.isfinite(value):
        raise ValueError(f"{value} is not finite\nGive a number or an expression.")
    return float(value)


def _two(value: Any) -> Any:
    if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or len(value) != 2:
        remedy = 'Write [a, b], and put "quotes" round an expression that holds a comma.'
        raise ValueError(f"{value!r:.60} is not a pair\n{remedy}")
    return tuple(value)


def _listed(value: Any) -> Any:
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value])]


Value = Annotated[float | str, PlainValidator(_number_or_expression, float | str)]
Pair = Annotated[tuple[Value, Value], BeforeValidator(_two)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed, str | int | list[str | int])]


@dataclass(frozen=True)
class Formula:
    expression: Expression
    definitions: Mapping[str, Expression]  # those that it needs, in the order to evaluate them

    @property
    def names(self) -> frozenset[str]:
        return self.expression.names.union(*(d.names for d in self.definitions.values()))

    def __call__(self, values: Mapping[str, Any]) -> Any:
        if self.definitions:
            values = dict(values)
            for name, definition in self.definitions.items():
                values[name] = definition(values)
        result = self.expression(values)
        if isinstance(result, str):
            problem = f"{self.expression.text} is text"
            raise InputError(problem, "Remove the inner quotes.", self.expression.place)
        return 1.0 * result


@dataclass
class Formulas:
    """Compiles a document's values. A parameter that is written in terms of others follows them."""

    document: Document
    parameters: dict[str, float] = field(default_factory=dict)
    definitions: dict[str, Expression] = field(default_factory=dict)

    def declare(self, written: Mapping[str, float | str]) -> None:
        expressions = {
            name: parse(value, self.document.place("parameters", name))
            for name, value in written.items()
        }
        for name, expression in expressions.items():
            if expression.names.isdisjoint([*written, *COORDINATES]):
                self.parameters[name] = float(Formula(expression, {})({}))
        for name, expression in expressions.items():
            if name not in self.parameters:
                if later := expression.names & {*written} - {*self.parameters, *self.definitions}:
                    problem = f"'{name}' uses '{min(later)}', which is not defined yet"
                    raise InputError(problem, "Move that one above it.", expression.place)
                expression.require([*written, *COORDINATES])
                self.definitions[name] = expression

    def value(self, written: float | str, *keys: Key, given: Collection[str] = ()) -> Formula:
        """A function of the parameters, and of the names that will be `given` beside them."""
        expression = parse(written, self.document.place(*keys))
        needed = set(expression.names)
        for name in reversed(self.definitions):
            if name in needed:
                needed |= self.definitions[name].names
        if stray := needed.intersection(COORDINATES).difference(given):
            problem = f"this value cannot depend on {min(stray)}"
            raise InputError(problem, "Use numbers and parameters only.", expression.place)
        expression.require([*self.parameters, *self.definitions, *given])
        return Formula(expression, {n: d for n, d in self.definitions.items() if n in needed})

    def pair(
        self, written: Pair, *keys: Key, given: Collection[str] = ()
    ) -> tuple[Formula, Formula]:
        first, second = (self.value(v, *keys, k, given=given) for k, v in enumerate(written))
        return first, second

    def tree(self, written: Any, *keys: Key) -> tuple[Callable[[Any], Any], frozenset[str]]:
        """Nested values as one function of the parameters, and the parameters that it uses."""
        if isinstance(written, dict | tuple):
            items = written.items() if isinstance(written, dict) else enumerate(written)
            parts = {key: self.tree(item, *keys, key) for key, item in items}

            def evaluate(values: Any) -> Any:
                found = {key: function(values) for key, (function, _) in parts.items()}
                return found if isinstance(written, dict) else tuple(found.values())

            return evaluate, frozenset().union(*(names for _, names in parts.values()))
        formula = self.value(written, *keys)
        return formula, formula.names.intersection(self.parameters)
