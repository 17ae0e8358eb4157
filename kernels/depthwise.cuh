// What the kernels share that convolve each channel on its own. Data is channels-last, and the filter is
// [channel, tap]. A thread takes LANES channels of a strip of STRIP pixels that lie side by side in a row.
// The window has ROWS by COLUMNS taps. STRIDE and DILATE are those along a row, and ROW_STRIDE and
// ROW_DILATE those from one row to the next.

typedef Vector<E, LANES> Lanes;
constexpr int TAPS = ROWS * COLUMNS;
// How many pixels of an input's row a strip of results spans.
constexpr int SPAN = (STRIP - 1) * STRIDE + (COLUMNS - 1) * DILATE + 1;

struct Images {
  int64 height, width;

  // Loads N pixels from column `left` on. Those outside the image are zeros, and those that are never
  // used cost nothing.
  template <int N> INLINE void load(Lanes (&values)[N], const Lanes* data, I vectors, I image, I y, I left) const {
    const bool has_row = y >= 0 && y < I(height);
    const Lanes* row = data + (image * I(height) + (has_row ? y : 0)) * I(width) * vectors;
    UNROLLED(at, N) {
      values[at] = {};
      if (has_row && has_column(left + at)) values[at] = row[(left + at) * vectors];
    }
  }

  INLINE bool has_column(I x) const { return x >= 0 && x < I(width); }
};

struct Layer {
  // There are `vectors` times LANES channels, and `strips` strips in a row.
  int64 batch, vectors, strips;
  Images input, output;
  int64 top_pad, left_pad;
};

// The weights of a thread's channels are adjacent, so they too are read in vectors.
struct Weights {
  Lanes packed[TAPS];

  INLINE Weights(const Lanes* filter, I vector) { UNROLLED(at, TAPS) packed[at] = filter[vector * TAPS + at]; }

  INLINE T at(int lane, int ky, int kx) const {
    const int flat = lane * TAPS + ky * COLUMNS + kx;
    return widen(packed[flat / LANES].lane[flat % LANES]);
  }
};

// The bias and the residual may be null.
struct Epilogue {
  const Lanes *bias, *residual;
  double low, high;

  // Stores the pixels of a strip that lie inside the images. `row` counts over the whole batch.
  INLINE void store(T (&totals)[STRIP][LANES], Lanes* out, Images images, I vectors, I vector, I row, I left) const {
    Lanes shift = {};
    if (bias) shift = bias[vector];
    UNROLLED(pixel, STRIP) {
      if (!images.has_column(left + pixel)) continue;
      const I at = (row * I(images.width) + left + pixel) * vectors + vector;
      Lanes result = {};
      if (residual) result = residual[at];
      UNROLLED(lane, LANES) {
        const T sum = totals[pixel][lane] + widen(shift.lane[lane]) + widen(result.lane[lane]);
        result.lane[lane] = narrow<E>(sum > T(high) ? T(high) : sum < T(low) ? T(low) : sum);
      }
      out[at] = result;
    }
  }
};
