// A sliding window over three spatial axes, as in crates/backend/src/geometry.rs. Pixels and positions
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

  // Calls visit(tap, the position that it reads) for each tap of an output pixel.
  template <class F> INLINE void for_each_tap(I pixel, F visit) const {
    const I x = pixel % I(output[2]), rows = pixel / I(output[2]), y = rows % I(output[1]), planes = rows / I(output[1]);
    const I z = planes % I(output[0]), image = planes / I(output[0]);
    for (I kz = 0; kz < I(kernel[0]); ++kz) {
      const I iz = source(0, z, kz);
      for (I ky = 0; iz >= 0 && ky < I(kernel[1]); ++ky) {
        const I iy = source(1, y, ky);
        for (I kx = 0; iy >= 0 && kx < I(kernel[2]); ++kx) {
          const I ix = source(2, x, kx), tap = (kz * I(kernel[1]) + ky) * I(kernel[2]) + kx;
          if (ix >= 0) visit(tap, ((image * I(input[0]) + iz) * I(input[1]) + iy) * I(input[2]) + ix);
        }
      }
    }
  }

  // Calls visit(k, window) for each window along an axis whose tap k reads position `at`.
  template <class F> INLINE void for_each_window(int axis, I at, F visit) const {
    const I step = stride[axis], gap = dilate[axis], reach = (I(kernel[axis]) - 1) * gap, padded = at + I(pad[axis]);
    I window = min(step == 1 ? padded : padded / step, I(output[axis]) - 1);
    for (I offset = padded - window * step; window >= 0 && offset <= reach; --window, offset += step) {
      const I k = gap == 1 ? offset : offset / gap;
      if (k * gap == offset) visit(k, window);
    }
  }

  // Calls visit(tap, the pixel whose tap that is) for each tap that reads an input position.
  template <class F> INLINE void for_each_reader(I position, F visit) const {
    const I x = position % I(input[2]), rows = position / I(input[2]), y = rows % I(input[1]), planes = rows / I(input[1]);
    const I z = planes % I(input[0]), image = planes / I(input[0]);
    for_each_window(0, z, [&](I kz, I oz) {
      for_each_window(1, y, [&](I ky, I oy) {
        for_each_window(2, x, [&](I kx, I ox) {
          visit((kz * I(kernel[1]) + ky) * I(kernel[2]) + kx, ((image * I(output[0]) + oz) * I(output[1]) + oy) * I(output[2]) + ox);
        });
      });
    });
  }
};
