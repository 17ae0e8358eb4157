"""matmul, tensordot and einsum."""

from functools import partial

import numpy as np

from samples.numpy_pointwise import like_numpy
from support.sample import FLOATS, Sample, uniform

call = partial(Sample, numpy=True)

SUBSCRIPTS = {
    "ij->ji": [(2, 3)],
    "ii": [(3, 3)],
    "iji->ij": [(3, 2, 3)],
    "ij->": [(2, 3)],
    "i,i": [(5,), (5,)],
    "j,I": [(2,), (3,)],
    ",ij": [(), (2, 3)],
    "ij,ij->i": [(1, 4), (2, 4)],
    "ij, jk": [(2, 3), (3, 4)],
    "ijk,jil->kl": [(3, 4, 5), (4, 3, 2)],
    "bqd,bkd->bqk": [(2, 3, 4), (2, 5, 4)],
    "...ij,...jk->...ik": [(2, 1, 3, 4), (3, 4, 2)],
    "k...,jk": [(3, 2), (4, 3)],
    "ij,jk,kl->il": [(2, 3), (3, 5), (5, 2)],
    "ea,fb,abc,gc->efg": [(2, 3), (3, 2), (3, 2, 4), (2, 4)],
}
MATRICES = [
    ((4,), (4,)),
    ((3, 4), (4,)),
    ((4,), (2, 4, 3)),
    ((3, 4), (4, 5)),
    ((2, 3, 4), (4, 5)),
    ((3, 4), (2, 4, 5)),
    ((2, 1, 3, 4), (3, 4, 2)),
    ((2, 3, 1), (2, 1, 4)),
]

SAMPLES = [
    *(call("_npi_matmul", uniform(*a), uniform(*b)) for a, b in MATRICES),
    like_numpy("_npi_matmul", np.matmul, uniform(2, 3, 4), uniform(4, 2), dtypes=("int32", "bool")),
    like_numpy("_npi_matmul", np.matmul, uniform(3, 0), uniform(0, 2)),
    *(
        call("_npi_tensordot", uniform(2, 3, 4), uniform(4, 5, 2), a_axes_summed=a, b_axes_summed=b)
        for a, b in [((2,), (0,)), ((0, -1), (-1, 0)), ((), ())]
    ),
    *(
        call("_npi_tensordot_int_axes", uniform(*a), uniform(*b), axes=axes)
        for a, b, axes in [
            ((2, 3, 4), (3, 4, 5), 2),
            ((2, 3), (2, 3), 2),
            ((2,), (3, 2), 0),
            ((), (3, 2), 0),
        ]
    ),
    *(
        call(
            "_npi_einsum",
            *(uniform(*shape) for shape in shapes),
            subscripts=subscripts,
            dtypes=(*FLOATS, "int32"),
        )
        for subscripts, shapes in SUBSCRIPTS.items()
    ),
]
