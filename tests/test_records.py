"""RecordIO files: their bytes, damage to them, and failures to write them."""

import os
import re
import resource
import struct
import threading

import pytest

from support.data import examples, read_records, write_records
from support.frontend import MXNetError, mx
from support.oracle import original
from support.processes import assert_works_in_a_child
from support.published import MODELS, needs_models

MAGIC = struct.pack("<I", 0xCED7230A)
RECORDS = [
    b"",
    b"a",
    b"four",
    MAGIC,
    MAGIC * 3,
    b"x" + MAGIC,
    b"left" + MAGIC + b"middle!!" + MAGIC + b"right",
    bytes(range(251)) * 10_000,
]


@pytest.mark.original
def test_files_are_the_originals_byte_for_byte(tmp_path):
    ours, theirs = tmp_path / "ours.rec", tmp_path / "theirs.rec"
    write_records(ours, RECORDS)
    original(write_records, theirs, RECORDS)
    assert ours.read_bytes() == theirs.read_bytes()
    assert ours.with_suffix(".idx").read_text() == theirs.with_suffix(".idx").read_text()
    assert read_records(theirs) == original(read_records, ours) == RECORDS


def test_an_index_finds_each_record(tmp_path):
    path = write_records(tmp_path / "a.rec", RECORDS)
    reader = mx.recordio.MXIndexedRecordIO(str(tmp_path / "a.idx"), "file://" + path, "r")
    assert [reader.read_idx(key) for key in reversed(reader.keys)] == RECORDS[::-1]


def published():
    lines = (MODELS / "SOURCES.tsv").read_text().splitlines() if MODELS.is_dir() else []
    found = [(line.split("\t")[0], re.search(r"reads (\d+) records", line)) for line in lines]
    return [(name, int(match[1])) for name, match in found if match] or [("none", 0)]


@needs_models
@pytest.mark.original
@pytest.mark.parametrize(("name", "count"), published())
def test_published_files_read_whole(name, count):
    records = read_records(MODELS / name)
    assert len(records) == count
    assert records == original(read_records, MODELS / name)


@needs_models
def test_a_published_image_record_decodes():
    path = MODELS / "ml-io/test_image_0.rec"
    image = mx.image.imdecode(mx.recordio.unpack(read_records(path)[0])[1]).asnumpy()
    planes = image.transpose(2, 0, 1)
    data, _ = examples("ImageRecordIter", path_imgrec=path, data_shape=planes.shape)
    assert planes.std() > 0
    assert (data == planes).all()


def test_a_file_cut_anywhere_in_a_record_is_an_error(tmp_path):
    path = tmp_path / "a.rec"
    write_records(path, [b"four", RECORDS[-2]])
    whole = path.read_bytes()
    for length in range(13, len(whole)):
        path.write_bytes(whole[:length])
        reader = mx.recordio.MXRecordIO(str(path), "r")
        assert reader.read() == b"four"
        for _ in range(2):
            with pytest.raises(MXNetError, match=r"a\.rec', record at byte 12: the file ends"):
                reader.read()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"some other file", "not RecordIO"),
        (MAGIC + struct.pack("<I", 3 << 29), "out of order"),
        (MAGIC + struct.pack("<I", 1 << 29) + MAGIC + struct.pack("<I", 0), "out of order"),
        (MAGIC + struct.pack("<I", 2**29 - 1) + b"less", "ends inside"),
    ],
    ids=["magic", "no first piece", "no last piece", "huge length"],
)
def test_damage_is_named_and_costs_no_memory(content, cause, tmp_path):
    (tmp_path / "a.rec").write_bytes(content)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with pytest.raises(MXNetError, match=rf"a\.rec', record at byte 0: .*{cause}"):
        read_records(tmp_path / "a.rec")
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 16 << 10


def test_a_failed_write_is_reported_and_leaves_whole_records(tmp_path):
    writer = mx.recordio.MXRecordIO(str(tmp_path / "a.rec"), "w")
    writer.write(b"fits")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30, limits[1]))
    try:
        with pytest.raises(MXNetError, match=r"cannot write '.*a\.rec': File too large"):
            writer.write(b"x" * 40)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(MXNetError, match="an earlier write failed"):
        writer.write(b"late")
    writer.close()
    assert read_records(tmp_path / "a.rec") == [b"fits"]


def test_a_child_that_closes_the_writer_repeats_nothing(tmp_path):
    writer = mx.recordio.MXRecordIO(str(tmp_path / "a.rec"), "w")
    writer.write(b"once")
    assert_works_in_a_child(writer.close)
    writer.close()
    assert read_records(tmp_path / "a.rec") == [b"once"]


def test_a_reader_that_waits_for_a_pipe_does_not_hold_off_fork(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    got = []
    reader = threading.Thread(target=lambda: got.extend(read_records(tmp_path / "pipe")))
    reader.start()
    writer = mx.recordio.MXRecordIO(str(tmp_path / "pipe"), "w")
    for record in RECORDS:
        assert_works_in_a_child(lambda: None)
        writer.write(record)
    writer.close()
    reader.join()
    assert got == RECORDS
