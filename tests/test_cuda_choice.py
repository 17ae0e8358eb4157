"""Which of NVIDIA's libraries are chosen, against a mock driver and the real NVRTC 12 and 13."""

import os
import subprocess
import sys

import pytest

from support import mocks, programs
from support.frontend import LIBRARY
from support.mocks import NVRTC, SITES

pytestmark = [
    # Only `make test-long` installs NVRTC 13.
    pytest.mark.long,
    pytest.mark.skipif(not all(NVRTC.values()), reason="NVRTC 12 or NVRTC 13 is absent"),
]

START = f"""
import ctypes
mx, out, size = ctypes.CDLL({str(LIBRARY)!r}), ctypes.c_char_p(), ctypes.c_uint64()
mx.MXGetLastError.restype = ctypes.c_char_p

def gigabytes(gpu):
    failed = mx.MXGetGPUMemoryInformation64(gpu, ctypes.byref(size), ctypes.byref(size))
    return mx.MXGetLastError().decode() if failed else size.value >> 30
"""
# The compiler's own message tells which one ran.
REPORT = """
mx.mxrs_report(ctypes.byref(out))
source = b'''#define TEXT(x) #x
#define NUMBER(x) TEXT(x)
static_assert(false, "compiled by " NUMBER(__CUDACC_VER_MAJOR__));'''
print(out.value.decode())
mx.MXRtcCudaModuleCreate(source, 0, None, 0, None, ctypes.byref(ctypes.c_void_p()))
print(mx.MXGetLastError().decode())
"""
DECOY = "#include <stdlib.h>\n__attribute__((constructor)) static void refuse(void) { abort(); }"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The unversioned names are decoys, which end the process that opens one."""
    folder = tmp_path_factory.mktemp("driver")
    mocks.build("libcuda.so.1", folder)
    build = ["cc", "-shared", "-fPIC", "-o"]
    for name in ["libcuda.so", "libnvrtc.so"]:
        subprocess.run([*build, folder / name, "-xc", "-"], input=DECOY, text=True, check=True)
    return folder


@pytest.fixture
def run(folder):
    def start(program, driver=13000, gpus="90 90", installed=(13, 12), first=""):
        environment = {
            "MOCK_DRIVER": str(driver),
            "MOCK_GPUS": gpus,
            "LD_LIBRARY_PATH": str(folder),
            "PYTHONPATH": os.pathsep.join(str(SITES[major]) for major in installed),
        }
        command = [sys.executable, "-S", "-c", first + START + program]
        return subprocess.check_output(command, env=environment, text=True)

    return start


@pytest.mark.parametrize(
    ("driver", "gpus", "installed", "major"),
    [
        (13000, "90 75", (13, 12), 13),
        (13000, "90 75", (12, 13), 12),
        (12080, "90 90", (13, 12), 12),
        (13000, "90 70", (13, 12), 12),
        (13000, "61 61", (13, 12), 12),
        (13000, "90 52", (13, 12), 13),
    ],
)
def test_the_version_suits_the_driver_and_every_gpu(run, driver, gpus, installed, major):
    report = run(REPORT, driver, gpus, installed)
    assert f"GPUs: 2\nCUDA: {major}\nFound NVRTC: {NVRTC[major]}\n" in report
    assert f'"compiled by {major}"' in report


def test_the_running_pythons_packages_come_first(run):
    report = run(REPORT, first="import numpy")
    assert f"Found NVRTC: {NVRTC[12]}\n" in report and '"compiled by 12"' in report


def test_what_is_missing_is_named_for_the_version_that_the_gpu_needs(run):
    report = run(REPORT, gpus="70 70", installed=[13])
    assert "(libnvrtc.so.12 not found): pip install nvidia-cuda-nvrtc-cu12" in report


def test_a_gpu_or_a_driver_that_is_too_old_is_refused(run):
    program = "print(gigabytes(0), gigabytes(1))"
    assert "compute capability is 5.2, and mxrs needs 6.0 or higher 2" in run(program, gpus="52 60")
    assert "the driver is for CUDA 11: install version 525" in run(program, driver=11080)


@pytest.mark.parametrize("context", [0, 1, 77])
def test_the_hosts_context_is_restored(run, context):
    program = f"""
driver, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_size_t()
driver.cuCtxSetCurrent(ctypes.c_size_t({context}))
for gpu in [1, 0, 1]:
    print(gigabytes(gpu), (driver.cuCtxGetCurrent(ctypes.byref(current)), current.value)[1])
"""
    assert run(program) == f"2 {context}\n1 {context}\n2 {context}\n"


def test_the_packages_check_fails_on_a_gpu_that_cannot_compute(folder):
    mock = {"LD_LIBRARY_PATH": folder, "MOCK_DRIVER": 13000, "MOCK_GPUS": 52}
    printed = programs.run(sys.executable, "-m", "mxrs", status=[1], **mock)
    assert "gpu(0) cannot compute" in printed and "mxrs needs 6.0" in printed
