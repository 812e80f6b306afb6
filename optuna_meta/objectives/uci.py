"""The UCI tables of the SDSGA paper, each as features and a target."""

from collections.abc import Callable
from functools import partial
from typing import Any

lazy import pandas as pd
lazy from sklearn.datasets import load_breast_cancer

from optuna_meta.objectives.downloads import DataFile, fetch

type Labelled = tuple[pd.DataFrame, pd.Series[Any]]


def _uci_file(path: str, sha256: str) -> DataFile:
    url = f"https://archive.ics.uci.edu/ml/machine-learning-databases/{path}"
    return DataFile(f"uci/{path}", url, sha256)


_CAR = _uci_file("car/car.data", "b703a9ac69f11e64ce8c223c0a40de4d2e9d769f7fb20be5f8f2e8a619893d83")
_ADULT = _uci_file(
    "adult/adult.data", "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"
)
_ADULT_TEST = _uci_file(
    "adult/adult.test", "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05"
)
_LETTER = _uci_file(
    "letter-recognition/letter-recognition.data",
    "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2",
)
# scikit-learn's mirror, without its loader, which keeps its cache as pickles.
_COVERTYPE = DataFile(
    "uci/covtype/covtype.data.gz",
    "https://ndownloader.figshare.com/files/5976039",
    "614360d0257557dd1792834a85a1cdebfadc3c4f30b011d56afee7ffb5b15771",
)
_COVERTYPE_SAMPLE = DataFile("uci/covtype/covtype.sample50000.data.gz")


def _read(file: DataFile, target: int, dtype: str | None = None) -> Labelled:
    frame = pd.read_csv(fetch(file), header=None, dtype=dtype)
    return frame.drop(columns=target), frame[target]


def _adult() -> Labelled:
    # The second file opens with a comment, and ends its labels with a full stop.
    frame = pd.concat(
        pd.read_csv(fetch(file), header=None, skipinitialspace=True, na_values="?", comment="|")
        for file in (_ADULT, _ADULT_TEST)
    )
    return frame.drop(columns=14), frame[14].str.removesuffix(".")


def _breast_cancer() -> Labelled:
    features, target = load_breast_cancer(return_X_y=True, as_frame=True)
    return features, target


UCI_TABLES: dict[str, Callable[[], Labelled]] = {
    "car": partial(_read, _CAR, 6),
    "breast_cancer": _breast_cancer,
    "adult": _adult,
    "letter": partial(_read, _LETTER, 0),
    "covertype": partial(_read, _COVERTYPE, 54, "int16"),
    "covertype_sample": partial(_read, _COVERTYPE_SAMPLE, 54, "int16"),
}
