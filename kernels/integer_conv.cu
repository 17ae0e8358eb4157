// A convolution of 8-bit integers, for any GPU and any groups. It is plain, not fast.

// Adds the products of four bytes of data with four of a filter.
template <class X> INLINE int dot4(const X* x, const int8* filter, int total) {
  const int values = *(const int*)x, weights = *(const int*)filter;
#if __CUDA_ARCH__ >= 610
  if (widen(narrow<X>(-1.0f)) < 0) asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(values), "r"(weights));
  else asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(values), "r"(weights));
#else
  for (int c = 0; c < 4; ++c) total += int(widen(x[c])) * filter[c];
#endif
  return total;
}

KERNEL integer_conv(const E* x, const int8* filter, Epilogue epilogue, Geometry g, int64 groups) {
  const I channels = g.input_channels / groups, filters = g.output_channels / groups;
  const bool by_words = (uint64(x) | uint64(filter) | channels) % 4 == 0;
  FOR_EACH(I, i, g.pixels() * I(g.output_channels)) {
    const I o = i % I(g.output_channels);
    int total = 0;
    g.for_each_tap(i / I(g.output_channels), [&](I tap, I position) {
      const E* values = x + position * I(g.input_channels) + o / filters * channels;
      const int8* weights = filter + (o * g.taps() + tap) * channels;
      if (by_words) for (I c = 0; c < channels; c += 4) total = dot4(values + c, weights + c, total);
      else for (I c = 0; c < channels; ++c) total += int(widen(values[c])) * weights[c];
    });
    epilogue.store(total, o, i);
  }
}
