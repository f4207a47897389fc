"""Loads the methods that a site brings from its own project."""

import inspect
import sys
from pathlib import Path
from types import ModuleType

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.methods import BUILT_IN, Method
from gyre_resources.core.documents import display_path
from gyre_resources.core.files import digest_file
from gyre_resources.forecast.site import Site


def own_methods(site: Site) -> dict[str, type[Method]]:
    methods: dict[str, type[Method]] = {}
    for name in site.methods:
        path, class_name = site.method_source(name)
        kind = getattr(_module(path), class_name, None)
        if not (inspect.isclass(kind) and issubclass(kind, Method)) or inspect.isabstract(kind):
            remedy = "Derive it from gyre_kernels.forecast.methods.Method, and define `predict`."
            raise InputError(f"'{class_name}' is not a method", remedy, display_path(path))
        if unknown := [need for need in kind.needs if need not in {*BUILT_IN, *methods}]:
            remedy = "It may need the built-in methods, and those above it in the site file."
            raise InputError(f"'{class_name}' needs '{unknown[0]}'", remedy, display_path(path))
        methods[name] = kind
    return methods


def _module(path: Path) -> ModuleType:
    """Named by its content, so that cached state is only ever revived by the code that made it."""
    name = f"gyre_method_{digest_file(path)[:16]}"
    if name not in sys.modules:
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            problem = f"{type(error).__name__}: {error}"
            raise InputError(problem, "Correct the method's file.", display_path(path)) from None
    return sys.modules[name]
