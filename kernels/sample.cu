// Bilinear interpolation of [batch, channels, height, width] images at [batch, points] positions, and its gradients.
// A thread takes all the channels of a point.

struct Sampling { int64 batch, channels, height, width, points; };

// The four pixels around a point, of which those outside the image count as zero.
struct Corners {
  I offsets[2][2];
  T down[2], across[2];

  INLINE Corners(T y, T x, const Sampling& s) {
    const T top = floor(y), left = floor(x);
    down[1] = y - top, down[0] = 1 - down[1], across[1] = x - left, across[0] = 1 - across[1];
    UNROLLED(i, 2) UNROLLED(j, 2) {
      const bool is_inside = top + i >= 0 && top + i < T(s.height) && left + j >= 0 && left + j < T(s.width);
      offsets[i][j] = is_inside ? I(top + i) * I(s.width) + I(left + j) : -1;
    }
  }
};

KERNEL sample(const T* images, const T* ys, const T* xs, T* out, Sampling s) {
  FOR_EACH(I, point, s.batch * s.points) {
    const Corners corners(ys[point], xs[point], s);
    for (I first = point / I(s.points) * I(s.channels), plane = first; plane < first + I(s.channels); ++plane) {
      const T* image = images + plane * I(s.height * s.width);
      T total = 0;
      UNROLLED(i, 2) UNROLLED(j, 2) {
        if (corners.offsets[i][j] >= 0) total += corners.down[i] * corners.across[j] * image[corners.offsets[i][j]];
      }
      out[plane * I(s.points) + point % I(s.points)] = total;
    }
  }
}

// It adds to the images' gradient, which must start at zero.
KERNEL sample_grad(const T* images, const T* ys, const T* xs, const T* head, T* of_images, T* of_ys, T* of_xs, Sampling s) {
  FOR_EACH(I, point, s.batch * s.points) {
    const Corners corners(ys[point], xs[point], s);
    T of_weights[2][2] = {};
    for (I first = point / I(s.points) * I(s.channels), plane = first; plane < first + I(s.channels); ++plane) {
      const T gradient = head[plane * I(s.points) + point % I(s.points)];
      UNROLLED(i, 2) UNROLLED(j, 2) {
        if (corners.offsets[i][j] < 0) continue;
        const I at = plane * I(s.height * s.width) + corners.offsets[i][j];
        of_weights[i][j] += gradient * images[at];
        atomicAdd(of_images + at, gradient * (corners.down[i] * corners.across[j]));
      }
    }
    of_ys[point] = (of_weights[1][0] - of_weights[0][0]) * corners.across[0] + (of_weights[1][1] - of_weights[0][1]) * corners.across[1];
    of_xs[point] = (of_weights[0][1] - of_weights[0][0]) * corners.down[0] + (of_weights[1][1] - of_weights[1][0]) * corners.down[1];
  }
}
