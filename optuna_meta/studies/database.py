"""Where studies are kept, and how to mention that place without its password."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optuna.storages import BaseStorage, RDBStorage
lazy from sqlalchemy import make_url
lazy from sqlalchemy.exc import ArgumentError, SQLAlchemyError

type Location = str | BaseStorage

DEFAULT_STORAGE = "sqlite:///optuna-meta.db"
_SQLITE_PATIENCE_SECONDS = 120


def redact(text: str, *, is_one_word: bool = False) -> str:
    """Hide the passwords in any URLs. In one word of a command, they may hold spaces."""
    space = "" if is_one_word else r"\s"
    text = re.sub(rf"(://[^:/\s]*:)[^\n{space}]*@", r"\1***@", text)
    return re.sub(rf"(?i)((?:password|passwd|pwd)(?:=|%3D))[^&;\n{space}]*", r"\1***", text)


def explain(error: BaseException) -> str:
    """An exception as one line that is safe to show and store."""
    return redact(f"{type(error).__name__}: {' '.join(str(error).split())}")[:500]


def dashboard_command(location: Location | None) -> str | None:
    if not isinstance(location, str):
        return None
    return shlex.join(["optuna-dashboard", redact(location, is_one_word=True)])


def locate(location: Location) -> Location:
    """Check a URL, and make a SQLite path mean the same to workers in other folders."""
    if not isinstance(location, str):
        return location
    try:
        url = make_url(location)
    except ArgumentError, ValueError:
        raise ValueError(
            "The storage must be a database URL, such as sqlite:///studies.db or "
            "postgresql://user@host/database."
        ) from None
    if "@" in (url.host or ""):
        raise ValueError("The storage URL has more than one @. In a password, write it as %40.")
    if url.drivername == "postgres":  # as hosting services write it, and SQLAlchemy refuses
        raise ValueError("Begin the storage URL with postgresql://, not postgres://.")
    if url.get_backend_name() != "sqlite":
        return location
    if url.database in (None, "", ":memory:"):
        raise ValueError("A SQLite storage needs a file, as in sqlite:///studies.db.")
    path = Path(str(url.database)).expanduser().resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    return url.set(database=str(path)).render_as_string()


def open_storage(location: Location) -> BaseStorage:
    if not isinstance(location, str):
        return location
    is_sqlite = location.startswith("sqlite")
    options = {"connect_args": {"timeout": _SQLITE_PATIENCE_SECONDS}} if is_sqlite else {}
    try:
        return RDBStorage(location, options | {"pool_pre_ping": not is_sqlite})
    except (SQLAlchemyError, ImportError) as error:
        shown = redact(location, is_one_word=True)
        cause = explain(error.__cause__ or error)
        raise ConnectionError(f"Cannot open the storage {shown}: {cause}") from None


@contextmanager
def connected(location: Location) -> Iterator[BaseStorage]:
    """The storage, whose connections are closed afterwards. It reconnects if used again."""
    storage = open_storage(location)
    try:
        yield storage
    finally:
        if isinstance(storage, RDBStorage) and storage is not location:
            storage.engine.dispose()
