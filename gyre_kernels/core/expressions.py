"""Arithmetic as users type it, parsed into closures. Nothing here can run code or reach a file.

An expression takes numbers or NumPy arrays. It also takes complex-step values, and stays analytic
in them by branching on real parts only. NumPy is imported when the first array arrives.
"""

import ast
import cmath
import difflib
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from gyre_kernels.core.errors import InputError

MAX_CHARACTERS = 10_000
MAX_DEPTH = 200
CONSTANTS = {"pi": math.pi, "e": math.e, "true": True, "false": False}

Values = Mapping[str, Any]
Evaluator = Callable[[Values], Any]


@dataclass(frozen=True)
class Expression:
    text: str
    names: frozenset[str]  # all that it looks up; a given value hides a constant of the same name
    place: str = field(compare=False)
    evaluator: Evaluator = field(compare=False, repr=False)

    def require(self, known: Collection[str]) -> None:
        """Refuse any name that is neither known nor a constant."""
        for name in sorted(self.names - {*known, *CONSTANTS}):
            listed = f"It may use: {', '.join([*known, 'pi'])}."
            problem = f"unknown name {name!r} in {_quote(self.text)}"
            raise InputError(problem, _nearest(name, known) or listed, self.place)

    def __call__(self, values: Values) -> Any:
        """The value, which is finite everywhere. A constant stays a scalar among arrays."""
        try:
            if all(_is_scalar(values.get(name, 0.0)) for name in self.names):
                result = self.evaluator(values)
                if isinstance(result, str) or cmath.isfinite(result):
                    return result
                raise OverflowError
            return self._on_arrays(values)
        except KeyError:
            self.require(values)
            raise
        except (ArithmeticError, ValueError):
            raise self._undefined(values) from None
        except TypeError:
            problem = f"{_quote(self.text)} does arithmetic on something that is not a number"
            raise InputError(problem, "Text can only be compared.", self.place) from None

    def _on_arrays(self, values: Values) -> Any:
        np = _numpy()
        with np.errstate(all="ignore"):  # where() may discard what its other branch cannot compute
            result = self.evaluator(values)
        finite = np.isfinite(result)
        if finite.all():
            return result
        used = {name: values[name] for name in self.names if name in values}
        finite, *spread = np.broadcast_arrays(finite, *used.values())
        first = [array.flat[finite.argmin()] for array in spread]
        raise self._undefined(dict(zip(used, first, strict=True)))

    def _undefined(self, values: Values) -> InputError:
        numbers = [name for name in sorted(self.names) if hasattr(values.get(name), "conjugate")]
        at = ", ".join(f"{n} = {values[n].real:.6g}" for n in numbers if _is_scalar(values[n]))
        problem = f"{_quote(self.text)} has no finite value" + (f" at {at}" if at else "")
        remedy = "Look for a division by zero, or a root or logarithm of a negative number."
        return InputError(problem, remedy, self.place)


def parse(source: str | float, place: str = "") -> Expression:
    """Read an expression. Every error, now or on evaluation, is an InputError naming the place."""
    text = str(source).strip()
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"an expression has over {MAX_CHARACTERS:,} characters", "", place)
    compiler = _Compiler(text, place)
    try:
        tree = ast.parse(_TOKENS.sub(_as_python, text), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        remedy = "Check the brackets, and write every product with *, as in 2*x*(1 - y)."
        raise InputError(f"cannot read {_quote(text)}", remedy, place) from None
    evaluator = compiler.compile(tree.body, depth=0)
    return Expression(text, frozenset(compiler.names), place, evaluator)


# Quoted text passes unchanged. `lambda` is a name here, though Python reserves it.
_TOKENS = re.compile(r"""'[^']*'|"[^"]*"|\blambda\b|[\^−×·\s]""")
_SPELLINGS = {"^": "**", "−": "-", "×": "*", "·": "*", "lambda": "_lambda_"}


def _as_python(token: re.Match[str]) -> str:
    return " " if token[0].isspace() else _SPELLINGS.get(token[0], token[0])


def _quote(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def _nearest(name: str, known: Collection[str]) -> str:
    by_case = [other for other in known if other.lower() == name.lower()]
    close = by_case or difflib.get_close_matches(name, list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else ""


def _numpy() -> Any:
    import numpy

    return numpy


def _is_scalar(value: Any) -> bool:
    return getattr(value, "ndim", 0) == 0


def _real(value: Any) -> Any:
    return getattr(value, "real", value)


def _analytic(name: str) -> Callable[[Any], Any]:
    def function(z: Any) -> Any:
        if not _is_scalar(z):
            return getattr(_numpy(), name)(z)
        return getattr(cmath if isinstance(z, complex) else math, name)(z)

    return function


def _of_real_part(name: str) -> Callable[[Any], Any]:
    function = _analytic(name)
    return lambda z: 1.0 * function(z.real)


def _where(condition: Any, then: Any, otherwise: Any) -> Any:
    if _is_scalar(condition):
        return then if condition else otherwise
    return _numpy().where(condition, then, otherwise)


def _atan2(y: Any, x: Any) -> Any:
    angle = (math if _is_scalar(x) and _is_scalar(y) else _numpy()).atan2(y.real, x.real)
    turn = x.real * y.imag - y.real * x.imag
    if not (turn if _is_scalar(turn) else turn.any()):
        return angle
    return angle + 1j * turn / (x.real**2 + y.real**2)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, complex) or isinstance(exponent, complex):
        return base**exponent
    # ** would answer a negative base with a complex number, and two integers with a huge one.
    scalars = _is_scalar(base) and _is_scalar(exponent)
    return math.pow(base, exponent) if scalars else base**exponent


_floor, _sqrt = _of_real_part("floor"), _analytic("sqrt")
_ANALYTIC = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp log log10 sqrt"

# name -> (function, number of arguments; None for two or more)
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    **{name: (_analytic(name), 1) for name in _ANALYTIC.split()},
    "ln": (_analytic("log"), 1),
    "floor": (_floor, 1),
    "ceil": (_of_real_part("ceil"), 1),
    "abs": (lambda z: _where(z.real < 0, -z, z), 1),
    "sign": (lambda z: 1.0 * (z.real > 0) - 1.0 * (z.real < 0), 1),
    "radians": (lambda z: z * (math.pi / 180), 1),
    "degrees": (lambda z: z * (180 / math.pi), 1),
    "atan2": (_atan2, 2),
    "hypot": (lambda x, y: _sqrt(x * x + y * y), 2),
    "pow": (_power, 2),
    "min": (lambda *zs: reduce(lambda a, b: _where(b.real < a.real, b, a), zs), None),
    "max": (lambda *zs: reduce(lambda a, b: _where(b.real > a.real, b, a), zs), None),
    "where": (_where, 3),
}

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: lambda a, b: 1.0 * a + b,  # so that two conditions add up as 0 and 1
    ast.Sub: lambda a, b: 1.0 * a - b,
    ast.Mult: lambda a, b: 1.0 * a * b,
    ast.Div: operator.truediv,
    ast.Pow: _power,
    ast.Mod: lambda a, b: a - b * _floor(a / b),
}

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def _choice(condition: Evaluator, then: Evaluator, otherwise: Evaluator) -> Evaluator:
    """Only the branch taken is evaluated, unless the condition varies over an array."""

    def evaluate(values: Values) -> Any:
        holds = _real(condition(values)) != 0
        if _is_scalar(holds):
            return then(values) if holds else otherwise(values)
        return _where(holds, then(values), otherwise(values))

    return evaluate


def _truth(operand: Evaluator) -> Evaluator:
    return lambda values: _real(operand(values)) != 0


def _both(first: Evaluator, second: Evaluator) -> Evaluator:
    return _choice(first, _truth(second), lambda _: False)


def _either(first: Evaluator, second: Evaluator) -> Evaluator:
    return _choice(first, lambda _: True, _truth(second))


def _comparison(test: Callable[[Any, Any], Any], left: Evaluator, right: Evaluator) -> Evaluator:
    return lambda values: test(_real(left(values)), _real(right(values)))


class _Compiler:
    """Turns the few kinds of syntax node that it knows into closures, and refuses the rest."""

    def __init__(self, text: str, place: str) -> None:
        self.text, self.place = text, place
        self.names: set[str] = set()

    def refuse(self, problem: str, remedy: str) -> InputError:
        return InputError(f"{problem} in {_quote(self.text)}", remedy, self.place)

    def compile(self, node: ast.expr, depth: int) -> Evaluator:
        if depth > MAX_DEPTH:
            raise self.refuse(f"over {MAX_DEPTH} nested terms", "Group long sums in brackets.")

        def part(child: ast.expr) -> Evaluator:
            return self.compile(child, depth + 1)

        match node:
            case ast.Constant(bool() | str() as literal):
                return lambda _: literal
            case ast.Constant(int() | float() as written):
                number = float(str(written))
                return lambda _: number
            case ast.Name(name):
                return self.lookup("lambda" if name == "_lambda_" else name)
            case ast.UnaryOp(ast.UAdd() | ast.USub() as op, operand):
                sign, value = (-1.0 if isinstance(op, ast.USub) else 1.0), part(operand)
                return lambda values: sign * value(values)
            case ast.UnaryOp(ast.Not(), operand):
                return _choice(part(operand), lambda _: False, lambda _: True)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                apply, a, b = _ARITHMETIC[type(op)], part(left), part(right)
                return lambda values: apply(a(values), b(values))
            case ast.BoolOp(op, operands) if len(operands) < MAX_DEPTH:
                return reduce(_both if isinstance(op, ast.And) else _either, map(part, operands))
            case ast.Compare(left, ops, rest) if len(ops) < 9 and all(
                type(op) in _COMPARISONS for op in ops
            ):
                tests, terms = [_COMPARISONS[type(op)] for op in ops], [*map(part, [left, *rest])]
                return reduce(_both, map(_comparison, tests, terms, terms[1:]))
            case ast.IfExp(test, then, otherwise):
                return _choice(part(test), part(then), part(otherwise))
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, [part(argument) for argument in arguments])
            case ast.Tuple():
                raise self.refuse("a stray comma", "Write decimals with a point, as in 0.5.")
        remedy = "Use numbers, names, + - * / ^ %, comparisons, and, or, not and plain functions."
        raise self.refuse("unsupported syntax", remedy)

    def lookup(self, name: str) -> Evaluator:
        self.names.add(name)
        if name in CONSTANTS:
            return lambda values: values.get(name, CONSTANTS[name])
        return operator.itemgetter(name)

    def call(self, name: str, arguments: list[Evaluator]) -> Evaluator:
        if name not in _FUNCTIONS:
            listed = f"The functions are: {', '.join(sorted(_FUNCTIONS))}. A product needs its *."
            raise self.refuse(f"unknown function {name!r}", _nearest(name, _FUNCTIONS) or listed)
        function, count = _FUNCTIONS[name]
        if len(arguments) != (count or max(2, len(arguments))):
            wanted = f"{name} takes {count or 'two or more'}."
            raise self.refuse(f"{name} is given {len(arguments)} argument(s)", wanted)
        if name == "where":
            return _choice(*arguments)
        return lambda values: function(*(argument(values) for argument in arguments))
