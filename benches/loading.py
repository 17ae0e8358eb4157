"""Times data loading in mxrs and in MXNet, in turns, on files that it generates.

python -m benches.loading
"""

from __future__ import annotations

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from . import libraries

IMAGES, ROWS, EPOCHS = 512, 20_000, 10
CROPPED = {"data_shape": (3, 224, 224), "batch_size": 32, "rand_mirror": True, "verbose": False}
# MXNet limits preprocess_threads to half of the cores, but with ctx="cpu" it takes as many threads
# as OMP_NUM_THREADS says, as mxrs does.
BY_OMP = {"ctx": "cpu", **CROPPED}
RESIZED = {"random_resized_crop": True, "min_random_area": 0.08, **BY_OMP}
RESIZED.update(min_aspect_ratio=3 / 4, max_aspect_ratio=4 / 3, path_imgrec="large.rec")
COLORED = {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "pca_noise": 0.1, **RESIZED}
SMALL = {"path_imgrec": "small.rec", "rand_crop": True}
TABLE = {"data_shape": (100,), "batch_size": 500}

# The iterator, its options and the number of threads.
JOBS: dict[str, tuple[str, dict[str, Any], int]] = {
    "crop": ("ImageRecordIter", {**SMALL, **CROPPED, "preprocess_threads": 1}, 1),
    "crop-2": ("ImageRecordIter", {**SMALL, **BY_OMP}, 2),
    "resized-2": ("ImageRecordIter", RESIZED, 2),
    "colored-2": ("ImageRecordIter", COLORED, 2),
    "warped-2": ("ImageRecordIter", {**SMALL, **BY_OMP, "max_rotate_angle": 10, "random_h": 9}, 2),
    "csv": ("CSVIter", {"data_csv": "a.csv", **TABLE}, 2),
    "libsvm": ("LibSVMIter", {"data_libsvm": "a.svm", **TABLE}, 2),
}


def photograph(random: np.random.RandomState, height: int, width: int) -> bytes:
    """Noise whose spectrum falls as a photograph's does, and so compresses like one."""
    frequency = np.hypot(np.fft.fftfreq(height, 1)[:, None], np.fft.rfftfreq(width, 1))
    frequency[0, 0] = 1
    planes = []
    for slope, spread in [(1.3, 50), (1.7, 15), (1.7, 15)]:
        spectrum = np.fft.rfft2(random.randn(height, width)) / frequency**slope
        plane = np.fft.irfft2(spectrum, (height, width))
        planes.append(128 + spread * plane / plane.std())
    file = io.BytesIO()
    pixels = np.stack(planes, axis=-1).clip(0, 255).astype("uint8")
    Image.fromarray(pixels, "YCbCr").save(file, "JPEG", quality=95)
    return file.getvalue()


def photographs(height: int, width: int) -> list[bytes]:
    random = np.random.RandomState(0)
    return [photograph(random, height, width) for _ in range(32)]


def write_records(path: Path, files: list[bytes], count: int) -> None:
    """The files in turn, with the labels of a thousand classes."""
    import mxnet as mx

    writer = mx.recordio.MXRecordIO(str(path), "w")
    for i in range(count):
        writer.write(mx.recordio.pack((0, i % 1000, i, 0), files[i % len(files)]))
    writer.close()


def generate(folder: Path) -> None:
    for name, (height, width) in {"small": (256, 341), "large": (375, 500)}.items():
        files = photographs(height, width)
        write_records(folder / f"{name}.rec", files, IMAGES)
        print(f"{name} JPEGs: {width} by {height}, {np.mean([*map(len, files)]) / 1000:.0f} kB")
    rows = np.random.RandomState(0).randn(ROWS, 100)
    np.savetxt(folder / "a.csv", rows, "%.6f", ",")
    lines = (" ".join(f"{i}:{row[i]:.6f}" for i in np.flatnonzero(row > 0)) for row in rows)
    (folder / "a.svm").write_text("".join(f"1 {line}\n" for line in lines))


def measure(job: str, folder: str) -> None:
    """Prints the rate after the first epoch, and the resident megabytes after each."""
    import mxnet as mx

    assert mx.base._LIB._name == os.environ["MXNET_LIBRARY_PATH"]
    os.chdir(folder)
    name, options, _ = JOBS[job]
    iterator, marks, resident = getattr(mx.io, name)(**options), [], []
    for _ in range(EPOCHS):
        count = 0
        for batch in iterator:
            batch.data[0].wait_to_read()
            count += batch.data[0].shape[0]
        iterator.reset()
        marks.append(time.perf_counter())
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        resident.append(pages * os.sysconf("SC_PAGE_SIZE") >> 20)
    print(json.dumps([count * (EPOCHS - 1) / (marks[-1] - marks[0]), resident]))


def compare(job: str, builds: dict[str, Path], rounds: int, folder: str) -> None:
    results: dict[str, list[Any]] = {name: [] for name in builds}
    for _ in range(rounds):
        for name, library in builds.items():
            settings = {"MXNET_LIBRARY_PATH": str(library), "OMP_NUM_THREADS": str(JOBS[job][2])}
            command = [sys.executable, "-m", __spec__.name, "--measure", job, folder]
            run = subprocess.run(
                command, env={**os.environ, **settings}, capture_output=True, text=True
            )
            assert run.returncode == 0, run.stderr
            results[name].append(json.loads(run.stdout))
    print(job)
    for name, runs in results.items():
        rates = [rate for rate, _ in runs]
        print(f"  {name:6} {statistics.median(rates):8.0f} a second", end="")
        print(f" ({min(rates):.0f} to {max(rates):.0f}); MB after each epoch:", *runs[-1][1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    libraries.add_argument(parser)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure(*arguments.measure)
    builds = {"mxrs": arguments.library, "MXNet": libraries.original()}
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder))
        for job in arguments.jobs:
            compare(job, builds, arguments.rounds, folder)


if __name__ == "__main__":
    main()
