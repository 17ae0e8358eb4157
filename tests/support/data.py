"""Making the files that iterators read, and collecting what they give."""

import io
from collections import namedtuple

import numpy as np
from PIL import Image

from support.compare import assert_close, assert_equal
from support.frontend import mx
from support.oracle import original

Batch = namedtuple("Batch", "data label pad index context")


def picture(height, width, seed=0, channels=3):
    """Smooth waves, different in each channel."""
    y, x = np.mgrid[:height, :width][..., None]
    by_y, by_x, phase = np.random.RandomState(seed).uniform(0.03, 0.15, (3, channels))
    return (128 + 100 * np.sin(by_y * y + by_x * x + 50 * phase)).astype("uint8")


def encoded(pixels, kind="PNG", mode=None, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.convert(mode or image.mode).save(file, kind, **options)
    return file.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[0x112] = orientation
    return tags


def write_records(path, records):
    """Writes an index too, whose keys count from 0."""
    writer = mx.recordio.MXIndexedRecordIO(str(path.with_suffix(".idx")), str(path), "w")
    for key, record in enumerate(records):
        writer.write_idx(key, record)
    writer.close()
    return str(path)


def read_records(path):
    return list(iter(mx.recordio.MXRecordIO(str(path), "r").read, None))


def write_images(path, files, labels=None):
    """Ids count from 100, and labels from 0 unless they are given."""
    labels = range(len(files)) if labels is None else labels
    headers = [mx.recordio.IRHeader(0, label, 100 + i, 0) for i, label in enumerate(labels)]
    return write_records(path, map(mx.recordio.pack, headers, files))


def epochs(name, options, count=1):
    """The batches of each epoch."""
    iterator, result = getattr(mx.io, name)(**options), []
    for _ in range(count):
        result.append([on_host(batch) for batch in iterator])
        iterator.reset()
    return result


def on_host(batch):
    data, label = batch.data[0], batch.label[0]
    return Batch(data.asnumpy(), label.asnumpy(), batch.pad, batch.index, str(data.context))


def examples(name, **options):
    """The data and the labels of one epoch, without padding."""
    options = {"batch_size": 1, **options}
    batches = epochs(name, options)[0]
    real = [(b.data[: len(b.data) - b.pad], b.label[: len(b.data) - b.pad]) for b in batches]
    return [np.concatenate(arrays) for arrays in zip(*real)]


def paired_with_original(name, options, count=1):
    got, want = epochs(name, options, count), original(epochs, name, options, count)
    assert [len(epoch) for epoch in got] == [len(epoch) for epoch in want]
    return zip(sum(got, []), sum(want, []))


def assert_as_original(name, options, count=1, levels=0, index=True):
    """`levels` is how far an element of the data may be from the original's."""
    for got, want in paired_with_original(name, options, count):
        kinds = [(b.data.shape, b.data.dtype, b.label.dtype, b.pad, b.context) for b in (got, want)]
        assert kinds[0] == kinds[1]
        assert_close(got.label, want.label)
        if levels:
            assert np.abs(got.data.astype(float) - want.data).max() <= levels
        else:
            assert_close(got.data, want.data)
        if index:
            assert_equal(got.index, want.index)
