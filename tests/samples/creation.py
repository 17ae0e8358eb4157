"""Operators that make arrays from parameters alone."""

from support.sample import EVERY_DTYPE, FLOATS, INF, NAN, NUMBERS, Distribution, Sample, uniform

MANY = (200, 251)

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
    Sample("_arange", start=0, stop=5003),
    Sample("_set_value", src=2.5, into=uniform(3, 4), dtypes=("float32", "float64", "int32")),
    Sample("_random_uniform", shape=MANY, random=Distribution(0.5, 12**-0.5, 0, 1, kurtosis=1.8)),
    *(
        Sample(
            "_random_uniform",
            low=-1,
            high=5,
            shape=MANY,
            dtype=dtype,
            random=Distribution(2, 3**0.5, -1, 5, kurtosis=1.8),
        )
        for dtype in FLOATS
    ),
    Sample("_random_normal", shape=MANY, random=Distribution(0, 1, kurtosis=3)),
    *(
        Sample(
            "_random_normal",
            loc=3,
            scale=2,
            shape=MANY,
            dtype=dtype,
            random=Distribution(3, 2, kurtosis=3),
        )
        for dtype in FLOATS
    ),
]
