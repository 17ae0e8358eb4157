// A convolution of each channel on its own, and its two gradients. One of the three is compiled at a time.

#if defined(FORWARD)

ROOMY_KERNEL depthwise(const Lanes* __restrict__ x, const Lanes* __restrict__ filter, Lanes* __restrict__ out,
                       Layer g, Epilogue epilogue) {
  const I vectors = g.vectors, strips = g.strips, height = g.output.height;
  FOR_EACH(I, i, I(g.batch) * height * strips * vectors) {
    const I vector = i % vectors, strip = i / vectors, first = strip % strips * STRIP, row = strip / strips;
    const I top = row % height * ROW_STRIDE - I(g.top_pad), left = first * STRIDE - I(g.left_pad);
    const Weights weights(filter, vector);
    T totals[STRIP][LANES] = {};
    UNROLLED(ky, ROWS) {
      Lanes values[SPAN];
      g.input.load(values, x + vector, vectors, row / height, top + ky * ROW_DILATE, left);
      UNROLLED(kx, COLUMNS) UNROLLED(pixel, STRIP) UNROLLED(lane, LANES) {
        const T value = widen(values[pixel * STRIDE + kx * DILATE].lane[lane]);
        totals[pixel][lane] = fma(value, weights.at(lane, ky, kx), totals[pixel][lane]);
      }
    }
    epilogue.store(totals, out, g.output, vectors, vector, row, first);
  }
}

#elif defined(INPUT_GRAD)

// A strip is a whole number of strides long, and starts at a multiple of its length in the padded row.
// So the same taps read each of its pixels in every thread.
ROOMY_KERNEL depthwise(const Lanes* __restrict__ head, const Lanes* __restrict__ filter, Lanes* __restrict__ out,
                       Layer g, Epilogue epilogue) {
  // How many of the windows that reach a strip start before it.
  constexpr int EARLIER = (COLUMNS - 1) * DILATE / STRIDE;
  const I vectors = g.vectors, strips = g.strips, height = g.input.height;
  FOR_EACH(I, i, I(g.batch) * height * strips * vectors) {
    const I vector = i % vectors, strip = i / vectors, row = strip / strips;
    const I first = (strip % strips + I(g.left_pad) / STRIP) * STRIP, left = first / STRIDE - EARLIER;
    const Weights weights(filter, vector);
    T totals[STRIP][LANES] = {};
    UNROLLED(ky, ROWS) {
      const I top = row % height + I(g.top_pad) - ky * ROW_DILATE;
      const bool has_row = top >= 0 && top % ROW_STRIDE == 0 && top / ROW_STRIDE < I(g.output.height);
      Lanes values[EARLIER + STRIP / STRIDE];
      g.output.load(values, head + vector, vectors, row / height, has_row ? top / ROW_STRIDE : -1, left);
      UNROLLED(kx, COLUMNS) UNROLLED(pixel, STRIP) {
        const int start = pixel - kx * DILATE, at = EARLIER + start / STRIDE;
        if (start % STRIDE != 0 || !has_row || !g.output.has_column(left + at)) continue;
        UNROLLED(lane, LANES) {
          totals[pixel][lane] = fma(widen(values[at].lane[lane]), weights.at(lane, ky, kx), totals[pixel][lane]);
        }
      }
    }
    epilogue.store(totals, out, g.input, vectors, vector, row, first - I(g.left_pad));
  }
}

#else

// Threads along x take channels, and those along y share the strips. Each row of blocks leaves its own
// gradient in `partials`.
ROOMY_KERNEL depthwise(const Lanes* __restrict__ head, const Lanes* __restrict__ x, T* partials, Layer g) {
  const I vectors = g.vectors, strips = g.strips, height = g.output.height;
  const I vector = blockIdx.x * blockDim.x + threadIdx.x, all = vector < vectors ? I(g.batch) * height * strips : 0;
  T totals[TAPS][LANES] = {};
  for (I strip = blockIdx.y * blockDim.y + threadIdx.y; strip < all; strip += gridDim.y * blockDim.y) {
    const I first = strip % strips * STRIP, row = strip / strips, image = row / height, y = row % height;
    Lanes heads[STRIP];
    g.output.load(heads, head + vector, vectors, image, y, first);
    UNROLLED(ky, ROWS) {
      Lanes values[SPAN];
      const I source = y * ROW_STRIDE + ky * ROW_DILATE - I(g.top_pad);
      g.input.load(values, x + vector, vectors, image, source, first * STRIDE - I(g.left_pad));
      UNROLLED(pixel, STRIP) {
        if (first + pixel >= I(g.output.width)) continue;
        UNROLLED(kx, COLUMNS) UNROLLED(lane, LANES) {
          T& total = totals[ky * COLUMNS + kx][lane];
          total = fma(widen(values[pixel * STRIDE + kx * DILATE].lane[lane]), widen(heads[pixel].lane[lane]), total);
        }
      }
    }
  }
  const bool stores = vector < vectors && threadIdx.y == 0;
  UNROLLED(tap, TAPS) {
    combine_threads<Sum<T>>(totals[tap], blockDim.y, blockDim.x, stores);
    UNROLLED(lane, LANES) {
      if (stores) partials[((blockIdx.y * vectors + vector) * LANES + lane) * TAPS + tap] = totals[tap][lane];
    }
  }
}

// Threads along x take weights, and those along y share their partial sums.
KERNEL sum_partials(const T* partials, E* out, int64 weights, int64 splits) {
  const I weight = blockIdx.x * blockDim.x + threadIdx.x;
  double total[1] = {};
  for (I split = threadIdx.y; weight < I(weights) && split < I(splits); split += blockDim.y) {
    total[0] += partials[split * I(weights) + weight];
  }
  const bool stores = weight < I(weights) && threadIdx.y == 0;
  combine_threads<Sum<double>>(total, blockDim.y, blockDim.x, stores);
  if (stores) out[weight] = narrow<E>(T(total[0]));
}

#endif
