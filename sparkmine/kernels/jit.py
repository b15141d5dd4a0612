"""The one way that kernels are compiled, with a cache that is never stale and never required.

numba's own cache fails where the package is zipped or read-only, and misses a change to a callee in
another file. Ours is keyed on the text of this whole folder and of the kernel's own module, so a kernel
may call those in `kernels` and those beside it.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import Any, TypeVar, cast

import numba
from numba.core import caching

from sparkmine.caching import cache_folder

_numba: Any = numba  # its type hints lack the options and settings that are used here

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. It makes no arrays, and so keeps no reference counts."""
    return _cached(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """As `kernel`, for one that makes arrays. Every slice that it takes may then cost an atomic operation."""
    return _cached(function)


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call. It may neither make an array nor return one."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, _numba.njit(error_model="numpy", **options)(function))


def view(function: Function) -> Function:
    """Compile a helper that returns a slice. Its text is put in the caller, which owns the array."""
    return cast(Function, _numba.njit(inline="always")(function))


def _cached(function: Function, **options: bool) -> Function:
    compiled = _numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if not _numba.config.DISABLE_JIT and cache_folder():
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


@cache
def _digest(module: str) -> str:
    texts = [*_sources(resources.files(__package__)), inspect.getsource(sys.modules[module])]
    texts += [numba.__version__, str(_numba.config.BOUNDSCHECK)]
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:20]


def _sources(folder: Any) -> Iterator[str]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith(".py"):
            yield entry.read_text("utf-8")


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], path: str) -> None:
        self._function, self._py_file = function, path

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> "_Locator":
        return cls(function, path)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/{self.get_source_stamp()}"

    def get_source_stamp(self) -> str:
        return _digest(self._function.__module__)

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _CacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012 (as numba declares it)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImpl

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next run its compile time
            super().save_overload(signature, compiled)
