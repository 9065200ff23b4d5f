"""A few dozen of bench/mutations.py's cases."""
from concurrent.futures import ThreadPoolExecutor

from rig.mutation_trial import WRONG, Site


def test_no_difference_passes_unnamed_and_no_equal_pair_fails(tmp_path):
    site = Site(tmp_path)
    with ThreadPoolExecutor(3) as pool:
        cases = list(pool.map(lambda seed: site.try_seed(seed, patient=False), range(36)))
    assert [case for case in cases if case.outcome in WRONG] == []
    assert {"found", "equal"} <= {case.outcome for case in cases}
