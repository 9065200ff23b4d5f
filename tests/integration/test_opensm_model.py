"""The model against the real OpenSM. bench/opensm_model.py runs hundreds more of the same."""
import pytest

from rig.differential import Trial


@pytest.mark.parametrize("ports, seeds", [(0, range(0, 5)), (1, range(5, 10)), (2, range(10, 15))])
def test_opensm_does_with_random_files_what_the_model_says(tmp_path, ports, seeds):
    trial = Trial(tmp_path, ports)
    assert trial.disagreements(seeds) == []
    assert trial.seen["SL-to-VL tables"] and trial.seen["rules reached"]
