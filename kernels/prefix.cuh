// The sum of `x` over the threads of the block before this one. All 256 must call it.
template <class V> INLINE V sum_before(V x) {
  __shared__ V of_warps[8];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int apart = 1; apart < 32; apart *= 2) {
    const V earlier = __shfl_up_sync(~0u, x, apart);
    if (lane >= apart) x += earlier;
  }
  __syncthreads();
  if (lane == 31) of_warps[warp] = x;
  __syncthreads();
  const V in_warp = __shfl_up_sync(~0u, x, 1);
  V total = 0;
  for (int earlier = 0; earlier < warp; ++earlier) total += of_warps[earlier];
  return lane == 0 ? total : total + in_warp;
}

// Numbers the blocks in the order in which they start, so that one can wait for those before it.
INLINE I take_ticket(unsigned* counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1u);
  __syncthreads();
  return ticket;
}
