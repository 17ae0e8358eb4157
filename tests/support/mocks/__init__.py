"""Mocks of NVIDIA's libraries, which show what mxrs asks of a GPU on a machine that has none."""

import json
import sys
import sysconfig
from pathlib import Path

import pytest

from support import programs

SITES = {12: Path(sysconfig.get_path("purelib")), 13: Path(sys.prefix, "nvrtc13")}
NVRTC = {
    major: next(site.glob(f"nvidia/*/lib/libnvrtc.so.{major}"), None)
    for major, site in SITES.items()
}
SOURCES = {
    "libcuda.so.1": ["devices.c", "launches.c"],
    "libcublasLt.so.12": ["cublaslt.c"],
    "libcudnn.so.9": ["cudnn.c"],
}
# A machine on which nothing is wrong. The C files say what these mean.
SOUND = {
    "MOCK_DRIVER": 12080,
    "MOCK_GPUS": 90,
    "MOCK_CUDNN": 91100,
    "MOCK_CUDNN_CUDA": 12080,
    "MOCK_ENGINE": "works",
}
PROGRAM = """
import ctypes, json
{first}
from support.frontend import mx, nd
with mx.gpu():
    exec({program!r})
nd.waitall()
count = lambda library, name: ctypes.c_int.in_dll(ctypes.CDLL(library), name).value
names = ["kernel_launches", "captures", "graph_launches", "timings", "waits", "tensor_maps"]
counts = {{it: count("libcuda.so.1", it) for it in names}}
counts.update({{it: count("libcudnn.so.9", it) for it in ["engine_runs", "live_descriptors"]}})
print(json.dumps(counts))
"""


def build(library, folder):
    options = ["-shared", "-fPIC", f"-Wl,-soname,{library}", "-o", folder / library]
    programs.run("cc", *options, *SOURCES[library], cwd=Path(__file__).parent)


class Machine:
    """All the mocks, with the real NVRTC 12."""

    def __init__(self, folder):
        if not NVRTC[12]:
            pytest.skip("NVRTC 12 is absent")
        self.folder = folder
        for library in SOURCES:
            build(library, folder)

    def run(self, program, first="", **variables):
        """The warnings of a program on gpu(0), and the mocks' counts. `first` runs before mxrs."""
        settings = {
            **SOUND,
            "LD_LIBRARY_PATH": self.folder,
            # Or real ones among Python's packages would come first.
            "LD_PRELOAD": "libcublasLt.so.12 libcudnn.so.9",
            "MXRS_KERNEL_CACHE": self.folder / "kernels",
            # NVRTC's own cache calls private functions of the driver.
            "MXRS_NVRTC_OPTIONS": "--no-cache",
            **dict.fromkeys(["MXRS_GPUS", "MXRS_USE_CUDNN"]),
            **dict.fromkeys(["MXNET_CUDNN_AUTOTUNE_DEFAULT", "MXNET_ENFORCE_DETERMINISM"]),
            **dict.fromkeys(["MXRS_CUDA_GRAPHS", "MXNET_ENABLE_CUDA_GRAPHS"]),
            **variables,
        }
        text = PROGRAM.format(first=first, program=program)
        printed = programs.run(sys.executable, "-c", text, cwd=programs.ROOT / "tests", **settings)
        *lines, counts = printed.splitlines()
        return [line for line in lines if line.startswith("mxrs: ")], json.loads(counts)
