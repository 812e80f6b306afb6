import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import datasets, transforms

from optuna_meta.objectives import TwoConvObjective, make_objective
from optuna_meta.objectives.cnn import images


@pytest.fixture
def folder(tmp_path):
    for name, colour in (("blue", (0, 0, 200)), ("red", (200, 0, 0))):
        (tmp_path / name).mkdir()
        for i in range(10):
            Image.new("RGB", (20 + i, 40), colour).save(tmp_path / name / f"{i}.PNG")
    return tmp_path


def test_a_folder_with_its_usual_litter(folder):
    (folder / ".ipynb_checkpoints").mkdir()
    for litter in ("README.txt", "red/Thumbs.db", "red/._0.PNG"):
        (folder / litter).write_text("not an image")
    objective = make_objective(f"cnn:two_conv:{folder}")
    pixels, labels, classes, _ = objective.images
    assert (pixels.shape, classes) == ((20, 28, 28, 3), ["blue", "red"])
    assert (pixels[labels == 1] == (200, 0, 0)).all()
    assert [len(rows) for rows in objective.rows] == [12, 4, 4]


def test_a_torchvision_data_set_equals_its_folder(folder):
    expected = TwoConvObjective(folder)
    assert TwoConvObjective(datasets.ImageFolder(folder)).describe() == expected.describe()
    as_tensors = TwoConvObjective(datasets.ImageFolder(folder, transforms.ToTensor()))
    np.testing.assert_allclose(as_tensors.images.pixels, expected.images.pixels / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("image", "value"),
    [
        (Image.new("L", (9, 9), 70), 70),
        (Image.new("I;16", (9, 9), 70 * 256), 70),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), 255),
        (Image.new("RGB", (9, 9), (51, 51, 51)).convert("P"), 51),
    ],
)
def test_other_colour_modes_among_rgb_images(folder, image, value):
    image.save(folder / "red/z.png")
    assert (TwoConvObjective(folder).images.pixels[-1] == value).all()


def test_a_16_bit_pgm_file_is_scaled(folder):
    Image.new("I;16", (9, 9), 70 * 256).save(folder / "red/z.pgm")
    assert (TwoConvObjective(folder).images.pixels[-1] == 70).all()


@pytest.mark.parametrize(("mode", "value"), [("F", 0.25), ("I", 1000)])
def test_32_bit_images_keep_their_values(mode, value):
    data = [(Image.new(mode, (28, 28), value), i % 2) for i in range(20)]
    assert (TwoConvObjective(data).images.pixels == value).all()


def test_a_photo_is_turned_upright(folder):
    left_half_white = Image.fromarray(np.tile(np.repeat(np.uint8([255, 0]), 14), (28, 1)))
    exif = Image.Exif()
    exif[274] = 6  # Turn clockwise.
    left_half_white.save(folder / "red/z.png", exif=exif)
    assert (TwoConvObjective(folder).images.pixels[-1, :14] == 255).all()


@pytest.mark.parametrize("kept_bytes", [0, 60])
@pytest.mark.parametrize("read", [str, datasets.ImageFolder])
def test_a_broken_image_is_named(folder, kept_bytes, read):
    broken = folder / "red/3.PNG"
    broken.write_bytes(broken.read_bytes()[:kept_bytes])
    with pytest.raises(ValueError, match=r"Cannot read .*red.3\.PNG"):
        TwoConvObjective(read(folder))


def test_train_and_test_folders_are_not_taken_for_classes(folder):
    for name, part in (("blue", "train"), ("red", "test")):
        (folder / part).mkdir()
        (folder / name).rename(folder / part / name)
    with pytest.raises(ValueError, match="test holds no images itself"):
        TwoConvObjective(folder)


def test_too_many_images_are_refused_at_the_first():
    class Huge:
        def __len__(self):
            return images.MAX_BYTES

        def __getitem__(self, index):
            assert index == 0
            return torch.zeros(1, 28, 28), 0

    with pytest.raises(ValueError, match="limit of 16 GB"):
        TwoConvObjective(Huge())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no images"),
        ([(torch.zeros(1, 9, 9), "cat")] * 20, "single class, 'cat'"),
        ([(torch.zeros(1, 9, 9), i / 7) for i in range(20)], "too many classes"),
        ([(torch.full((1, 9, 9), torch.nan), 0)], r"item 0.*NaN"),
        ([(torch.zeros(9, 9, 3), 0)], "channels first"),
        ((np.zeros((20, 9, 9)), np.arange(20) % 2), r"pass list\(zip\(X, y\)\)"),
        ([(torch.zeros(1, 9, 9), [0, 1])], "one class number or name, not 2"),
        ([(torch.zeros(1, 9, 9), None)], r"item 0.*label is missing"),
        ([(torch.zeros(1, 9, 9), np.nan)], r"item 0.*label is missing"),
        (iter([]), "data must be"),
    ],
)
def test_a_bad_data_set_is_named(data, message):
    with pytest.raises(ValueError, match=message):
        TwoConvObjective(data)
