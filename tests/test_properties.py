"""Every operator is given generated calls, valid and not. MXRS_CALLS says how many."""

import pytest

from support.generator import CALLS, generate, operator_names, operator_of
from support.properties import ACCEPTED, REFUSED, survey

# A prime, so that each part reaches every operator.
PARTS = 11


@pytest.mark.long
@pytest.mark.parametrize("part", range(PARTS))
def test_a_call_gives_a_result_or_a_clear_error(part, device):
    verdicts = dict(survey(device.device_type, range(part, CALLS, PARTS)))
    failed = {seed: it for seed, it in verdicts.items() if it not in (ACCEPTED, REFUSED)}
    assert not failed, "\n".join(f"{generate(seed)}: {it}" for seed, it in failed.items())
    accepted = [operator_of(seed) for seed, it in verdicts.items() if it == ACCEPTED]
    assert 0.3 < len(accepted) / len(verdicts) < 0.8
    assert len(set(accepted)) > 0.8 * len(operator_names())
