import os

import numpy as np
import pytest
import requests

from optuna_meta.objectives import data_folder


@pytest.fixture(autouse=True)
def _only_loopback_downloads(monkeypatch):
    real_get = requests.get

    def get(url, **options):
        if not url.startswith("http://127.0.0.1:"):
            raise requests.ConnectionError("Tests have no network.")
        return real_get(url, **options)

    monkeypatch.setattr(requests, "get", get)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def real_data():
    if not os.environ.get("OPTUNA_META_DATA"):
        pytest.skip("OPTUNA_META_DATA does not name a folder with the real data")
    return data_folder()


@pytest.fixture(scope="session")
def digits():
    """900 of scikit-learn's 8x8 digits, as (image, label) pairs."""
    from sklearn.datasets import load_digits

    data = load_digits()
    images = (data.images[:900] * 15).astype(np.uint8)
    return list(zip(images, data.target[:900].tolist(), strict=True))
