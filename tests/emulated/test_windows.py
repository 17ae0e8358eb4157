"""What only Windows does differently, under Wine."""

import os
from pathlib import Path

import pytest

from support import data, windows_jobs
from support.published import SHARED

HERE = Path(__file__).parent
RUNNER = SHARED / "upstream-suite/run.py"
SOURCE = Path(os.environ.get("MXNET_SOURCE", SHARED.with_name("mxnet")))

# These fail on Linux too, and docs/testing.md says why.
UPSTREAM_FAILING = {"test_arcsinh", "test_np_cumsum"}


@pytest.fixture
def folder(tmp_path):
    """Its name is in no code page of Windows."""
    (folder := tmp_path / "mes données 模型").mkdir()
    return folder


def test_shared_memory(windows, tmp_path):
    windows.run(windows.compile(HERE / "shared_by_name.c", tmp_path))


def test_pip_finds_no_conflict(windows):
    windows.run(windows.python, "-m", "pip", "check")


def test_a_script_trains_with_two_workers(windows):
    seen, accuracy = windows.run(windows.python, HERE / "train_with_workers.py").split()[-2:]
    assert int(seen) == 400 and float(accuracy) > 0.97


@pytest.mark.parametrize("job", windows_jobs.WITH_FILES, ids=lambda job: job.__name__)
def test_files(job, windows, folder):
    worker = windows.worker()
    try:
        worker(job, windows.path(folder))
    finally:
        worker.stop()


def test_im2rec_packs_what_linux_reads(windows, folder):
    files = {"chats é/un.png": data.picture(8, 9), "犬/deux 2.png": data.picture(8, 9, seed=1)}
    for name, pixels in files.items():
        (folder / name).parent.mkdir()
        (folder / name).write_bytes(data.encoded(pixels))
    tool, root = windows.python.with_name("Scripts") / "im2rec.exe", windows.path(folder)
    windows.run(tool, "--list", "--recursive", "--no-shuffle", rf"{root}\all", root)
    windows.run(tool, "--pass-through", rf"{root}\all", root)
    listed = [line.split("\t")[-1] for line in (folder / "all.lst").read_text().splitlines()]
    assert listed == list(files)
    records = data.read_records(folder / "all.rec")
    assert [record[24:] for record in records] == [(folder / name).read_bytes() for name in files]


@pytest.mark.parametrize(
    "needing, needed, nvrtc",
    [
        ("cusolver/bin/cusolver64_11", "cublas/bin/cublas64_12", "cuda_nvrtc/bin/nvrtc64_120_0"),
        [f"cu13/bin/x86_64/{it}" for it in ("cusolver64_12", "cublas64_13", "nvrtc64_130_0")],
    ],
)
def test_cuda_is_found_in_pip_packages(needing, needed, nvrtc, windows, tmp_path):
    """The libraries are mocks, of which cuSOLVER's needs cuBLAS's, as the real one does."""
    needing, needed, nvrtc = (tmp_path / f"nvidia/{it}.dll" for it in (needing, needed, nvrtc))
    (tmp_path / "needed.c").write_text("int needed(void) { return 0; }")
    (tmp_path / "needing.c").write_text("int needed(void); int use(void) { return needed(); }")
    for library in nvrtc, needed:
        windows.compile_library(tmp_path / "needed.c", library)
    windows.compile_library(tmp_path / "needing.c", needing, needed)
    report = windows.run(windows.python, "-m", "mxrs", PYTHONPATH=windows.path(tmp_path))
    for title, library in ("NVRTC", nvrtc), ("cuBLAS", needed), ("cuSOLVER", needing):
        assert f"Found {title}: {windows.path(library)}" in report
    assert "cuDNN 9 is missing (cudnn64_9.dll not found): pip install nvidia-cudnn" in report
    assert "nvcuda.dll not found" in report


@pytest.mark.skipif(not RUNNER.is_file(), reason="../shared/upstream-suite is absent")
@pytest.mark.skipif(not (SOURCE / "tests").is_dir(), reason="MXNET_SOURCE has no tests folder")
def test_upstreams_quick_tests(windows, tmp_path):
    report = tmp_path / "report.tsv"
    runner, tests, out = map(windows.path, (RUNNER, SOURCE / "tests", report))
    options = "--tests", tests, "--under", "1", "--out", out
    windows.run(windows.python, runner, *options, status=[0, 1], PYTHONUTF8=1)
    rows = [line.split("\t") for line in report.read_text().splitlines()]
    assert len(rows) > 800
    assert {test for _, test, outcome, *_ in rows if outcome != "passed"} <= UPSTREAM_FAILING
