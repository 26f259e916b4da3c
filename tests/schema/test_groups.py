"""The values of a `by` column are held to the rules for class labels."""

import polars as pl
import pytest

import scorewell as sw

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
