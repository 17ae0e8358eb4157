"""CSVIter and LibSVMIter, and the ways in which people save text."""

import numpy as np
import pytest

from support.compare import assert_equal
from support.data import assert_as_original, encoded, epochs, examples, picture, write_images
from support.frontend import MXNetError, mx

TABLE = np.array([[1.5, -20, 0], [0, 0.25, 300], [7, 0, -0.125]], "float32")
CSV = "1.5,-20,0\n0,0.25,300\n7,0,-0.125\n"
LIBSVM = "1 0:1.5 1:-20\n-1 1:0.25 2:300\n2 0:7 2:-0.125\n"

SAVED_AS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n\n"),
    "no final newline": lambda text: text[:-1],
    "spaces around lines": lambda text: " " + text.replace("\n", "  \n "),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "exponents": lambda text: text.replace("300", "3E+2").replace("0.25", "2.5e-01"),
    "signs and zeros": lambda text: text.replace("300", "+0300.").replace("0.25", ".250"),
}
CSV_SAVED_AS = {
    **SAVED_AS,
    "trailing commas": lambda text: text.replace("\n", ",,\n"),
    "empty rows": lambda text: text + ",,\n,,\n",
    "spaces around values": lambda text: text.replace(",", " , "),
    "quotes": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned": lambda text: text.replace(",", "   "),
}
LIBSVM_SAVED_AS = {
    **SAVED_AS,
    "tabs": lambda text: text.replace(" ", "\t"),
    "comments": lambda text: "# about\n" + text.replace("\n", " # 1:9\n"),
    "queries": lambda text: text.replace("1 ", "1 qid:4 "),
    "unsorted": lambda text: text.replace("0:1.5 1:-20", "1:-20 0:1.5"),
}


def saved(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def each(variants):
    return pytest.mark.parametrize("save", variants.values(), ids=variants)


@each(CSV_SAVED_AS)
def test_csv_as_people_save_it(save, tmp_path):
    path = saved(tmp_path / "a.csv", save(CSV))
    options = {"data_csv": path, "data_shape": (3,), "label_csv": path, "label_shape": (3,)}
    assert_equal(examples("CSVIter", **options), [TABLE, TABLE])


@each(LIBSVM_SAVED_AS)
def test_libsvm_as_people_save_it(save, tmp_path):
    path = saved(tmp_path / "a.svm", save(LIBSVM))
    batch = mx.io.LibSVMIter(data_libsvm=path, data_shape=(3,), batch_size=3).next()
    batch.data[0].check_format()
    assert_equal(batch.data[0], TABLE)
    assert_equal(batch.label[0], [1, -1, 2])


@each({**SAVED_AS, "spaces": lambda text: text.replace("\t", " ")})
def test_lists_and_indexes_as_people_save_them(save, tmp_path):
    records = write_images(tmp_path / "a.rec", [encoded(picture(4, 4, i)) for i in range(3)])
    listed = "102\t7\t0\t2020 trip/c.png\n100\t1.5\t-20\ta.png\n101\t0.25\t300\t3\n"
    _, labels = examples(
        "ImageRecordIter",
        path_imgrec=records,
        path_imglist=saved(tmp_path / "a.lst", save(listed)),
        path_imgidx=saved(tmp_path / "b.idx", save((tmp_path / "a.idx").read_text())),
        label_width=2,
        data_shape=(3, 4, 4),
    )
    assert_equal(labels, [[1.5, -20], [0.25, 300], [7, 0]])


@pytest.mark.parametrize(
    ("text", "dtype", "cause"),
    [
        ("x,y\n1,2\n", "float32", "line 1: column 1: 'x' is not a number"),
        ("1;2\r\n\r\n1,5;2,5\r\n", "float32", "line 3: column 1: '1,5' .* with a point"),
        ('"1,5",2\n', "float32", "line 1: column 1"),
        ("1,2\n3\n", "float32", "line 2: it has 1 values, but data_shape needs 2"),
        ("1,2,3\n", "float32", "line 1: it has 3 values"),
        (",2\n", "float32", "line 1: column 1: a value is missing"),
        ("1e,2\n", "float32", "line 1: column 1: '1e' is not a number"),
        ("1e50,1\n", "float32", "line 1: column 1: '1e50' does not fit float32"),
        ("1,2x\n", "float32", "line 1: column 2: '2x' is not a number"),
        ("1,1e50\n", "float32", "line 1: column 2: '1e50' does not fit float32"),
        ("1,2.5\n", "int32", "line 1: column 2: '2.5' does not fit int32"),
        ("1,2147483648\n", "int32", "line 1: column 2: .* does not fit int32"),
        ("1,2\n".encode("utf-16"), "float32", "UTF-16"),
    ],
)
def test_what_csv_leaves_unclear_is_named(text, dtype, cause, tmp_path):
    with pytest.raises(MXNetError, match=rf"CSVIter: .*a\.csv'.*{cause}"):
        examples("CSVIter", data_csv=saved(tmp_path / "a.csv", text), data_shape=2, dtype=dtype)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 2:1", "from 0 to 1; if the file counts from 1"),
        ("1 -1:1", "from 0 to 1"),
        ("1 0:1 0:2", "feature 0 occurs twice"),
        ("1 0:1,5", "with a point"),
        ("1 0", "index:value"),
        ("1 :1", "a value is missing"),
        ("1 0:1e50", "does not fit"),
        ("0:1 1:2", "not a label"),
        ("label 0:1", "the label: 'label' is not a number"),
    ],
)
def test_what_libsvm_leaves_unclear_is_named(line, cause, tmp_path):
    path = saved(tmp_path / "a.svm", "1 0:1\n" * 9 + line)
    with pytest.raises(MXNetError, match=rf"a\.svm', line 10: .*{cause}"):
        examples("LibSVMIter", data_libsvm=path, data_shape=2, num_parts=2, part_index=1)


def test_options_after_the_path(tmp_path):
    csv = saved(tmp_path / "a.csv", "name|4|5\n") + "?delimiter=|&label_column=0"
    assert_equal(examples("CSVIter", data_csv=csv, data_shape=2)[0], [[4, 5]])
    svm = saved(tmp_path / "a.svm", "3:0.5 1:4 2:5\n") + "?indexing_mode=1&weighted=1"
    data, label = examples("LibSVMIter", data_libsvm=svm, data_shape=2)
    assert (data.tolist(), label.tolist()) == ([[4, 5]], [3])


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint8", "int32", "int64"])
def test_csv_keeps_every_value_of_a_dtype(dtype, tmp_path):
    most = float(np.finfo(dtype).max) if dtype.startswith("float") else np.iinfo(dtype).max
    path = saved(tmp_path / "a.csv", f"{most},1.0e+02\n")
    data, _ = examples("CSVIter", data_csv=path, data_shape=2, dtype=dtype)
    assert (data.dtype, data.tolist()) == (dtype, [[most, 100]])


@pytest.mark.parametrize(("labels", "cause"), [("1\n", r"a\.csv', line 2"), ("1\n" * 4, "line 4")])
def test_labels_must_be_as_many_as_examples(labels, cause, tmp_path):
    data, labels = saved(tmp_path / "a.csv", CSV), saved(tmp_path / "b.csv", labels)
    with pytest.raises(MXNetError, match=cause + ": the .* end before"):
        examples("CSVIter", data_csv=data, data_shape=3, label_csv=labels)


def test_folders_and_lists_of_files(tmp_path):
    paths = [saved(tmp_path / name, text) for name, text in [("b", "3"), ("a", "\ufeff1\n2")]]
    saved(tmp_path / "_SUCCESS", "")
    saved(tmp_path / ".hidden", "words")
    assert_equal(examples("CSVIter", data_csv=tmp_path, data_shape=1)[0], [[1], [2], [3]])
    assert_equal(examples("CSVIter", data_csv=";".join(paths), data_shape=1)[0], [[3], [1], [2]])


def write_libsvm(path, rows, labels):
    entries = [" ".join(f"{i}:{row[i]}" for i in np.flatnonzero(row)) for row in rows]
    return saved(path, "".join(f"{label} {line}\n" for label, line in zip(labels, entries)))


def sparse_rows(count, width, seed):
    random = np.random.RandomState(seed)
    return (random.randn(count, width) * (random.rand(count, width) < 0.4)).astype("float32")


def test_a_part_gets_the_labels_of_its_own_examples(tmp_path):
    data, labels = sparse_rows(50, 30, 0), sparse_rows(50, 3, 1)
    options = {
        "data_libsvm": write_libsvm(tmp_path / "data", data, range(50)),
        "label_libsvm": write_libsvm(tmp_path / "labels", labels, range(50)),
        "data_shape": 30,
        "label_shape": 3,
    }
    parts = [examples("LibSVMIter", **options, num_parts=4, part_index=i) for i in range(4)]
    assert_equal(np.concatenate([part[0] for part in parts]), data)
    assert_equal(np.concatenate([part[1] for part in parts]), labels)


def test_large_batches_are_parsed_in_order(tmp_path):
    rows = sparse_rows(400, 200, 0)
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",")
    options = {"data_shape": 200, "batch_size": 300}
    assert_equal(examples("CSVIter", data_csv=tmp_path / "a.csv", **options)[0], rows)
    path = write_libsvm(tmp_path / "a.svm", rows, range(400))
    assert_equal(examples("LibSVMIter", data_libsvm=path, **options)[0], rows)


def test_a_batch_larger_than_the_data_goes_round_it(tmp_path):
    options = {"data_csv": saved(tmp_path / "a", "0\n1\n"), "data_shape": (), "batch_size": 5}
    got = [[(b.data.tolist(), b.pad) for b in epoch] for epoch in epochs("CSVIter", options, 2)]
    assert got == [[([0, 1, 0, 1, 0], 3)], [([1, 0, 1, 0, 1], 4)]]


@pytest.mark.original
@pytest.mark.parametrize("round_batch", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
@pytest.mark.parametrize("label_shape", [None, (1,), (2, 2)])
def test_csv_batches_are_the_originals(round_batch, dtype, label_shape, tmp_path):
    rows = (sparse_rows(11, 6, 0) * 100).astype(dtype)
    np.savetxt(tmp_path / "a.csv", rows, "%s", ",")
    options = {"data_csv": str(tmp_path / "a.csv"), "data_shape": (2, 3), "dtype": dtype}
    if label_shape:
        np.savetxt(tmp_path / "b.csv", rows[:, : np.prod(label_shape)], "%s", ",")
        options.update(label_csv=str(tmp_path / "b.csv"), label_shape=label_shape)
    assert_as_original("CSVIter", {**options, "batch_size": 4, "round_batch": round_batch}, 5)


@pytest.mark.original
@pytest.mark.parametrize("part", [None, 0, 1, 2])
def test_libsvm_batches_are_the_originals(part, tmp_path):
    data = write_libsvm(tmp_path / "data", sparse_rows(60, 20, 0), range(60))
    options = {"data_libsvm": data, "data_shape": (20,), "batch_size": 8}
    if part is None:
        labels = write_libsvm(tmp_path / "labels", sparse_rows(60, 9, 1), range(60))
        options.update(label_libsvm=labels, label_shape=(9,))
    else:
        options.update(num_parts=3, part_index=part)
    assert_as_original("LibSVMIter", options, 4)
