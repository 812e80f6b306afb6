"""The papers' image sets, and the choice between them and the user's own."""

import gzip
import os
import tarfile
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optuna_meta.objectives.checks import hint
from optuna_meta.objectives.downloads import DataFile, fetch
lazy from optuna_meta.objectives.cnn import images

# torchvision's loader unpacks in place: it needs a writable folder, and one worker at a time.
_MNIST_URL = "https://ossci-datasets.s3.amazonaws.com/mnist"
_MNIST_SHA256 = {
    "train-images-idx3": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "t10k-images-idx3": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "train-labels-idx1": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-labels-idx1": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
_FLOWERS = DataFile(
    "flowers/flower_photos.tgz",
    "https://storage.googleapis.com/download.tensorflow.org/example_images/flower_photos.tgz",
    "4c54ace7911aaffe13a365c34f650e71dd5bf1be0a58b464e5a7183e3e595d9c",
)
_FLOWERS_64 = DataFile("flowers/flower_photos_64.tar.gz")


def _mnist_bytes(kind: str, header_size: int) -> NDArray[np.uint8]:
    parts = []
    for stem in (f"train-{kind}", f"t10k-{kind}"):
        name = f"{stem}-ubyte.gz"
        path = fetch(DataFile(f"MNIST/raw/{name}", f"{_MNIST_URL}/{name}", _MNIST_SHA256[stem]))
        parts.append(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8)[header_size:])
    return np.concatenate(parts)


def _mnist(side: int) -> images.Images:
    pixels = _mnist_bytes("images-idx3", 16).reshape(-1, 28, 28, 1)
    labels = _mnist_bytes("labels-idx1", 8).astype(np.int64)
    if side != 28:
        pixels = np.stack([images.fitted(image, side) for image in pixels])
    return images.Images(pixels, labels, list(range(10)), own_test_size=10_000)


def _flowers(file: DataFile, side: int) -> images.Images:
    examples = {}
    with tarfile.open(fetch(file)) as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            if path.suffix == ".jpg" and (content := archive.extractfile(member)):
                pixels = images.decode(BytesIO(content.read()), path, side)
                examples[path] = images.Example(pixels, path.parent.name)
    return images.collect((examples[path] for path in sorted(examples)), len(examples))


IMAGE_SETS: dict[str, Callable[[int], images.Images]] = {
    "mnist": _mnist,
    "flowers": partial(_flowers, _FLOWERS),
    "flowers_64": partial(_flowers, _FLOWERS_64),
}


def load_images(data: Any, side: int) -> images.Images:
    """Decode a built-in set, a folder or a torchvision-style data set."""
    if isinstance(data, str) and data in IMAGE_SETS:
        return IMAGE_SETS[data](side)
    if not isinstance(data, str | os.PathLike):
        return images.from_dataset(data, side)
    if not (folder := Path(data).expanduser()).is_dir():
        raise FileNotFoundError(
            f"No folder or built-in image set is named {str(data)!r}. {hint(str(data), IMAGE_SETS)}"
        )
    return images.from_folder(folder, side)
