from scripts.fuzz_readers import SOUND, outcome


def test_damaged_files_end_in_a_result_or_a_refusal(tmp_path):
    found = {seed: outcome(seed, tmp_path) for seed in range(100)}
    assert {seed: end for seed, end in found.items() if end not in SOUND} == {}
    assert set(found.values()) == set(SOUND)
