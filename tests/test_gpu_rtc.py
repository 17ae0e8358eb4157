"""Programs' own CUDA kernels."""

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd

pytestmark = pytest.mark.gpu


AXPY = """
template <class T> __global__ void axpy(char sign, const T *x, T by, T *y, int count) {
  extern __shared__ char spare[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += sign * by * x[i] * SCALE;
}
"""


def axpy_kernel(name="axpy<double>"):
    module = mx.rtc.CudaModule(AXPY, options=["-DSCALE=10"], exports=["axpy<double>"])
    return module.get_kernel(name, "int8_t sign, const double *x, double by, double *y, int count")


def test_a_kernel_takes_arrays_and_numbers_of_any_width():
    x, y = nd.arange(300, ctx=mx.gpu(), dtype="float64"), nd.ones(300, mx.gpu(), "float64")
    axpy_kernel().launch([-1, x, 0.5, y, 300], mx.gpu(), (2, 1, 1), (256, 1, 1), 64 << 10)
    assert_equal(y, 1 - 5 * np.arange(300))


def test_mistakes_with_kernels_are_errors():
    y, launch = nd.ones(3, mx.gpu(), "float64"), (mx.gpu(), (1, 1, 1), (3, 1, 1))
    with pytest.raises(MXNetError, match='(?s)CudaModule.*"SCALE" is undefined'):
        mx.rtc.CudaModule(AXPY, exports=["axpy<float>"])
    with pytest.raises(MXNetError, match="kernel 'axpy': the module has no such kernel"):
        axpy_kernel("axpy").launch([1, y, 1, y, 3], *launch)
    for wrong in (y.astype("float32"), y.copyto(mx.cpu())):
        with pytest.raises(MXNetError, match=r"argument 1 must be float64 on gpu\(0\)"):
            axpy_kernel().launch([1, wrong, 1, y, 3], *launch)
    with pytest.raises(MXNetError, match="failed to launch"):
        axpy_kernel().launch([1, y, 1, y, 3], mx.gpu(), (1, 1, 1), (5000, 1, 1))
    assert_equal(y + 1, [2, 2, 2])
