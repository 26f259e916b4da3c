import gzip
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import scorewell as sw
from scorewell.columns.column import Column
from scorewell.columns.identifiers import is_identifier
from scorewell.io.names import FileOptions
from scorewell.verbs.models.file_features import TrainingFile, as_frame
from scorewell.verbs.models.from_file import tune_file

ROWS = 300
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 3))
Y = (X[:, 0] + RNG.normal(size=ROWS) > 0).astype(int)
PLAIN = pl.DataFrame(X, schema=["a", "b", "c"]).with_columns(y=Y, shop=np.arange(ROWS) % 30)
LOGISTIC = ["--model", "logistic", *(f"--feature={name}" for name in "abc")]


@pytest.fixture
def plain(tmp_path):
    PLAIN.write_csv(path := tmp_path / "plain.csv")
    return path


@pytest.fixture
def answer(cli):
    def run(*arguments):
        status, out, error = cli(*arguments, "--json")
        assert status == 0, error
        return json.loads(out)

    return run


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--folds", 3, "--repeats", 2, "--seed", 4], {"cv": 3, "repeats": 2, "seed": 4}),
        (["--cluster", "shop"], {"groups": PLAIN["shop"].cast(str)}),
        (["--time", "shop"], {"time": PLAIN["shop"]}),
        (["--weight", "shop"], {"sample_weight": PLAIN["shop"]}),
        (["--cost", "fp=1,fn=5"], {"costs": {"fp": 1, "fn": 5}}),
        (["--threshold", 0.3, "--confidence", 0.8], {"threshold": 0.3, "confidence": 0.8}),
        (["--metric", "recall"], {"metrics": ["recall"]}),
    ],
)
def test_cross_validating_a_file_is_the_library_call(flags, options, answer, plain):
    found = answer("cross-validate", plain, *LOGISTIC, *flags)["metrics"]
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    expected = sw.cross_validate(model, X, Y, **options).to_dict()["metrics"]
    assert found.keys() == expected.keys()
    for name, estimate in expected.items():
        assert found[name] == pytest.approx(estimate)


def test_groups_a_curve_and_a_report(answer, plain, tmp_path):
    flags = ["--by", "shop", "--learning-curve", "-o", tmp_path / "r.json"]
    result = answer("cross-validate", plain, *LOGISTIC, *flags)
    assert len(result["validation"]["learning_curve"]) == 4
    assert len(sw.load(tmp_path / "r.json").slices) == 30


@pytest.mark.parametrize("kinds", [["logistic", "linear"], ["logistic", "--model", "linear"]])
def test_several_kinds_are_compared(kinds, answer, plain):
    result = answer("cross-validate", plain, "--metric", "log_loss", "--model", *kinds)
    assert (result["kind"], result["metric"]) == ("comparison", "log_loss")


def test_a_requirement_sets_the_exit_status(cli, plain):
    for bar, status in [(0.6, 0), (0.95, 1)]:
        assert cli("cross-validate", plain, *LOGISTIC, "--require", f"roc_auc>={bar}")[0] == status


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "tree"], "must be one of"),
        (["--model", "linear", "--repeats", "0"], "--repeats"),
        (["--model", "logistic", "--truth", "a"], "holds fractions"),
        (["--model", "linear", "--by", "shops"], "did you mean 'shop'"),
        (["--model", "linear", "--predictions", "{}"], "is an input"),
        (["--model", "linear", "-o", "{}"], "is an input"),
    ],
)
def test_bad_input_is_refused(flags, cause, cli, plain):
    status, _, error = cli("cross-validate", plain, *(flag.format(plain) for flag in flags))
    assert status == 2
    assert cause in error


def test_an_empty_column_and_a_word_among_numbers_are_noted(answer, tmp_path):
    dirty = PLAIN["b"].round(1).cast(str).scatter(3, "about 2")
    PLAIN.with_columns(dirty, blank=None).write_csv(path := tmp_path / "data.csv")
    notes = " ".join(answer("cross-validate", path, "--model", "boosting", "--folds", 2)["notes"])
    assert "Left out as empty: 'blank'." in notes
    assert "'b' was read as text because of cells such as 'about 2'" in notes


def test_an_infinite_feature_is_refused_by_name(cli, tmp_path):
    PLAIN.with_columns(ratio=1 / pl.col("shop")).write_csv(path := tmp_path / "data.csv")
    assert "infinite values in 'ratio'" in cli("cross-validate", path, "--model", "forest")[2]


@pytest.mark.parametrize("command", [["tune", "--trials", 1], ["cross-validate", "linear"]])
def test_predictions_point_at_their_rows(command, answer, tmp_path):
    lines = PLAIN.write_csv().splitlines()
    lines = ["A title", "", *lines[:50], "", *lines[50:]]
    (path := tmp_path / "data.csv").write_text("\n".join(lines))
    saving = ["--predictions", tmp_path / "held.csv"]
    answer(command[0], path, "--truth", "a", "--model", "linear", *command[1:], *saving)
    held = pl.read_csv(tmp_path / "held.csv")
    assert held["actual"].to_list() == X[held["row"], 0].tolist()
    assert held["actual"].to_list() == [float(lines[n - 1].split(",")[0]) for n in held["line"]]


def test_tuning_at_a_threshold(answer, plain):
    def recall(*flags):
        result = answer("tune", plain, *LOGISTIC, "--trials", 1, "--folds", 2, *flags)
        return result["evaluation"]["metrics"]["recall"]["value"]

    assert min(recall("--threshold", 0.1), recall("--cost", "fp=1,fn=20")) > recall() + 0.1


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_tuning_a_file_with_mixed_features(model, answer, tmp_path):
    zones = [None if i % 7 == 0 else "abc"[i % 3] for i in range(ROWS)]
    frame = pl.DataFrame(np.where(X > 1.5, np.nan, X)).with_row_index()
    frame = frame.with_columns(zone=pl.Series(zones), y=np.array(["no", "yes"])[Y])
    frame.write_csv(path := tmp_path / "data.csv")
    saving = ["--predictions", tmp_path / "held.csv", "--save-model", tmp_path / "model.joblib"]
    flags = ["--model", model, "--trials", 2, "--folds", 2, "--confidence", 0.8]
    result = answer("tune", path, *flags, *saving)
    assert "Left out as ids: 'index'." in result["notes"]
    assert (result["confidence"], result["options"]["cv"]) == (0.8, 2)
    again = sw.evaluate(data=tmp_path / "held.csv")["accuracy"].value
    assert again == pytest.approx(result["evaluation"]["metrics"]["accuracy"]["value"])
    assert set(joblib.load(tmp_path / "model.joblib").predict(frame)) == {"no", "yes"}


def test_pima_from_file_to_report(reference, cli, tmp_path):
    flags = ["--truth", "diabetes", "--model", "logistic", "--trials", 5, "-o", tmp_path / "r.html"]
    status, out, _ = cli("tune", reference / "imbalanced/pima_diabetes.csv", *flags)
    assert (status, out[:18]) == (0, "Expect ROC AUC 0.8")
    assert "Search history" in (tmp_path / "r.html").read_text()


def test_a_study_that_the_first_release_began_resumes(answer, cli, tmp_path):
    """That release used the shuffled ids, and told `NA` from a gap."""
    rows = [f"{i * 7 % 60},{i % 11},{['NA', '', 'a'][i % 3]},{i % 2}" for i in range(60)]
    (path := tmp_path / "data.csv").write_text("\n".join(["id,x,zone,y", *rows]))
    sample = Path(__file__).parents[1] / "formats" / "1_file_study.db.gz"
    (study := tmp_path / "study.db").write_bytes(gzip.decompress(sample.read_bytes()))
    flags = ["--model", "logistic", "--trials", 3, "--no-estimate", "--study", study]
    result = answer("tune", path, *flags)
    assert len(result["trials"]) == 3
    assert any("keeps the features that it began with" in note for note in result["notes"])
    path.write_text("\n".join(["id,x,zone,y", *rows[1:]]))
    assert "made for other" in cli("tune", path, *flags)[2]


COUNT = np.arange(ROWS)
SAMPLED = RNG.choice(100_000, ROWS, replace=False)
STACKED = np.r_[:200, :100]
INCOMES = RNG.choice(np.arange(20_000, 200_000), ROWS, replace=False)


@pytest.mark.parametrize(
    ("title", "values"),
    [
        *((title, SAMPLED) for title in ["", "Unnamed: 0", "Unnamed: 0.1", "X", "...1", "ID"]),
        *((title, SAMPLED) for title in ["PassengerId", "source_row", "__index_level_0__"]),
        ("index", RNG.permutation(STACKED)),
        ("PassengerId", RNG.permutation(STACKED)),
        ("level_0", RNG.integers(0, ROWS, ROWS)),
        ("n", COUNT),
        ("n", COUNT[::-1] + 5001),
        ("n", RNG.permutation(COUNT) + 1.0),
        ("n", RNG.permutation(375)[:ROWS]),
        ("n", np.where(COUNT == 5, np.nan, COUNT)),
        ("n", STACKED + 1),
        ("name", [f"person {i}" for i in COUNT]),
    ],
)
def test_row_numbers_are_ids(title, values):
    assert is_identifier(Column(title, Column.of(values, title).values, title), Column("y", Y))


@pytest.mark.parametrize(
    ("title", "values"),
    [
        ("income", INCOMES),
        ("paid", np.sort(INCOMES)),
        ("depth", np.cumsum(RNG.integers(1, 9, ROWS))),
        ("age", np.sort(RNG.integers(18, 90, ROWS))),
        ("year", COUNT + 1700),
        ("slot", COUNT % 30),
        ("store_id", COUNT % 12),
        ("level_1", COUNT % 2),
        ("index", X[:, 0]),
        ("price_index", RNG.integers(80, 200, ROWS)),
        ("X", RNG.integers(0, 100, ROWS)),
    ],
)
def test_whole_numbers_that_measure_something_are_features(title, values):
    assert not is_identifier(Column(title, values, title), Column("y", Y))


@pytest.mark.parametrize("order", [COUNT, RNG.permutation(COUNT)], ids=["sorted", "then shuffled"])
def test_a_file_sorted_by_its_label_does_not_score_by_its_row_numbers(order, answer, tmp_path):
    frame = pd.DataFrame({"ref": np.sort(SAMPLED), "noise": X[:, 1], "y": np.sort(Y)})
    frame.iloc[order].to_csv(path := tmp_path / "sorted.csv")
    command = ["cross-validate", path, "--model", "logistic"]
    result = answer(*command)
    assert result["metrics"]["roc_auc"]["value"] < 0.65
    assert "Left out as ids: '', 'ref' (the first column has no name)." in result["notes"]
    for name in ("ref", ""):
        assert answer(*command, "--feature", name)["metrics"]["roc_auc"]["value"] > 0.99


def test_the_row_numbers_of_a_real_sample_are_left_out(reference):
    path = reference / "imbalanced/creditcard_fraud_sample.parquet"
    file = TrainingFile.read(str(path), {"y": "Class"}, None, FileOptions())
    assert set(file.offered) - set(file.features()) == {"source_row"}


def _drawn(*values):
    return pl.Series([values[i] for i in RNG.integers(len(values), size=ROWS)])


DAYS = pl.Series(np.datetime64("2024-01-01") + RNG.integers(0, 90, ROWS))
MESSY = pl.DataFrame(
    {
        "zone": _drawn("north", "south", None),
        "pool": _drawn("None", "small", "large"),
        "alley": _drawn("NA", "None", None, "paved", "none", "?"),
        " padded ": _drawn(" a", " b "),
        "code": _drawn("007", "1", "x"),
        "flag": _drawn(True, False, None),
        "agreed": _drawn("Yes", "no", "YES", "-"),
        "rooms": _drawn(1, 2, 3, None),
        "size": _drawn("1.5", " 2.5", "NA", "?"),
        "price": _drawn("$1,200.50", "$30.00"),
        "share": _drawn("7,5%", "1,250%"),
        "day": DAYS,
        "spelt": DAYS.shuffle(1).dt.strftime("%d/%m/%Y"),
        "x": X[:, 0],
    }
)


def _saved(path, model, folder):
    """The saved pipeline, and what the searched one predicts on the frame that it was fitted to."""
    file = TrainingFile.read(str(path), {"y": "y"}, MESSY.columns, FileOptions())
    target = str(folder / "model.joblib")
    result = tune_file(file, model, save_model=target, trials=1, estimate=False, cv=2)
    return joblib.load(target), result.model.predict_proba(as_frame(file.features()))


@pytest.fixture(scope="module", params=["logistic", "boosting"])
def messy(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    MESSY.with_row_index("id").with_columns(y=Y).write_csv(path := folder / "data.csv")
    return path, *_saved(path, request.param, folder)


def _with_dates(path, unit):
    frame = pd.read_csv(path, parse_dates=["day"])
    spelt = pd.to_datetime(frame["spelt"], dayfirst=True).dt.tz_localize("UTC")
    return frame.assign(day=frame["day"].dt.as_unit(unit), spelt=spelt.dt.tz_convert("Asia/Tokyo"))


READINGS = {
    "pandas": pd.read_csv,
    "objects": lambda path: pd.read_csv(path).astype(object),
    "nullable": lambda path: pd.read_csv(path, dtype_backend="numpy_nullable"),
    "arrow": lambda path: pd.read_csv(path, dtype_backend="pyarrow"),
    "categories": lambda path: pd.read_csv(path).astype("category"),
    "words kept": lambda path: pd.read_csv(path, keep_default_na=False),
    "reordered": lambda path: pd.read_csv(path).drop(columns=["id", "y"]).iloc[:, ::-1],
    "indexed": lambda path: pd.read_csv(path, index_col="zone").assign(extra=1),
    "seconds": lambda path: _with_dates(path, "s"),
    "nanoseconds": lambda path: _with_dates(path, "ns"),
    "polars": pl.read_csv,
    "polars text": lambda path: pl.read_csv(path, infer_schema=False),
    "polars dates": lambda path: pl.read_csv(path, try_parse_dates=True),
    "polars categories": lambda path: pl.read_csv(path).cast({pl.String: pl.Categorical}),
}


@pytest.mark.parametrize("reading", READINGS)
def test_the_saved_pipeline_predicts_as_it_did_in_training(reading, messy):
    path, model, expected = messy
    np.testing.assert_allclose(model.predict_proba(READINGS[reading](path)), expected, atol=1e-12)


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_one_row_at_a_time_though_its_types_are_guessed_anew(read, messy):
    path, model, expected = messy
    header, *lines = path.read_text().splitlines()
    found = [model.predict_proba(read(io.StringIO(f"{header}\n{line}")))[0] for line in lines[:15]]
    np.testing.assert_allclose(found, expected[:15], atol=1e-12)


@pytest.mark.parametrize("kind", [pl.Date, pl.Datetime("ms"), pl.Datetime("ns", "Asia/Tokyo")])
def test_a_pipeline_from_parquet(kind, tmp_path):
    frame = MESSY.cast({"day": kind, "zone": pl.Categorical, "x": pl.Float32}).with_columns(y=Y)
    frame.write_parquet(path := tmp_path / "data.parquet")
    model, expected = _saved(path, "logistic", tmp_path)
    for rows in (frame, pd.read_parquet(path)):
        np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-12)


def test_the_saved_pipeline_has_scikit_learns_habits(messy):
    path, model, expected = messy
    rows = pd.read_csv(path)
    assert model.steps[-1][0] == "model"
    assert "text__zone_north" in model[:-1].get_feature_names_out()
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(rows, Y)):
        np.testing.assert_allclose(copy.predict_proba(rows), expected, atol=1e-9)
    assert np.isfinite(model.predict_proba(rows.assign(zone="east"))).all()
    with pytest.raises(ValueError, match="no column 'rooms'"):
        model.predict(rows.drop(columns="rooms"))
    with pytest.raises(ValueError, match="'rooms' must hold numbers"):
        model.predict(rows.assign(rooms="many"))


@pytest.mark.parametrize("messy", ["logistic"], indirect=True)
def test_the_saved_pipeline_loads_in_another_process(messy):
    path, _, expected = messy
    code = (
        "import joblib, pandas\n"
        "print(joblib.load('model.joblib').predict_proba(pandas.read_csv('data.csv'))[0, 1])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=path.parent)
    assert float(printed) == pytest.approx(expected[0, 1])
