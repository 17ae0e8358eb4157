// Pooling over regions.

// Images of shape [n, height, width, channels], and m regions (image, top, bottom, left, right).
struct Regions {
  int64 n, height, width, channels, m;

  // Calls `visit` with the position of each pixel in the region of result i.
  template <class F> INLINE void for_pixels(const int64* regions, I i, F visit) const {
    const int64* region = regions + i / I(channels) * 5;
    const auto within = [&](int at, int64 size) { return I(min(max(region[at], 0LL), size)); };
    const I top = within(0, n - 1) * I(height), bottom = within(2, height);
    const I left = within(3, width), right = within(4, width);
    for (I y = within(1, height); y < bottom; ++y)
      for (I x = left; x < right; ++x) visit((top + y) * I(width) + x);
  }
};

KERNEL region_sum(const E* images, const int64* regions, E* out, Regions r) {
  FOR_EACH(I, i, r.m * r.channels) {
    const E* channel = images + i % I(r.channels);
    T total = 0;
    r.for_pixels(regions, i, [&](I pixel) { total += widen(channel[pixel * I(r.channels)]); });
    out[i] = narrow<E>(total);
  }
}

KERNEL region_arg_max(const E* images, const int64* regions, int64* out, Regions r) {
  FOR_EACH(I, i, r.m * r.channels) {
    const E* channel = images + i % I(r.channels);
    T maximum = 0;
    I found = -1;
    r.for_pixels(regions, i, [&](I pixel) {
      const T x = widen(channel[pixel * I(r.channels)]);
      if (found < 0 || x > maximum || maximum != maximum) maximum = x, found = pixel;
    });
    out[i] = found;
  }
}
