// A small matrix product with few rows, with its bias and residual, which may be null. A block computes
// a tile of the result, and each of its threads a share of the tile's sums. The first factor's rows are
// contiguous. So are the second's columns if IS_TRANSPOSED, and otherwise its rows.

constexpr int SIDE = 8, AREA = SIDE * SIDE;
typedef Vector<E, LANES> Lanes;

KERNEL thin_matmul(const E* __restrict__ a, const E* __restrict__ b, E* __restrict__ out, const E* bias,
                   const E* residual, int64 rows, int64 depth, int64 columns, int64 a_stride, int64 b_stride) {
  const I top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
  T sums[AREA] = {};
  await_earlier_kernels();
  for (I k = threadIdx.x * LANES; k < I(depth); k += blockDim.x * LANES) {
    Lanes x[SIDE], y[SIDE];
    UNROLLED(i, SIDE) {
      // The last row stands in for those past the end.
      x[i] = *(const Lanes*)(a + min(top + i, I(rows) - 1) * I(a_stride) + k);
      const I line = IS_TRANSPOSED ? left + i : k + i % LANES, start = IS_TRANSPOSED ? k : left + i / LANES * LANES;
      y[i] = *(const Lanes*)(b + line * I(b_stride) + start);
    }
    UNROLLED(lane, LANES) UNROLLED(i, SIDE) UNROLLED(j, SIDE) {
      const E weight = IS_TRANSPOSED ? y[j].lane[lane] : y[j / LANES * LANES + lane].lane[j % LANES];
      sums[i * SIDE + j] = fma(widen(x[i].lane[lane]), widen(weight), sums[i * SIDE + j]);
    }
  }

  // In each round a thread hands half of its sums to another, and adds the other's to the half that it
  // keeps. After five, each thread of a warp has two adjacent sums of the whole warp.
  UNROLLED(round, 5) {
    const int half = AREA / 2 >> round, apart = half / 2;
    const bool is_upper = threadIdx.x & apart;
    UNROLLED(i, AREA / 2) {
      if (i >= half) continue;
      const T low = sums[i], high = sums[i + half];
      sums[i] = (is_upper ? high : low) + __shfl_xor_sync(~0u, is_upper ? low : high, apart);
    }
  }
  __shared__ T of_warps[2 * 256];
  UNROLLED(i, 2) of_warps[2 * threadIdx.x + i] = sums[i];
  __syncthreads();
  for (int at = threadIdx.x; at < AREA && top + at / SIDE < I(rows); at += blockDim.x) {
    const I column = left + at % SIDE, position = (top + at / SIDE) * I(columns) + column;
    T total = 0;
    for (int warp = 0; warp < blockDim.x / 32; ++warp) total += of_warps[warp * AREA + at];
    if (bias) total += widen(bias[column]);
    if (residual) total += widen(residual[position]);
    out[position] = narrow<E>(total);
  }
}
