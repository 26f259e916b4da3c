"""The values of a `by` column are held to the rules for class labels."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scorewell as sw
from scorewell.columns.bands import Tally, band_codes

ROWS = {"actual": [0, 1, 1, 0] * 50, "predicted": [0, 1, 0, 0] * 50}


@pytest.mark.parametrize("twin", ["new york", "New York ", "New  York"])
@pytest.mark.parametrize("way", ["frame", "file", "batches", "evaluator"])
def test_groups_that_differ_only_by_case_or_spaces_are_refused(way, twin, tmp_path):
    frame = pl.DataFrame(ROWS | {"city": ["New York"] * 100 + [twin] * 100})
    evaluator = sw.Evaluator()
    for number, part in enumerate(frame.iter_slices(100)):
        part.write_csv(tmp_path / f"{number}.csv")
        evaluator.update(part["actual"], part["predicted"], by=part["city"])
    attempts = {
        "frame": lambda: sw.evaluate(data=frame, by="city"),
        "file": lambda: sw.evaluate(data=tmp_path, by="city"),
        "batches": lambda: sw.evaluate(data=tmp_path, by="city", memory="10kB"),
        "evaluator": evaluator.result,
    }
    with pytest.raises(sw.InputError, match=r"only by case or spaces.*; spell them alike"):
        attempts[way]()


@pytest.mark.parametrize("memory", ["1GB", "10kB"])
def test_a_whole_number_is_one_group_with_or_without_decimals(memory, tmp_path):
    for name, shops in (("a", ["1.0", "2.0"]), ("b", ["1", "online"])):
        pl.DataFrame(ROWS | {"shop": shops * 100}).write_csv(tmp_path / f"{name}.csv")
    result = sw.evaluate(data=tmp_path, by="shop", memory=memory)
    assert sorted(each.rows for each in result.slices) == [100, 100, 200]


def groups_of(values, name="x"):
    truth = np.arange(len(values)) % 2
    return {each.value: each.rows for each in sw.evaluate(truth, truth, by={name: values}).slices}


def test_many_numbers_are_cut_at_round_ones():
    assert groups_of(np.arange(20, 120).repeat(2)) == {
        "under 40": 40, "40 to 59": 40, "60 to 79": 40, "80 to 99": 40, "100 and over": 40
    }  # fmt: skip
    shares = np.append(np.arange(100) / 100, [np.nan, np.inf])
    assert list(groups_of(shares).items())[-3:] == [
        ("0.6 to <0.8", 20), ("0.8 and over", 20), (None, 2)
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("values", "name", "count"),
    [
        (np.arange(100, 150), "x", 50),
        (np.arange(100), "shop", 100),
        (np.arange(100), "age", 5),
        (np.arange(100) * 7, "ShopId", 100),
        (np.arange(20) / 2, "rating", 20),
        (np.arange(30_000) * 3, "income", 5),
        (np.append(np.zeros(900), np.arange(100) + 0.5), "claims", 2),
    ],
)
def test_codes_and_few_numbers_are_kept_apart(values, name, count):
    assert len(groups_of(values, name)) == count


@given(
    st.integers(0, 999), st.integers(-25, 25), st.sampled_from([0, -3, 1e6]), st.integers(1, 2999)
)
def test_bands_do_not_depend_on_the_batches(seed, power, offset, cut):
    values = (
        np.random.default_rng(seed).lognormal(0, 2, 3000).round(seed % 5) + offset
    ) * 10.0**power
    values.sort()
    whole, merged = Tally.of(values), Tally.of(values[:cut]).merge(Tally.of(values[cut:]))
    edges = whole.edges(whole=False)
    assert merged.edges(whole=False).tolist() == edges.tolist()
    sizes = np.bincount(band_codes(values, edges))
    assert sizes.tolist() == np.bincount(band_codes(merged.starts, edges), merged.rows).tolist()
    assert sizes.all()


def test_batches_of_few_numbers_or_none_join_those_of_many(tmp_path):
    ages = [None] * 50 + [30.0] * 50 + np.linspace(18.5, 90, 100).tolist()
    frame = pl.DataFrame(ROWS | {"age": ages})
    frame.write_parquet(tmp_path / "rows.parquet")
    batched = sw.evaluate(data=tmp_path / "rows.parquet", by="age", memory="10kB")
    assert batched.to_frame("slices").equals(sw.evaluate(data=frame, by="age").to_frame("slices"))


def test_by_takes_a_list_of_columns():
    sex, shop = pl.Series("sex", ["f", "m"] * 100), np.arange(200) // 100
    result = sw.evaluate(ROWS["actual"], ROWS["predicted"], by=[sex, shop])
    assert [each.column for each in result.slices] == ["sex", "sex", "by[1]", "by[1]"]
    with pytest.raises(sw.InputError, match="two columns called 'sex'"):
        sw.evaluate(ROWS["actual"], ROWS["predicted"], by=[sex, sex])


@pytest.mark.parametrize(("name", "reading"), [("AGEP", "cut into bands"), ("shop", "as codes")])
def test_a_note_says_how_many_whole_numbers_were_read(name, reading):
    values = np.arange(900) % 90
    result = sw.evaluate(values % 7 == 0, values % 5 == 0, by={name: values})
    assert reading in " ".join(result.notes)
