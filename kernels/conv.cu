// Convolution and its gradients, for when cuDNN is missing or refuses. They are plain, not fast.
// Data is channels-last, and the filter is [output channel, tap, input channel of its group].

INLINE T result_at(I i, const E* x, const E* filter, const Geometry& g, I groups) {
  const I channels = I(g.input_channels) / groups, filters = I(g.output_channels) / groups, o = i % I(g.output_channels);
  T total = 0;
  g.for_each_tap(i / I(g.output_channels), [&](I tap, I position) {
    const E* values = x + position * I(g.input_channels) + o / filters * channels;
    const E* weights = filter + (o * g.taps() + tap) * channels;
    for (I c = 0; c < channels; ++c) total += widen(values[c]) * widen(weights[c]);
  });
  return total;
}

INLINE T input_grad_at(I i, const E* head, const E* filter, const Geometry& g, I groups) {
  const I channels = I(g.input_channels) / groups, filters = I(g.output_channels) / groups;
  const I channel = i % I(g.input_channels), first = channel / channels * filters;
  T total = 0;
  g.for_each_reader(i / I(g.input_channels), [&](I tap, I pixel) {
    for (I o = first; o < first + filters; ++o) {
      const E weight = filter[(o * g.taps() + tap) * channels + channel % channels];
      total += widen(head[pixel * I(g.output_channels) + o]) * widen(weight);
    }
  });
  return total;
}

KERNEL conv(const E* x, const E* filter, E* out, Geometry g, int64 groups) {
  FOR_EACH(I, i, g.pixels() * I(g.output_channels)) out[i] = narrow<E>(result_at(i, x, filter, g, groups));
}

KERNEL conv_input_grad(const E* head, const E* filter, E* out, Geometry g, int64 groups) {
  FOR_EACH(I, i, I(g.batch) * g.input_area() * I(g.input_channels)) out[i] = narrow<E>(input_grad_at(i, head, filter, g, groups));
}

// Computes again those of the results that are NaN.
template <class F> INLINE void repair(E* out, I count, F compute) {
  FOR_EACH(I, run, count / LANES) {
    const auto found = ((const Vector<E, LANES>*)out)[run];
    unsigned spoilt = 0;
    UNROLLED(lane, LANES) spoilt |= (widen(found.lane[lane]) != widen(found.lane[lane])) << lane;
    for (I i = run * LANES; spoilt != 0; ++i, spoilt /= 2) {
      if (spoilt % 2) out[i] = narrow<E>(compute(i));
    }
  }
}

KERNEL repair_conv(const E* x, const E* filter, E* out, Geometry g, int64 groups) {
  repair(out, g.pixels() * I(g.output_channels), [&](I i) { return result_at(i, x, filter, g, groups); });
}

KERNEL repair_conv_input_grad(const E* head, const E* filter, E* out, Geometry g, int64 groups) {
  repair(out, I(g.batch) * g.input_area() * I(g.input_channels), [&](I i) { return input_grad_at(i, head, filter, g, groups); });
}

KERNEL conv_filter_grad(const E* head, const E* x, E* out, Geometry g, int64 groups) {
  const I channels = g.input_channels / groups, filters = g.output_channels / groups;
  FOR_EACH(I, i, I(g.output_channels) * g.taps() * channels) {
    const I tap = i / channels % g.taps(), o = i / channels / g.taps();
    const I kx = tap % I(g.kernel[2]), ky = tap / I(g.kernel[2]) % I(g.kernel[1]), kz = tap / I(g.kernel[2] * g.kernel[1]);
    const E* values = x + o / filters * channels + i % channels;
    // A sum over every pixel is long enough to need float64.
    double total = 0;
    for (I row = 0; row < g.pixels() / I(g.output[2]); ++row) {
      const I plane = row / I(g.output[1]);
      const I iy = g.source(1, row % I(g.output[1]), ky), iz = g.source(0, plane % I(g.output[0]), kz);
      const I start = ((plane / I(g.output[0]) * I(g.input[0]) + iz) * I(g.input[1]) + iy) * I(g.input[2]);
      T along_row = 0;
      for (I column = 0; iy >= 0 && iz >= 0 && column < I(g.output[2]); ++column) {
        const I ix = g.source(2, column, kx), pixel = row * I(g.output[2]) + column;
        if (ix < 0) continue;
        along_row += widen(head[pixel * I(g.output_channels) + o]) * widen(values[(start + ix) * I(g.input_channels)]);
      }
      total += along_row;
    }
    out[i] = narrow<E>(total);
  }
}
