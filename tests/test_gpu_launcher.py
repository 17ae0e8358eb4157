"""Whatever follows a long run of small kernels, which another thread launches, sees all its results."""

import numpy as np
import pytest

from support.frontend import mx, nd

pytestmark = pytest.mark.gpu

SIDE = 16
FOLLOWERS = {
    "a copy": lambda x: x,
    "cuBLASLt": lambda x: nd.dot(x, x),
    "cuBLAS": lambda x: nd.linalg.trsm(x, nd.ones_like(x)),
    "cuSOLVER": nd.linalg.potrf,
    "cuFFT": nd.contrib.fft,
    "cuDNN": lambda x: nd.Convolution(
        *[x.reshape(1, 1, SIDE, SIDE)] * 2, kernel=x.shape, num_filter=1, no_bias=True
    ),
    "a sort": nd.sort,
}


@pytest.mark.parametrize("follower", FOLLOWERS)
def test_the_order_holds(follower):
    def result(context, steps):
        x = nd.eye(SIDE, ctx=context)
        # The lengths differ, so that the calls are not joined into one kernel.
        for length in steps:
            x = x + nd.ones((length, 1, 1), context).sum(0) / 2**14
        return FOLLOWERS[follower](x).asnumpy()

    for steps in [range(1, 200), range(200, 1, -1), range(1, 200, 2)]:
        np.testing.assert_allclose(result(mx.gpu(), steps), result(mx.cpu(), steps), 1e-4, 1e-3)
