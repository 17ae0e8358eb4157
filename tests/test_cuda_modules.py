"""Loading kernels while the GPU's memory is short, against a mock of the driver."""

import pytest

pytestmark = pytest.mark.long

PICKS = """
failing = ctypes.c_int.in_dll(ctypes.CDLL("libcuda.so.1"), "failing_lookups")
x, at = nd.ones((4, 5)), nd.zeros(4)
failing.value = {failures}
try:
    nd.pick(x, at).wait_to_read()
except mx.MXNetError as error:
    assert "out of memory" in str(error), error
failing.value = 0
nd.pick(x, at).wait_to_read()
"""


@pytest.mark.parametrize("failures", [1, 1000])
def test_a_kernel_that_found_no_room_runs_once_there_is_some(mock_machine, failures):
    warnings, counts = mock_machine.run(PICKS.format(failures=failures))
    assert not warnings and counts["kernel_launches"] > 0
