"""Operators that make arrays from parameters alone."""

from support.sample import EVERY_DTYPE, INF, NAN, NUMBERS, Sample, uniform

SAMPLES = [
    *(
        Sample(name, shape=(2, 3), dtype=dtype)
        for name in ["_zeros", "_ones"]
        for dtype in EVERY_DTYPE
    ),
    *(
        Sample(name, shape=shape, numpy=True)
        for name in ["_zeros", "_ones"]
        for shape in [(), (0, 3)]
    ),
    Sample("_zeros_without_dtype", shape=(2, 3), dtype=1),
    *(Sample("_full", shape=(2, 3), value=7.5, dtype=dtype) for dtype in NUMBERS),
    *(Sample("_full", shape=3, value=value) for value in (-INF, NAN)),
    *(Sample("_arange", start=2, stop=19, step=3, dtype=dtype) for dtype in NUMBERS),
    Sample("_arange", start=0, stop=1, step=0.15),
    Sample("_arange", start=5, stop=-1, step=-1.5, repeat=3),
    Sample("_arange", start=1.6, stop=30, step=2.7, dtype="int32"),
    Sample("_arange", start=0, stop=5003),
    Sample("_set_value", src=2.5, into=uniform(3, 4), dtypes=("float32", "float64", "int32")),
]
