"""Where the public data files live, and how they get there."""

import os
from pathlib import Path
from typing import NamedTuple

lazy import pooch


class DataFile(NamedTuple):
    """A file in the data folder. One without an address is never downloaded."""

    path: str
    url: str | None = None
    sha256: str | None = None


def data_folder() -> Path:
    """Return the folder named by ``OPTUNA_META_DATA``, or else the platform's cache folder."""
    return Path(os.environ.get("OPTUNA_META_DATA") or pooch.os_cache("optuna_meta")).expanduser()


def fetch(file: DataFile) -> Path:
    """Return the checked file's path, and write nothing if it is already there.

    Pooch renames a finished download into place, so workers may call this together.
    """
    path = data_folder() / file.path
    if file.url is None:
        if not path.is_file():
            raise FileNotFoundError(f"{path} is missing. It is a local sample, with no download.")
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)  # Pooch's own mkdir races.
        pooch.retrieve(file.url, f"sha256:{file.sha256}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        state = "has the wrong checksum" if path.exists() else "is missing"
        cause = "wrong checksum" if type(error) is ValueError else type(error).__name__
        raise FileNotFoundError(
            f"{path} {state}, and downloading it failed ({cause}). Save {file.url} under that "
            "name, or set OPTUNA_META_DATA to a folder that has it."
        ) from error
    return path
