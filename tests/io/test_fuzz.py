from scripts.fuzz_readers import SOUND, outcomes


def test_damaged_files_end_in_a_result_or_a_refusal():
    found = dict(outcomes(range(100)))
    assert {seed: end for seed, end in found.items() if end not in SOUND} == {}
    assert set(found.values()) == set(SOUND)
