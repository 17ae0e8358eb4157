"""matmul, tensordot and einsum."""

from functools import partial

import numpy as np

from support.references import call, like_numpy, linear
from support.sample import FLOATS, uniform

SUBSCRIPTS = {
    "ij->ji": [(2, 3)],
    "ij->": [(2, 3)],
    "i,i": [(5,), (5,)],
    "j,I": [(2,), (3,)],
    ",ij": [(), (2, 3)],
    "ij,ij->i": [(2, 4), (2, 4)],
    "ij, jk": [(2, 3), (3, 4)],
    "ijk,jil->kl": [(3, 4, 5), (4, 3, 2)],
    "bqd,bkd->bqk": [(2, 3, 4), (2, 5, 4)],
    "k...,jk": [(3, 2), (4, 3)],
    "ij,jk,kl->il": [(2, 3), (3, 5), (5, 2)],
    "ea,fb,abc,gc->efg": [(2, 3), (3, 2), (3, 2, 4), (2, 4)],
}
# The original's gradient is wrong for a diagonal, and for an axis that is stretched.
STRETCHED = [(2, 1, 3, 4), (3, 4, 2)]
MISTAKEN = {
    "ii": [(3, 3)],
    "iji->ij": [(3, 2, 3)],
    "iii,ij": [(3, 3, 3), (3, 2)],
    "ij,ij->i": [(1, 4), (2, 4)],
    "...ij,...jk->...ik": STRETCHED,
}
MATRICES = [
    ((4,), (4,)),
    ((3, 4), (4,)),
    ((4,), (2, 4, 3)),
    ((3, 4), (4, 5)),
    ((2, 3, 4), (4, 5)),
    ((3, 4), (2, 4, 5)),
    ((2, 3, 1), (2, 1, 4)),
]


def operands(shapes):
    return [uniform(*shape) for shape in shapes]


SAMPLES = [
    linear("_npi_matmul", np.matmul, *operands(STRETCHED)),
    *(
        linear("_npi_einsum", partial(np.einsum, text), *operands(shapes), subscripts=text)
        for text, shapes in MISTAKEN.items()
    ),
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
            *operands(shapes),
            subscripts=subscripts,
            dtypes=(*FLOATS, "int32"),
        )
        for subscripts, shapes in SUBSCRIPTS.items()
    ),
]
