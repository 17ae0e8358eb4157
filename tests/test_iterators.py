"""What all iterators share: their listing, epochs, threads and forks. And MNISTIter."""

import ctypes
import gzip
import os
import struct
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_equal
from support.data import assert_as_original, encoded, epochs, on_host, picture, write_images
from support.frontend import MXNetError, mx
from support.oracle import original
from support.processes import assert_works_in_a_child


def listing():
    """Each iterator's arguments, as names and type strings."""
    count, creators, result = ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)(), {}
    mx.base.check_call(mx.base._LIB.MXListDataIters(ctypes.byref(count), ctypes.byref(creators)))
    for creator in creators[: count.value]:
        name, about = ctypes.c_char_p(), ctypes.c_char_p()
        lists = [ctypes.POINTER(ctypes.c_char_p)() for _ in range(3)]
        outputs = map(ctypes.byref, [name, about, count, *lists])
        mx.base.check_call(mx.base._LIB.MXDataIterGetIterInfo(ctypes.c_void_p(creator), *outputs))
        result[name.value] = list(zip(lists[0][: count.value], lists[1][: count.value]))
    return result


@pytest.mark.original
def test_arguments_are_listed_as_the_originals():
    assert list(listing().items()) == list(original(listing).items())


@pytest.fixture
def mnist(tmp_path):
    images = np.random.RandomState(0).randint(0, 256, (50, 5, 4), "uint8")
    (tmp_path / "images").write_bytes(struct.pack(">4I", 2051, 50, 5, 4) + images.tobytes())
    (tmp_path / "labels").write_bytes(struct.pack(">2I", 2049, 50) + bytes(range(50)))
    return {"image": str(tmp_path / "images"), "label": str(tmp_path / "labels"), "batch_size": 8}


@pytest.mark.original
@pytest.mark.parametrize(
    "options", [{}, {"flat": True}, {"num_parts": 3, "part_index": 1}], ids=str
)
def test_mnist_batches_are_the_originals(mnist, options):
    assert_as_original("MNISTIter", {**mnist, **options, "shuffle": False}, 2, index=False)


def test_mnist_is_shuffled_once_by_its_seed(mnist):
    def labels(epoch):
        return np.concatenate([batch.label for batch in epoch]).astype(int).tolist()

    first, second = epochs("MNISTIter", {**mnist, "batch_size": 10}, 2)
    assert labels(first) == labels(second) != list(range(50)) == sorted(labels(first))
    assert labels(epochs("MNISTIter", {**mnist, "batch_size": 10, "seed": 1})[0]) != labels(first)
    ordered = epochs("MNISTIter", {**mnist, "batch_size": 50, "shuffle": False})[0][0]
    assert_equal(np.concatenate([batch.data for batch in first]), ordered.data[labels(first)])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], r"claims the shape \(50, ?5, ?4\)"),
        (lambda content: content[:4] + b"\x7f" + content[5:], "claims the shape"),
        (lambda content: content[:10], "not an MNIST file of images"),
        (lambda content: content[:7] + b"\x31" + content[8:], "49 images, but .* 50 labels"),
        (gzip.compress, "gunzip"),
    ],
)
def test_a_damaged_mnist_file_is_named(mnist, damage, cause):
    path = Path(mnist["image"])
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(MXNetError, match=f"MNISTIter: .*images'.*{cause}"):
        mx.io.MNISTIter(**mnist)


@pytest.fixture
def augmented(tmp_path):
    files = [encoded(picture(72, 80, i), "JPEG") for i in range(40)]
    return {
        "path_imgrec": write_images(tmp_path / "a.rec", files),
        "data_shape": (3, 64, 64),
        "batch_size": 6,
        "shuffle": True,
        "rand_crop": True,
        "rand_mirror": True,
    }


def same(batches, others):
    pairs = zip(batches, others)
    return len(batches) == len(others) and all((a.data == b.data).all() for a, b in pairs)


def test_batches_depend_on_the_seed_and_not_on_threads(augmented):
    def run(**options):
        return sum(epochs("ImageRecordIter", {**augmented, **options}, 2), [])

    batches = run(preprocess_threads=1, prefetch_buffer=1)
    assert same(batches, run(preprocess_threads=8, prefetch_buffer=16))
    assert same(batches, run(ctx="cpu"))
    assert not same(batches, run(seed=1))
    reaugmented = run(seed_aug=1)
    assert not same(batches, reaugmented)
    assert_equal([batch.label for batch in batches], [batch.label for batch in reaugmented])


def test_a_batch_never_changes_once_it_is_handed_out(augmented):
    iterator, held, copies = mx.io.ImageRecordIter(**augmented), [], []
    for _ in range(5):
        for batch in iterator:
            held.append(batch)
            copies.append(on_host(batch))
        iterator.reset()
    del iterator
    assert same([on_host(batch) for batch in held], copies)


def test_only_a_reset_after_a_whole_epoch_carries_on(tmp_path):
    (tmp_path / "a.csv").write_text("0\n1\n2\n3\n4\n")
    iterator = mx.io.CSVIter(data_csv=tmp_path / "a.csv", data_shape=(), batch_size=2)

    def after(resets, batches):
        for _ in range(resets):
            iterator.reset()
        return [iterator.next().data[0].asnumpy().tolist() for _ in range(batches)]

    assert after(1, 2) == [[0, 1], [2, 3]]
    assert after(1, 3) == [[0, 1], [2, 3], [4, 0]]
    assert list(iterator) == list(iterator) == []
    assert after(1, 1) == [[1, 2]]
    assert after(1, 3)[0] == after(2, 1)[0] == [0, 1]


def test_an_error_stays_until_the_iterator_is_reset(tmp_path):
    (tmp_path / "a.csv").write_text("1\nx\n3\n")
    iterator = mx.io.CSVIter(data_csv=tmp_path / "a.csv", data_shape=1, batch_size=1)
    for _ in range(2):
        assert_equal(iterator.next().data[0], [[1]])
        for _ in range(2):
            with pytest.raises(MXNetError, match="line 2"):
                iterator.next()
        iterator.reset()


def test_freeing_an_iterator_closes_its_files_and_stops_its_threads(augmented):
    def held():
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
        return names.count("mxrs-loader\n"), len(os.listdir("/proc/self/fd"))

    before = held()
    for _ in range(20):
        mx.io.ImageRecordIter(**{**augmented, "shuffle": False})
    # The kernel lists a thread for a moment after it has been joined.
    assert any(held() <= before for _ in range(10_000))


def test_a_forked_child_goes_on_where_its_parent_was(augmented):
    want = epochs("ImageRecordIter", augmented)[0][2:]
    iterators = [mx.io.ImageRecordIter(**augmented) for _ in range(2)]
    iterators[0].next(), iterators[0].next()

    def goes_on():
        iterators.pop()
        assert same([on_host(batch) for batch in iterators[0]], want)

    assert_works_in_a_child(goes_on)
    goes_on()


def test_forking_while_another_thread_iterates(augmented):
    iterators, stop = [mx.io.ImageRecordIter(**augmented)], threading.Event()

    def iterate():
        while not stop.is_set():
            iterators[0].reset()
            list(iterators[0])
            mx.io.ImageRecordIter(**augmented)

    def works_or_says_why():
        try:
            iterators[0].reset()
            iterators[0].next()
        except MXNetError as error:
            assert "when the process forked" in str(error)
        mx.base.check_call(mx.base._LIB.MXDataIterFree(iterators[0].handle))
        assert mx.io.ImageRecordIter(**augmented).next().data[0].sum() > 0

    thread = threading.Thread(target=iterate)
    thread.start()
    try:
        for _ in range(30):
            assert_works_in_a_child(works_or_says_why)
    finally:
        stop.set()
        thread.join()


def test_a_running_iterator_does_not_hang_exit(augmented):
    script = f"import ctypes, mxnet; kept = mxnet.io.ImageRecordIter(**{augmented}); "
    for ending in ["pass", "ctypes.CDLL(None).exit(0)"]:
        subprocess.run([sys.executable, "-c", script + ending], check=True, timeout=120)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"batch_size": 0}, "batch_size must be from 1"),
        ({"data_shape": (5, 8, 8)}, "1, 3 or 4 channels"),
        ({"data_shape": (3, 0, 8)}, "positive sizes"),
        ({"data_shape": (3, 10**7, 10**7)}, "out of memory"),
        ({"path_imgrec": "missing.rec"}, "cannot read 'missing.rec'"),
        ({"path_imgrec": "s3://bucket/a.rec"}, "only local files"),
        ({"path_imgrec": ""}, "path_imgrec"),
        ({"num_parts": 2, "part_index": 2}, "part_index"),
        ({"num_parts": 1000, "part_index": 1}, "no examples"),
        ({"preprocess_threads": 0}, "preprocess_threads"),
        ({"inter_method": 5}, "inter_method"),
        ({"aug_seq": "other"}, "aug_seq"),
        ({"aug_seq": ""}, "72 rows and 80 columns"),
        ({"label_width": 2}, "has 1 values, but label_width is 2"),
        ({"random_resized_crop": True}, "excludes rand_crop"),
        ({"max_crop_size": 8}, "min_crop_size"),
        ({"min_crop_size": 8, "max_crop_size": 75}, "the image is 80 by 72"),
        ({"resize": 10**7}, "too large"),
        ({"pad": 2**31 - 1}, "too large"),
        ({"min_random_scale": 0, "max_random_scale": 0}, "no area"),
        ({"rotate_list": "a"}, "rotate_list"),
    ],
    ids=str,
)
def test_a_mistaken_parameter_is_named(augmented, options, cause):
    with pytest.raises(MXNetError, match=f"ImageRecordIter: .*{cause}"):
        mx.io.ImageRecordIter(**{**augmented, **options})
