"""Flat, storable descriptions of objects and functions, to notice when they change.

Text and data appear only as digests, so no secret in a user's code reaches the storage.
"""

import dis
import functools
import hashlib
import inspect
import math
import reprlib
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from numbers import Integral, Real
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, cast

import numpy as np
lazy import joblib
lazy import pandas as pd
lazy from scipy.sparse import coo_array, issparse

type Fingerprint = dict[str, Any]

_DEPTH = 4
_LONGEST_LISTED = 20


def fingerprint(value: object) -> Fingerprint:
    """Describe an object by its class and its attributes, at any depth that matters."""
    return dict(_describe("", value, _DEPTH))


def code_fingerprint(function: Any) -> Fingerprint:
    """Describe a callable by its code, and by the helpers, constants and data that it names."""
    found: Fingerprint = {}
    _follow(function, found, [], None)
    return found


def differences(stored: Mapping[str, Any], present: Mapping[str, Any]) -> list[str]:
    """One phrase for each entry that has changed."""

    def show(entries: Mapping[str, Any], key: str) -> str:
        return reprlib.repr(entries[key]) if key in entries else "absent"

    return [
        f"{key} was {show(stored, key)} and is now {show(present, key)}"
        for key in {**stored, **present}
        if stored.get(key, ...) != present.get(key, ...)
    ]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _is_data(value: object) -> bool:
    return hasattr(value, "__array__") or issparse(value)


def _data_digest(value: Any) -> str:
    if isinstance(value, pd.DataFrame | pd.Series):
        return _digest(joblib.hash(pd.util.hash_pandas_object(value).to_numpy()))
    if issparse(value):
        entries = coo_array(cast("Any", value))
        return _digest([joblib.hash(part) for part in (*entries.coords, entries.data)])
    if hasattr(value, "detach"):  # a torch tensor
        value = value.detach().cpu().double()
    array = np.asarray(value)
    return _digest(array.tolist() if array.dtype == object else joblib.hash(array))


def _describe(path: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    def inside(items: Any) -> Iterator[tuple[str, Any]]:
        for key, item in items if depth else ():
            yield from _describe(f"{path}.{str(key).lstrip('_')}".lstrip("."), item, depth - 1)

    match value:
        case None | bool():
            yield path, value
        case Enum():
            yield path, value.name
        case Integral():
            yield path, int(value)
        case Real():
            yield path, float(value) if math.isfinite(value) else str(value)
        case str() | bytes() | PurePath() | range():
            yield path, _digest(value)
        case FunctionType():
            yield path, f"{value.__name__} {_code_digest(value.__code__)}"
        case type() | MethodType() | ModuleType():
            yield path, value.__name__
        case _ if _is_data(value):
            yield path, _data_digest(value)
        case set() | frozenset():
            yield path, _digest(sorted(map(repr, value)))
        case Mapping() | list() | tuple():
            named = value._asdict() if hasattr(value, "_asdict") else value
            parts = list(inside(named.items() if isinstance(named, Mapping) else enumerate(named)))
            yield from parts if len(parts) <= _LONGEST_LISTED else [(path, _digest(parts))]
        case _:
            yield path or "class", type(value).__name__
            yield from inside(getattr(value, "__dict__", {}).items())


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    return [(i.opname, i.argval) for each in _codes(code) for i in dis.get_instructions(each)]


def _code_digest(code: CodeType) -> str:
    """Comments, layout and the docstring leave it the same."""
    return _digest(
        [
            (name, sorted(map(repr, argument)) if isinstance(argument, frozenset) else argument)
            for name, argument in _instructions(code)
            if name not in ("NOP", "EXTENDED_ARG")
            and dis.opmap[name] not in dis.hasjump
            and not isinstance(argument, CodeType)
        ]
    )


def _follow(function: Any, found: Fingerprint, seen: list[Any], home: str | None) -> None:
    # Each look-up makes a new bound method, so those are told apart by equality.
    is_bound = isinstance(function, MethodType)
    if any(function == each if is_bound else function is each for each in seen):
        return None
    seen.append(function)
    if isinstance(function, functools.partial):
        found.update(_describe("argument", dict(enumerate(function.args)), _DEPTH))
        found.update(_describe("argument", function.keywords, _DEPTH))
        return _follow(function.func, found, seen, home)

    owner = function.__self__ if is_bound else function
    if not inspect.isroutine(function) and not hasattr(function, "__wrapped__"):
        function = function.__call__
    function = inspect.unwrap(getattr(function, "__func__", function))
    if not isinstance(function, FunctionType):
        return None
    home = home or str(function.__module__)
    if not _is_own(str(function.__module__), home):
        return None

    instructions = _instructions(function.__code__)
    key = f"code of {function.__name__}"
    found[key] = found.get(key, "") + _code_digest(function.__code__)
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    found.update(_describe(f"default of {function.__name__}", defaults, _DEPTH))

    scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    named = {name: scope[name] for name in _read(instructions, "GLOBAL", "DEREF") if name in scope}
    attributes = _read(instructions, "ATTR")
    if not inspect.isroutine(owner):
        named |= {name: getattr(owner, name) for name in attributes if hasattr(owner, name)}
    for name, value in _with_members(named, attributes, home):
        if isinstance(value, type):
            for method in _methods(value, home):
                _follow(method, found, seen, home)
        elif isinstance(value, ModuleType):
            continue
        elif inspect.isroutine(value) or hasattr(value, "__wrapped__"):
            _follow(value, found, seen, home)
        elif _is_constant(name.rpartition(".")[2], value):
            found.update(_describe(name, value, _DEPTH))
    return None


def _is_own(module: str, home: str) -> bool:
    """Whether a module is in the objective's package, or lies beside it and is no library."""
    package, own = (name.partition(".")[0] for name in (module, home))
    if package == own:
        return True
    if package == "optuna_meta" or package in sys.stdlib_module_names:
        return False
    folder = _folder(package)
    if folder is None or folder.name in ("site-packages", "dist-packages"):
        return False
    return folder == (_folder(own) or Path.cwd())  # a notebook has no file


def _folder(package: str) -> Path | None:
    """The folder that a top-level module or package was imported from."""
    attributes = getattr(sys.modules.get(package), "__dict__", {})
    place = next(iter(attributes.get("__path__", ())), attributes.get("__file__"))
    return Path(place).resolve().parent if place else None


def _with_members(
    named: dict[str, Any], attributes: list[str], home: str, depth: int = _DEPTH
) -> Iterator[tuple[str, Any]]:
    """The values, and these attributes of the user's modules and classes, as in ``config.RATE``."""
    for name, value in named.items():
        yield name, value
        if depth and isinstance(value, ModuleType | type):
            module = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if _is_own(module, home):
                present = (each for each in attributes if each in vars(value))
                members = {f"{name}.{each}": vars(value)[each] for each in present}
                yield from _with_members(members, attributes, home, depth - 1)


def _methods(kind: type, home: str) -> Iterator[Any]:
    for base in kind.__mro__:
        for name, member in vars(base).items() if _is_own(base.__module__, home) else ():
            method = member.fget if isinstance(member, property) else member
            if inspect.isroutine(method) and not name.startswith("__annotate"):
                yield method


def _read(instructions: list[tuple[str, Any]], *kinds: str) -> list[str]:
    """The names that the code reads and never assigns: a counter is no part of an experiment."""

    def names(verb: str) -> set[str]:
        wanted = {f"{verb}_{kind}" for kind in kinds}
        return {argument for name, argument in instructions if name in wanted}

    return sorted(names("LOAD") - names("STORE"))


def _is_constant(name: str, value: object) -> bool:
    if isinstance(value, list | dict | set):
        return name.isupper()  # others are as likely to be logs or caches
    is_plain = isinstance(value, Real | str | bytes | tuple | range | PurePath | None)
    return is_plain or _is_data(value)
