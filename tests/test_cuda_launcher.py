"""The thread that launches runs of small kernels, against a mock of the driver."""

import os

import pytest

pytestmark = [pytest.mark.long, pytest.mark.skipif(os.cpu_count() < 2, reason="it needs two cores")]

# Each length is new, so no call is deferred. The slow launches would still be waiting at the end.
RUN = """
driver = lambda name: ctypes.c_int.in_dll(ctypes.CDLL("libcuda.so.1"), name)
arrays = [nd.zeros(8 * n) for n in range(1, 21)]
{before}
nd.tanh(arrays[0]).wait_to_read()
driver("launch_microseconds").value, driver("kernel_launches").value = 5000, 0
for x in arrays:
    nd.tanh(x)
{after}
assert driver("{count}").value == {wanted}, driver("{count}").value
"""


def check(machine, count, wanted, before="", after="", **variables):
    machine.run(RUN.format(before=before, after=after, count=count, wanted=wanted), **variables)


@pytest.mark.parametrize(("engine", "threads"), [(None, 2), ("NaiveEngine", 1)])
def test_a_long_run_is_handed_over(mock_machine, engine, threads):
    check(mock_machine, "launching_threads", threads, "", "nd.waitall()", MXNET_ENGINE_TYPE=engine)


@pytest.mark.parametrize("use", ["x.asnumpy()", "nd.array(range(8))"])
def test_a_copy_follows_the_launches(mock_machine, use):
    check(mock_machine, "launches_before_copy", 20, after=use)


def test_the_driver_has_the_launches_before_a_call_on_shared_memory_returns(mock_machine):
    check(mock_machine, "kernel_launches", 20, before="shared = arrays[-1].to_dlpack_for_write()")


def test_a_late_failure_is_raised_by_the_next_wait(mock_machine):
    after = """
driver("launches_fail").value = 1
try:
    nd.waitall()
except mx.MXNetError as error:
    driver("launches_fail").value = 1 + ("launch a kernel" in str(error))
nd.waitall = lambda: None
"""
    check(mock_machine, "launches_fail", 2, after=after)
