"""A stand-in for CuPy that computes with NumPy and refuses what a GPU would.

Its arrays do not mix with host arrays, and it has only functions, methods and keywords that CuPy
has. It is stricter than CuPy in one way: a host array may not index a device array, since that is
a hidden upload. Transfers are counted.
"""

import operator
from collections import Counter
from types import SimpleNamespace

import numpy as np

entries_moved = Counter()

FUNCTIONS = {
    "arange": {"dtype"},
    "concatenate": {"axis", "dtype"},
    "empty": {"dtype"},
    "full": {"dtype"},
    "matmul": {"out"},
    "multiply": {"out"},
    "stack": {"axis"},
    "subtract": {"out"},
    "zeros": {"dtype"},
    "zeros_like": {"dtype"},
}
METHODS = {
    "astype": {"copy"},
    "copy": set(),
    "max": {"axis"},
    "min": {"axis"},
    "ravel": set(),
    "reshape": set(),
    "sum": {"axis"},
    "swapaxes": set(),
    "take": {"axis", "out"},
}
VIEWS = {"T", "real", "imag"}
FACTS = {"dtype", "ndim", "shape", "size"}


class DeviceArray:
    def __init__(self, data):
        self._data = np.asarray(data)

    def get(self):
        entries_moved["to host"] += self._data.size
        return self._data.copy()

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit conversion to a host array")

    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        """As with CuPy, a NumPy scalar may stand on the left of an operator."""
        if method != "__call__" or kwargs or not isinstance(inputs[0], np.generic):
            raise TypeError("NumPy was given a device array")
        return _on_device(ufunc)(*inputs)

    def __array_function__(self, *args, **kwargs):
        raise TypeError("NumPy was given a device array")

    def __getattr__(self, name):
        if name in METHODS:
            return _on_device(getattr(self._data, name), METHODS[name])
        if name in VIEWS:
            return DeviceArray(getattr(self._data, name))
        if name in FACTS:
            return getattr(self._data, name)
        raise AttributeError(name)

    def __getitem__(self, index):
        return DeviceArray(self._data[_unwrap(index)])

    def __setitem__(self, index, value):
        if isinstance(value, list | tuple):
            raise TypeError("a host sequence was assigned to a device array")
        self._data[_unwrap(index)] = _unwrap(value)

    def __len__(self):
        return len(self._data)

    def __iter__(self):
        return map(DeviceArray, self._data)

    def __float__(self):
        return float(self.get())

    def __bool__(self):
        return bool(self.get())

    def __neg__(self):
        return DeviceArray(-self._data)

    def __abs__(self):
        return DeviceArray(abs(self._data))


def _unwrap(value):
    if isinstance(value, DeviceArray):
        return value._data
    if isinstance(value, np.ndarray):
        raise TypeError("a host array was mixed with device arrays")
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrap, value))
    return value


def _on_device(function, keywords=()):
    def call(*args, **kwargs):
        if unknown := kwargs.keys() - set(keywords):
            raise TypeError(f"{function.__name__} takes no {unknown} here")
        return DeviceArray(function(*_unwrap(args), **{k: _unwrap(v) for k, v in kwargs.items()}))

    return call


def _operator(function, reflected=False):
    def method(self, other):
        if getattr(other, "__array_ufunc__", True) is None:
            return NotImplemented
        return _on_device(function)(*((other, self) if reflected else (self, other)))

    return method


for _name in "add", "sub", "mul", "truediv", "matmul", "pow", "mod":
    setattr(DeviceArray, f"__{_name}__", _operator(getattr(operator, _name)))
    setattr(DeviceArray, f"__r{_name}__", _operator(getattr(operator, _name), reflected=True))
    setattr(DeviceArray, f"__i{_name}__", _operator(getattr(operator, f"i{_name}")))
for _name in "lt", "gt":
    setattr(DeviceArray, f"__{_name}__", _operator(getattr(operator, _name)))


def asarray(value, dtype=None):
    if isinstance(value, DeviceArray):
        return DeviceArray(np.asarray(value._data, dtype))
    entries_moved["to device"] += np.size(value)
    return DeviceArray(np.array(value, dtype))


def _add_at(target, indices, values):
    if target.dtype.kind == "c":
        raise TypeError("add.at has no complex form")
    np.add.at(_unwrap(target), _unwrap(indices), _unwrap(values))


def _inv(matrices):
    """CuPy raises nothing for a singular matrix."""
    try:
        return _on_device(np.linalg.inv)(matrices)
    except np.linalg.LinAlgError:
        return matrices * np.nan


add = SimpleNamespace(at=_add_at)
linalg = SimpleNamespace(inv=_inv, norm=_on_device(np.linalg.norm))
globals().update({name: _on_device(getattr(np, name), keys) for name, keys in FUNCTIONS.items()})
