// A convolution of 8-bit integers on tensor cores, from sm_80 on. It has one group, and its channels are a
// multiple of 16. A block computes 128 pixels for ACROSS times 64 filters, and each warp 32 pixels for 64.

constexpr int THREADS = 128 * ACROSS, PIXELS = 128, FILTERS = 64 * ACROSS, STAGES = 3;

// 64 terms of each row's sum. The runs of 16 are shuffled, so that eight rows lie in different banks.
template <int ROWS> struct Slab {
  uint4 runs[ROWS][4];

  INLINE unsigned* run(int row, int run) { return (unsigned*)&runs[row][run ^ row / 2 % 4]; }
};

INLINE void multiply_add(int (&sums)[4], uint4 left, unsigned first, unsigned second) {
#define MULTIPLY_ADD(type)                                                                                         \
  asm("mma.sync.aligned.m16n8k32.row.col.s32." type ".s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                                 \
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(first), "r"(second));
  if constexpr (IS_SAME<E, int8>) MULTIPLY_ADD("s8")
  else MULTIPLY_ADD("u8")
}

// Walks over the terms of the sums, and copies one run of them for some pixels and some filters.
struct Loader {
  static constexpr int AT_ONCE = THREADS / 4;
  const E* x;
  const int8* filter;
  const Geometry& g;
  // Where each pixel's window starts: its offset, and its position along each axis.
  I corners[PIXELS / AT_ONCE], positions[PIXELS / AT_ONCE][3];
  I first_filter, term = threadIdx.x % 4 * 16, channel = term, tap[3] = {};

  INLINE Loader(const E* x, const int8* filter, const Geometry& g, I first_pixel, I first_filter)
      : x(x), filter(filter), g(g), first_filter(first_filter) {
    UNROLLED(i, PIXELS / AT_ONCE) {
      I rest = min(first_pixel + I(i * AT_ONCE + threadIdx.x / 4), g.pixels() - 1);
      UNROLLED(inner, 3) {
        const int axis = 2 - inner;
        positions[i][axis] = rest % I(g.output[axis]) * I(g.stride[axis]) - I(g.pad[axis]);
        rest /= I(g.output[axis]);
      }
      corners[i] = offset(rest * I(g.input[0]) + positions[i][0], positions[i][1], positions[i][2]);
    }
  }

  INLINE I offset(I z, I y, I x) const { return ((z * I(g.input[1]) + y) * I(g.input[2]) + x) * I(g.input_channels); }

  INLINE void start_next(Slab<PIXELS>& pixels, Slab<FILTERS>& filters) {
    for (; channel >= I(g.input_channels); channel -= I(g.input_channels)) {
      if (++tap[2] == I(g.kernel[2])) tap[2] = 0, ++tap[1];
      if (tap[1] == I(g.kernel[1])) tap[1] = 0, ++tap[0];
    }
    const I terms = g.taps() * I(g.input_channels);
    const I shift[] = {tap[0] * I(g.dilate[0]), tap[1] * I(g.dilate[1]), tap[2] * I(g.dilate[2])};
    UNROLLED(i, PIXELS / AT_ONCE) {
      bool is_inside = term < terms;
      UNROLLED(axis, 3) is_inside &= positions[i][axis] + shift[axis] >= 0 && positions[i][axis] + shift[axis] < I(g.input[axis]);
      const I at = is_inside ? corners[i] + offset(shift[0], shift[1], shift[2]) + channel : 0;
      start_copy(pixels.run(i * AT_ONCE + threadIdx.x / 4, threadIdx.x % 4), x + at, is_inside);
    }
    UNROLLED(i, FILTERS / AT_ONCE) {
      // In this order, each thread's sums are those of 16 adjacent filters.
      const unsigned row = i * AT_ONCE + threadIdx.x / 4;
      const I own = first_filter + I(row / 64 * 64 + row % 8 / 2 * 16 + row % 64 / 8 * 2 + row % 2);
      const bool is_inside = term < terms && own < I(g.output_channels);
      start_copy(filters.run(row, threadIdx.x % 4), filter + (is_inside ? own * terms + term : 0), is_inside);
    }
    close_copies();
    term += 64, channel += 64;
  }
};

// With `in_vectors`, the filters are a multiple of 16, and the epilogue's arrays are aligned.
KERNEL_OF(THREADS, 512 / THREADS)
integer_conv(const E* x, const int8* filter, const Epilogue epilogue, const Geometry g, int64 in_vectors) {
  __shared__ Slab<PIXELS> pixels[STAGES];
  __shared__ Slab<FILTERS> filters[STAGES];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 32 % 4 * 32, left = threadIdx.x / 128 * 64;
  const I count = g.output_channels, blocks = (count + FILTERS - 1) / FILTERS;
  const I first_pixel = blockIdx.x / blocks * PIXELS, first_filter = blockIdx.x % blocks * FILTERS;
  Loader loader(x, filter, g, first_pixel, first_filter);
  UNROLLED(stage, STAGES - 1) loader.start_next(pixels[stage], filters[stage]);

  int sums[2][8][4] = {};
  for (I terms = g.taps() * I(g.input_channels), stage = 0; terms > 0; terms -= 64, stage = stage == STAGES - 1 ? 0 : stage + 1) {
    await_copies<STAGES - 2>();
    __syncthreads();
    const int spent = stage == 0 ? STAGES - 1 : stage - 1;
    if (terms > 64 * (STAGES - 1)) loader.start_next(pixels[spent], filters[spent]);
    else close_copies();
    UNROLLED(half, 2) {
      uint4 bands[2];
      UNROLLED(band, 2) bands[band] = load_blocks<false>(pixels[stage].run(top + 16 * band + lane % 16, 2 * half + lane / 16));
      UNROLLED(pair, 4) {
        const uint4 right = load_blocks<false>(filters[stage].run(left + 16 * pair + lane / 16 * 8 + lane % 8, 2 * half + lane / 8 % 2));
        UNROLLED(band, 2) {
          multiply_add(sums[band][2 * pair], bands[band], right.x, right.y);
          multiply_add(sums[band][2 * pair + 1], bands[band], right.z, right.w);
        }
      }
    }
  }
  await_copies<0>();

  const I own = first_filter + left + lane % 4 * 16;
  const auto pixel = [&](int row) { return first_pixel + top + 8 * row + lane / 4; };
  const auto sum = [&](int row, int i) { return sums[row / 2][i / 2][row % 2 * 2 + i % 2]; };
  if (own >= count) return;
  if (!in_vectors) {
    UNROLLED(row, 4) UNROLLED(i, 16) {
      if (pixel(row) < g.pixels() && own + i < count) epilogue.store(sum(row, i), own + i, pixel(row) * count + own + i);
    }
    return;
  }
  Vector<int32, 16> rows[4];
  UNROLLED(row, 4) UNROLLED(i, 16) rows[row].lane[i] = sum(row, i);
  epilogue.store_rows(rows, pixel(0), 8, g.pixels(), own, count);
}
