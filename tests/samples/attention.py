"""Attention's products over interleaved projections. The original has only float32."""

from support.sample import Sample, uniform


def product(name, inputs, heads):
    sample = Sample(f"_contrib_interleaved_matmul_{name}", *inputs, dtypes=("float32", "float16"))
    sample.parameters["heads"] = heads  # As a keyword it would be Sample's own.
    return sample


SAMPLES = [
    product(name, inputs, heads)
    for heads in (1, 4)
    for name, *inputs in [
        ("selfatt_qk", uniform(5, 2, 36)),
        ("selfatt_valatt", uniform(5, 2, 36), uniform(2 * heads, 5, 5)),
        ("encdec_qk", uniform(3, 2, 12), uniform(5, 2, 24)),
        ("encdec_valatt", uniform(5, 2, 24), uniform(2 * heads, 3, 5)),
    ]
]
