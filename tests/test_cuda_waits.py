"""When the host waits for a GPU, against a mock of the driver."""

import pytest

pytestmark = pytest.mark.long

WRITE_THEN_READ = """
first, apart = nd.zeros(4), nd.zeros(4)
alias = nd.from_dlpack(first.to_dlpack_for_write())
nd.waitall()
alias += 1
{}.wait_to_read()
"""


def test_a_read_waits_for_a_write_through_another_array_on_the_same_memory(mock_machine):
    def waits(read):
        return mock_machine.run(WRITE_THEN_READ.format(read))[1]["waits"]

    assert waits("first") == waits("alias") > waits("apart")
