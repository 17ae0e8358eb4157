// A sliding window over three spatial axes, as in src/backend/geometry.rs. Pixels and positions
// count over the whole batch, and I holds any of them.
struct Geometry {
  int64 batch, input[3], output[3], input_channels, output_channels;
  int64 kernel[3], stride[3], pad[3], dilate[3];

  INLINE I taps() const { return kernel[0] * kernel[1] * kernel[2]; }
  INLINE I input_area() const { return input[0] * input[1] * input[2]; }
  INLINE I pixels() const { return batch * output[0] * output[1] * output[2]; }

  // Where tap k of window `at` reads along an axis; negative in the padding.
  INLINE I source(int axis, I at, I k) const {
    const I position = at * I(stride[axis]) + k * I(dilate[axis]) - I(pad[axis]);
    return position < I(input[axis]) ? position : -1;
  }

  // The window whose tap k reads position `at` along an axis; negative if there is none.
  INLINE I target(int axis, I at, I k) const {
    const I start = at + I(pad[axis]) - k * I(dilate[axis]), window = start / I(stride[axis]);
    return start >= 0 && window * I(stride[axis]) == start && window < I(output[axis]) ? window : -1;
  }

  // Calls visit(tap, the position that it reads) for each tap of an output pixel. With BACKWARD it
  // is visit(tap, the pixel whose tap that is) for each tap that reads an input position.
  template <bool BACKWARD, class F> INLINE void for_each_tap(I from, F visit) const {
    const int64* here = BACKWARD ? input : output;
    const int64* there = BACKWARD ? output : input;
    const auto across = [&](int axis, I at, I k) { return BACKWARD ? target(axis, at, k) : source(axis, at, k); };
    const I x = from % I(here[2]), rows = from / I(here[2]), y = rows % I(here[1]), planes = rows / I(here[1]);
    const I z = planes % I(here[0]), image = planes / I(here[0]);
    for (I kz = 0; kz < I(kernel[0]); ++kz) {
      const I iz = across(0, z, kz);
      for (I ky = 0; iz >= 0 && ky < I(kernel[1]); ++ky) {
        const I iy = across(1, y, ky);
        for (I kx = 0; iy >= 0 && kx < I(kernel[2]); ++kx) {
          const I ix = across(2, x, kx), tap = (kz * I(kernel[1]) + ky) * I(kernel[2]) + kx;
          if (ix >= 0) visit(tap, ((image * I(there[0]) + iz) * I(there[1]) + iy) * I(there[2]) + ix);
        }
      }
    }
  }
};
