"""The .params format: every version opens, and we write what the original does."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_symbol, noise
from support.oracle import original
from support.published import MODELS, needs_models

DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"]  # by code
V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
VERSIONS = pytest.mark.parametrize("version", [None, V1, V2, V3], ids=["v0", "v1", "v2", "v3"])


def array_bytes(array, version, device=(1, 0)):
    if version is None:
        header = struct.pack(f"<I{array.ndim}I", array.ndim, *array.shape)
    else:
        header = struct.pack("<I", version) + (b"" if version == V1 else struct.pack("<i", 0))
        header += struct.pack(f"<i{array.ndim}q", array.ndim, *array.shape)
    return header + struct.pack("<3i", *device, DTYPES.index(array.dtype.name)) + array.tobytes()


def params_bytes(arrays, version, names=(), **options):
    body = b"".join(array_bytes(array, version, **options) for array in arrays)
    names = [struct.pack("<Q", len(name.encode())) + name.encode() for name in names]
    count = struct.pack("<Q", len(names))
    return struct.pack("<3Q", 0x112, 0, len(arrays)) + body + count + b"".join(names)


def arrays_for(version):
    arrays = [np.arange(6).reshape(2, 1, 3).astype(dtype) for dtype in DTYPES]
    return arrays + ([np.array(2.5), np.zeros((0, 3), "int32")] if version == V3 else [])


def load_arrays(path, numpy=False):
    with mx.np_shape(numpy):
        loaded = nd.load(str(path))
        items = loaded.items() if isinstance(loaded, dict) else enumerate(loaded)
        return {key: array.asnumpy() for key, array in items}


def assert_same_arrays(got, want):
    assert list(got) == list(want)
    for key in want:
        assert got[key].dtype == want[key].dtype
        assert_equal(got[key], want[key], str(key))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle 模型.params"


@VERSIONS
@pytest.mark.parametrize("named", [False, True])
def test_params_of_every_version_load(path, version, named):
    arrays = arrays_for(version)
    names = [f"arg:é{at}" for at in range(len(arrays))] if named else []
    path.write_bytes(params_bytes(arrays, version, names))
    want = dict(zip(names or range(len(arrays)), arrays))
    assert_same_arrays(load_arrays(path, numpy=version == V3), want)


@pytest.mark.parametrize("version", [V2, V3], ids=["v2", "v3"])
def test_saved_params_have_exactly_these_bytes(path, version):
    arrays = {f"w{at}": array for at, array in enumerate(arrays_for(version))}
    with mx.np_shape(version == V3):
        nd.save(str(path), {name: nd.array(a, dtype=a.dtype) for name, a in arrays.items()})
    assert path.read_bytes() == params_bytes(list(arrays.values()), version, list(arrays))


def test_a_view_saves_only_its_own_elements(path, device):
    nd.save(str(path), [nd.array(noise(5, 3))[1:3]])
    assert path.read_bytes() == params_bytes(
        [noise(5, 3)[1:3]], V2, device=(device.device_typeid, 0)
    )


def test_params_saved_from_a_gpu_load_anywhere(path):
    path.write_bytes(params_bytes([noise(3)], V2, device=(2, 0)))
    assert_equal(load_arrays(path)[0], noise(3))


def test_an_empty_list_round_trips(path):
    nd.save(str(path), [])
    assert path.read_bytes() == params_bytes([], V2)
    assert load_arrays(path) == {}


@pytest.mark.parametrize(("version", "numpy"), [(V3, False), (V2, True)])
def test_only_an_empty_array_needs_the_shape_semantics_it_was_saved_with(path, version, numpy):
    path.write_bytes(params_bytes([noise(3)], version))
    assert_equal(load_arrays(path, numpy)[0], noise(3))
    path.write_bytes(params_bytes([noise(3), noise(2, 0)], version))
    with pytest.raises(MXNetError, match=r"array 1.*\(2, 0\).*np_shape"):
        load_arrays(path, numpy)


@VERSIONS
def test_params_cut_at_any_length_are_refused(path, version):
    whole = params_bytes([noise(2, 3), noise(2)], version, ["w", "b"])
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(MXNetError, match=path.name):
            load_arrays(path, numpy=version == V3)


@pytest.mark.parametrize(
    ("offset", "layout", "value"),
    [
        pytest.param(0, "<Q", 0x113, id="magic"),
        pytest.param(16, "<Q", 2**60, id="array count"),
        pytest.param(28, "<i", 9, id="storage type"),
        pytest.param(32, "<i", 2**30, id="ndim"),
        pytest.param(36, "<q", 2**62, id="huge dimension"),
        pytest.param(36, "<q", -5, id="negative dimension"),
        pytest.param(52, "<i", 77, id="dtype"),
        pytest.param(68, "<Q", 2, id="name count"),
        pytest.param(76, "<Q", 2**60, id="name length"),
    ],
)
def test_damaged_params_are_refused(path, offset, layout, value):
    damaged = bytearray(params_bytes([noise(3)], V2, ["w"]))
    struct.pack_into(layout, damaged, offset, value)
    path.write_bytes(damaged)
    with pytest.raises(MXNetError, match=path.name):
        load_arrays(path)


def test_a_csr_array_without_an_indptr_cannot_claim_endless_rows(path):
    def saved_with(rows):
        empty, int64 = struct.pack("<iq", 1, 0), struct.pack("<i", 6)
        array = (
            struct.pack("<Ii", 0xF993FAC9, 2) + empty + struct.pack("<iqq3i", 2, rows, 3, 1, 0, 0)
        )
        Path(path).write_bytes(
            struct.pack("<3q", 0x112, 0, 1) + array + (int64 + empty) * 2 + bytes(8)
        )
        return str(path)

    assert_equal(nd.load(saved_with(2))[0], np.zeros((2, 3)))
    with pytest.raises(MXNetError, match="claim more than 16777216 rows"):
        nd.load(saved_with(2**30))


def test_a_missing_file_or_folder_is_named(tmp_path):
    missing = str(tmp_path / "absent" / "file")
    for action in (
        nd.load,
        mx.sym.load,
        mx.sym.var("x").save,
        lambda to: nd.save(to, [nd.ones(1)]),
    ):
        with pytest.raises(MXNetError, match="absent/file"):
            action(missing)


def test_arrays_and_symbols_pickle():
    assert_equal(pickle.loads(pickle.dumps(nd.array(noise(2, 3)))), noise(2, 3))
    assert pickle.loads(pickle.dumps(classifier_symbol())).tojson() == classifier_symbol().tojson()


@needs_models
@pytest.mark.original
@pytest.mark.parametrize(
    "name",
    [
        "apache-mxnet/legacy_ndarray.v0",
        "go-mxnet-predictor/go_test-0001.params",
        "sagemaker-inference/default-0000.params",
    ],
)
def test_published_params(name):
    assert_same_arrays(load_arrays(MODELS / name), original(load_arrays, MODELS / name))
