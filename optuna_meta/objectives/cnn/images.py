"""Decodes labelled images once, into one array."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torchvision.datasets.folder import IMG_EXTENSIONS
from torchvision.transforms.v2 import functional

MAX_BYTES = 16 * 10**9
_SUFFIXES = {*IMG_EXTENSIONS, ".avif", ".gif", ".heic", ".jfif"}


class Images(NamedTuple):
    """Square images and their labels."""

    pixels: NDArray[Any]  # Image, row, column, channel: bytes, or floats to be used as they are.
    labels: NDArray[np.int64]  # Positions in classes.
    classes: list[Any]
    own_test_size: int = 0  # The last images are the data set's official test set.


class Example(NamedTuple):
    """One image at its final size, with its label."""

    pixels: NDArray[Any]
    label: Any


def decode(source: Path | IO[bytes], name: object, side: int) -> NDArray[Any]:
    """Return an image file's pixels, or raise an error that names the file."""
    try:
        with Image.open(source) as image:
            image.draft(None, (4 * side, 4 * side))  # A large JPEG decodes faster when shrunk.
            return fitted(image, side)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot read the image {name}: {error}") from error


def fitted(image: Image.Image | torch.Tensor | NDArray[Any], side: int) -> NDArray[Any]:
    """Scale and centre-crop to a square. Tensors are channels-first, arrays channels-last."""
    if isinstance(image, Image.Image):
        image = _upright_and_opaque(image)
    tensor = functional.to_image(image.copy() if isinstance(image, np.ndarray) else image)
    tensor = tensor.as_subclass(torch.Tensor).detach().cpu()
    if tensor.ndim != 3:
        raise ValueError(f"an image has 2 or 3 axes, not shape {tuple(tensor.shape)}")
    if tensor.shape[0] > 4 >= tensor.shape[2] or tensor.shape[0] > 4 >= tensor.shape[1]:
        raise ValueError("a tensor must have its channels first, and an array last")
    if tensor.dtype != torch.uint8:
        tensor = tensor.float()
        if not tensor.isfinite().all():
            raise ValueError("it has pixels that are NaN or infinite")
    if tensor.shape[1:] != (side, side):
        tensor = functional.center_crop(functional.resize(tensor, [side]), [side, side])
    return np.ascontiguousarray(tensor.permute(1, 2, 0).numpy())


def _upright_and_opaque(image: Image.Image) -> Image.Image:
    # Pillow opens a 16-bit PGM file in its 32-bit mode.
    has_16_bits = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
    image = ImageOps.exif_transpose(image)
    # Converting these modes would round and clip at 255, not scale.
    if has_16_bits:
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):
        return image
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert(mode)


def collect(examples: Iterable[Example], count: int) -> Images:
    """Stack the examples. Grey images among coloured ones get three equal channels."""
    if count == 0:
        raise ValueError("The data set has no images.")
    arrays, labels = [], []
    for pixels, label in examples:
        if count * pixels.nbytes > MAX_BYTES:
            raise ValueError(
                f"{count:,} images would take more than the limit of {MAX_BYTES / 1e9:g} GB. "
                "Use fewer, or a smaller image_size."
            )
        arrays.append(pixels)
        labels.append(label)
    classes, numbers = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"The images have a single class, {labels[0]!r}: they need two.")
    if len(classes) > max(2, count // 2):
        raise ValueError(f"{count} images have {len(classes)} different labels: too many classes.")
    if len({array.dtype for array in arrays}) > 1:
        raise ValueError("Some images are bytes and others floats: give them all one type.")
    shape = max({array.shape for array in arrays})
    pixels = np.stack([np.broadcast_to(array, shape) for array in arrays])
    return Images(pixels, numbers.astype(np.int64), classes.tolist())


def from_folder(folder: Path, side: int) -> Images:
    """Read a folder that has one subfolder of images for each class."""
    files: list[tuple[Path, str]] = []
    for subfolder in sorted(folder.iterdir()):
        if not subfolder.is_dir() or subfolder.name.startswith((".", "__")):
            continue
        found = [
            path
            for path in sorted(subfolder.rglob("*"))
            if path.suffix.lower() in _SUFFIXES
            and not any(part.startswith(".") for part in path.relative_to(subfolder).parts)
        ]
        # Otherwise a folder of train/ and test/ would be read as two classes.
        if not any(path.parent == subfolder for path in found):
            raise ValueError(f"{subfolder} holds no images itself. Lay them out as CLASS/IMAGE.")
        files += [(path, subfolder.name) for path in found]
    if not files:
        raise ValueError(f"{folder} has no subfolders. Lay the images out as CLASS/IMAGE.")
    return collect((Example(decode(path, path, side), label) for path, label in files), len(files))


def from_dataset(dataset: Any, side: int) -> Images:
    """Read anything that has a length and gives (image, label) by index."""
    if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
        raise ValueError("data must be a name, a folder, or a data set of (image, label) pairs.")
    return collect(_examples(dataset, side), len(dataset))


def _examples(dataset: Any, side: int) -> Iterator[Example]:
    for i in range(len(dataset)):
        try:
            example = _example(dataset[i], side)
        except (OSError, ValueError, TypeError, LookupError) as error:
            file = f" ({dataset.samples[i][0]})" if hasattr(dataset, "samples") else ""
            raise ValueError(f"Cannot read item {i}{file} of the data set: {error}") from error
        yield example


def _example(item: Any, side: int) -> Example:
    if not isinstance(item, Sequence | np.ndarray) or len(item) != 2:
        raise ValueError("it is not an (image, label) pair. For two arrays, pass list(zip(X, y))")
    image, label = item
    label = np.asarray(label)
    if label.size != 1:
        raise ValueError(f"a label is one class number or name, not {label.size} values")
    if label.item() is None or (label.dtype.kind == "f" and np.isnan(label).any()):
        raise ValueError("its label is missing")
    return Example(fitted(image, side), label.item())
