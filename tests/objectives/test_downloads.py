import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from optuna_meta.objectives import make_objective
from optuna_meta.objectives.downloads import DataFile, fetch

CONTENT = b"1,2,3\n" * 100_000


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTUNA_META_DATA", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def served(tmp_path):
    (tmp_path / "table").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/table"
        yield DataFile("a/b/table", url, hashlib.sha256(CONTENT).hexdigest())
        server.shutdown()


def test_workers_can_start_on_an_empty_cache_together(served, cache):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda file: fetch(file).read_bytes(), [served] * 4)) == {CONTENT}
    assert [path.name for path in (cache / "a/b").iterdir()] == ["table"]


def test_a_file_in_place_needs_no_server_and_no_writing(served, tmp_path):
    path = fetch(served)
    (tmp_path / "table").unlink()
    modified = path.parent.stat().st_mtime_ns
    assert fetch(served).read_bytes() == CONTENT
    assert path.parent.stat().st_mtime_ns == modified


def test_a_wrong_download_is_not_kept(served, cache):
    with pytest.raises(FileNotFoundError, match="wrong checksum"):
        fetch(served._replace(sha256="0" * 64))
    assert not list((cache / "a/b").iterdir())


def test_a_damaged_file_is_replaced(served):
    fetch(served).write_bytes(b"cut short")
    assert fetch(served).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("forest:car", "uci/car/car.data"),
        ("forest:covertype", "uci/covtype/covtype.data.gz"),
        ("cnn:lenet", "MNIST/raw/train-images-idx3-ubyte.gz"),
        ("cnn:deep", "flowers/flower_photos.tgz"),
    ],
)
def test_offline_the_error_says_which_file_goes_where_and_no_sample_stands_in(name, file, cache):
    for sample in ("uci/covtype/covtype.sample50000.data.gz", "flowers/flower_photos_64.tar.gz"):
        (cache / sample).parent.mkdir(parents=True)
        (cache / sample).touch()
    with pytest.raises(FileNotFoundError, match="Save https://") as error:
        make_objective(name)
    assert str(cache / file) in str(error.value)
