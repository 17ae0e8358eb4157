"""What other frontends, and programs that embed the library, rely on."""

import ctypes
import os
import shutil
import subprocess
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import LIBRARY, mx, nd
from support.oracle import in_new_process
from support.programs import run
from support.registry import LIB


def test_calls_leave_errno_alone(tmp_path):
    library, out = ctypes.CDLL(str(LIBRARY), use_errno=True), ctypes.byref(ctypes.c_void_p())
    for call, status in [
        (lambda: library.mxrs_report(out), 0),  # It looks for files that are not there.
        (lambda: library.MXSymbolCreateFromFile(bytes(tmp_path / "absent"), out), -1),
    ]:
        ctypes.set_errno(77)
        assert (call(), ctypes.get_errno()) == (status, 77)


@pytest.mark.parametrize(
    ("function", "dim"),
    [
        ("MXSymbolInferShapePartial", ctypes.c_uint),
        ("MXSymbolInferShapePartialEx", ctypes.c_int),
        ("MXSymbolInferShapePartialEx64", ctypes.c_int64),
    ],
)
def test_a_lists_inferred_shapes_lie_end_to_end(function, dim):
    layer = mx.sym.FullyConnected(mx.sym.var("data", shape=(2, 3)), num_hidden=5)
    symbol = mx.sym.Group([mx.sym.var("unknown"), layer])
    pointers = ctypes.POINTER(ctypes.POINTER(dim))
    lists = [(ctypes.c_size_t(), ctypes.c_void_p(), pointers()) for _ in range(3)]
    results = [ctypes.byref(part) for parts in [*lists, [ctypes.c_int()]] for part in parts]
    assert getattr(LIB, function)(symbol.handle, 0, None, (dim * 1)(0), None, *results) == 0
    assert lists[0][2][0][:5] == [2, 3, 5, 3, 5]
    assert lists[0][2][3][0] == 5 and lists[1][2][0][:2] == [2, 5]


def test_names_reach_an_updater_of_numbers_in_the_order_of_their_init():
    store, seen = mx.kv.create("local"), []
    store.init(["weight", "bias"], [nd.ones(1), nd.ones(1)])
    store.init("alpha", nd.ones(1))

    @ctypes.CFUNCTYPE(None, ctypes.c_int, *[ctypes.c_void_p] * 3)
    def update(key, pushed, stored, _):
        seen.append(key)
        for handle in (pushed, stored):
            LIB.MXNDArrayFree(ctypes.c_void_p(handle))

    assert LIB.MXKVStoreSetUpdater(store.handle, update, None) == 0
    for key in ["alpha", "weight", "bias"]:
        store.push(key, nd.ones(1))
    assert seen == [2, 0, 1]


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize(("name", "want"), [("softmax", 1), ("softmin", 1), ("log_softmax", 0)])
def test_a_scalar_has_a_softmax(name, want, axis, device):
    with mx.np_shape(True):
        x = nd.ones(()) * 3
        x.attach_grad()
        with mx.autograd.record():
            y = getattr(nd, name)(x, axis=axis)
        y.backward()
        assert_equal(y, np.array(want))
        assert_equal(x.grad, np.array(0))


def cores_beside_openmp():
    ctypes.CDLL(find_library("gomp"))
    nd.dot(nd.ones((512, 512)), nd.ones((512, 512))).wait_to_read()
    threads = Path("/proc/self/task").iterdir()
    workers = [int(it.name) for it in threads if (it / "comm").read_text() == "mxrs-1\n"]
    return [len(os.sched_getaffinity(thread)) for thread in [0, *workers]]


@pytest.mark.skipif(not find_library("gomp"), reason="libgomp is absent")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")
def test_a_thread_that_openmp_has_bound_does_not_confine_ours():
    cores = in_new_process(cores_beside_openmp, OMP_PROC_BIND="true", OMP_NUM_THREADS=None)
    assert cores == [1, len(os.sched_getaffinity(0))]


# In Open MPI's header, MPI_COMM_WORLD is the address of this variable.
USES_MPI = """
#include <stdio.h>
#include <mxnet/c_api.h>
extern char ompi_mpi_comm_world;
int MPI_Init(int *, char ***), MPI_Comm_rank(void *, int *), MPI_Finalize(void);
int main(void) {
  KVStoreHandle store;
  int rank, workers;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(&ompi_mpi_comm_world, &rank);
  if (MXKVStoreCreate("dist_sync", &store) || MXKVStoreBarrier(store)) return 1;
  if (MXKVStoreGetGroupSize(store, &workers) || MXKVStoreFree(store)) return 1;
  printf("%d of %d\\n", rank, workers);
  return MPI_Finalize();
}
"""


@pytest.mark.skipif(not shutil.which("mpirun.openmpi"), reason="Open MPI is absent")
def test_a_c_program_may_use_open_mpi_itself(tmp_path):
    (tmp_path / "libmxnet.so").symlink_to(LIBRARY)
    flags = [f"-I{Path(__file__).parents[1]}/include", f"-L{tmp_path}", f"-Wl,-rpath,{tmp_path}"]
    build = ["cc", "-xc", "-", "-o", tmp_path / "host", *flags, "-lmxnet", "-l:libmpi.so.40"]
    subprocess.run(build, input=USES_MPI, text=True, check=True)
    anywhere = ["--allow-run-as-root", "--oversubscribe"]
    printed = run("mpirun.openmpi", *anywhere, "-n", 2, tmp_path / "host")
    assert "0 of 2" in printed and "1 of 2" in printed
