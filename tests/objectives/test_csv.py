import unicodedata

import numpy as np
import pandas as pd
import pytest

from optuna_meta.objectives import RandomForestObjective, make_objective
from optuna_meta.objectives.csv_file import read_csv

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "größe": rng.uniform(0, 3000, 60).round(2),
        "town": rng.choice(["Zürich", "Århus, DK", "NA", None], 60),
        "rooms": rng.choice([1, 2, 10, np.nan], 60),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=60), "D"),
        "qualité": rng.choice(["élevée", "basse", "None"], 60),
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER = CLEAN.partition("\n")[0]
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title rows": 'Homes, qualité\n"Two\nlines"\n\n' + CLEAN,
    "all at once": "\ufeffQualité;;;;\n;;;;\n" + EUROPEAN + ";;;;\n",
    "capitals": CLEAN.upper(),
    "combining accents": unicodedata.normalize("NFD", CLEAN),
    "padding": FRAME.to_csv(index=False, sep="|").replace("|", " | "),
    "row index": FRAME.to_csv(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": f"{CLEAN}{HEADER}\n",
    "thousands": FRAME.to_csv(index=False, float_format="{:,.2f}".format),
    "american dates": FRAME.to_csv(index=False, date_format="%m/%d/%Y"),
    "month names": FRAME.to_csv(index=False, date_format="%d %b %Y"),
    "lone CRs and a title": f"Homes\n\n{CLEAN}".replace("\n", "\r"),
    "doubled CRs and a title": f"Homes\n\n{CLEAN}".replace("\n", "\r\r\n"),
    "short years": FRAME.to_csv(index=False, date_format="%m/%d/%y"),
    "short years and month names": FRAME.to_csv(index=False, date_format="%d-%b-%y"),
    "times": FRAME.to_csv(index=False, date_format="%d.%m.%Y %H:%M"),
    "twelve-hour times": FRAME.to_csv(index=False, date_format="%m/%d/%Y %I:%M:%S %p"),
    "unpadded dates": CLEAN.replace("-0", "-"),
    "question marks": FRAME.assign(rooms=FRAME.rooms.astype(object).fillna("?")).to_csv(),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_frames_data_and_score(form, saved):
    objective = make_objective(f"forest:{saved(SAVED[form])}", target="qualité")
    expected = RandomForestObjective(FRAME, "qualité")
    np.testing.assert_array_equal(objective.data.train.features, expected.data.train.features)
    assert objective.describe() == expected.describe()
    setting = {"n_estimators": 3, "max_features": 2}
    assert objective.score(setting) == expected.score(setting)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_can_be_given(encoding, saved):
    path = saved(CLEAN, encoding)
    with pytest.raises(ValueError, match=r"not utf-8 text.*set encoding"):
        RandomForestObjective(path, "qualité")
    objective = RandomForestObjective(path, "qualité", encoding=encoding)
    assert objective.describe() == RandomForestObjective(FRAME, "qualité").describe()


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("x;y\n1.234;a\n999;b", ".", [1.234, 999]),
        ("x;y\n1.234;a\n999;b", ",", [1234, 999]),
        ("x;z;y\n1.234;0,5;a\n999;1;b", None, [1234, 999]),
        ('x,y\n"1,234",a\n999,b', None, [1234, 999]),
        ("x,y\n$5,a\n\N{MINUS SIGN}1e2,b\n7%,a", None, [5, -100, 0.07]),
    ],
)
def test_numbers(text, decimal, expected, saved):
    features, _ = read_csv(saved(text), "y", "utf-8", decimal)
    assert features["x"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no columns"),
        ("x,label\n", "0 rows"),
        ("Title\nx,lable\n1,a", "no column is named 'label'. Did you mean 'lable'"),
        ("x,label,Label\n1,a,a", "more than one column"),
        ("x,label\n1,a\n2,a", "single class"),
        ("Title\nx,label\n1,a\n\n2,\n3,b", "empty in row 5"),
        ("x,label\n1,a\n2,5,b", "line 3"),
        ("x,label\n1,yes\n2,no\n3,Yes", "only in letter case"),
        ("x,label\n1,yes\n2,no\n3,yes.", "'yes.' in row 4.* full stop"),
        ("x;label\n1.234;a\n999;b", "'1.234' in row 2, column 'x', .* Set decimal"),
        ("x,label\n01/02/2024,a\n03/04/2024,b", "day, month or year first"),
        ("x,label\n24-01-31,a\n23-12-30,b", "day, month or year first"),
        ("x,label\n1,yes\n2,NA\n3,no", "'NA' in row 3, .* missing target"),
        ("x,label\n" + "1,a\n" * 20 + "-$-5,b", "row 22, column 'x', is not a number"),
        ("x,label\n" + "1,a\n" * 20 + "1e2%,b", "row 22, column 'x', is not a number"),
        ("x,label\n" + "1,a\n" * 20 + "1O,b", "'1O' in row 22, column 'x', is not a number"),
    ],
)
def test_a_faulty_or_ambiguous_file_is_refused_with_the_cause(text, message, saved):
    with pytest.raises(ValueError, match=message):
        RandomForestObjective(saved(text), "label")


def test_cells_that_equal_their_columns_names_are_data(saved):
    features, target = read_csv(saved("0,x,spam\n0,0.5,spam\n0.5,,ham\n"), "spam", "utf-8", None)
    np.testing.assert_array_equal(features, [[0, 0.5], [0.5, np.nan]])
    assert target.tolist() == ["spam", "ham"]


def test_a_gap_among_dates_is_missing(saved):
    features, _ = read_csv(saved("x,y\n2024-01-31,a\nNA,b"), "y", "utf-8", None)
    assert features["x"].isna().tolist() == [False, True]


def test_many_numbers_read_as_text_draw_a_warning(saved):
    path = saved(FRAME.assign(weight=[*range(40), *["unknown"] * 20]).to_csv())
    with pytest.warns(UserWarning, match="'unknown' in row 42, column 'weight', .* read as text"):
        RandomForestObjective(path, "qualité")


def test_a_row_of_totals_draws_a_warning(saved):
    path = saved(f"{CLEAN}{FRAME['größe'].sum():.2f},Total,,,\n")
    with pytest.warns(UserWarning, match="last row is the sum"):
        RandomForestObjective(path, "größe")


def test_an_ignored_column_may_hold_anything(saved):
    path = saved(FRAME.assign(code=[*range(59), "C59"]).to_csv())
    objective = RandomForestObjective(path, "qualité", ignore=["code"])
    assert objective.describe() == RandomForestObjective(FRAME, "qualité").describe()


def test_a_missing_file_or_target_is_named(saved, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        RandomForestObjective(tmp_path / "absent.csv", "label")
    with pytest.raises(ValueError, match="needs a target"):
        RandomForestObjective(saved(CLEAN))
