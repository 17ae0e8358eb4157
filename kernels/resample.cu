// Linear interpolation of [a, h, w] images at m rows and n columns, and its transpose.

struct Sizes { int64 a, h, w, m, n; };

// The two pixels around a position, and the share of the second.
struct Taps {
  I low, high;
  T share;

  INLINE Taps(T position, I size) : low(max(I(0), min(I(position), size - 1))), high(min(low + 1, size - 1)), share(position - trunc(position)) {}

  // `read` gives a pixel.
  template <class F> INLINE T mix(F read) const { return read(low) * (1 - share) + read(high) * share; }

  // The part of a result's gradient that goes to a pixel.
  INLINE T part(T gradient, I pixel) const {
    return (low == pixel ? gradient * (1 - share) : T(0)) + (high == pixel ? gradient * share : T(0));
  }
};

KERNEL resample(const E* images, const T* rows, const Vector<T, LANES>* columns, Vector<E, LANES>* out, Sizes s) {
  const I groups = s.n / LANES;
  FOR_EACH(I, i, s.a * s.m * groups) {
    const I line = i / groups;
    const E* image = images + line / I(s.m) * I(s.h * s.w);
    const Taps down(rows[line % I(s.m)], s.h);
    const Vector<T, LANES> positions = columns[i % groups];
    Vector<E, LANES> mixed;
    UNROLLED(lane, LANES) {
      const Taps across(positions.lane[lane], s.w);
      const auto in_row = [&](I y) { return across.mix([&](I x) { return widen(image[y * I(s.w) + x]); }); };
      mixed.lane[lane] = narrow<E>(down.mix(in_row));
    }
    out[i] = mixed;
  }
}

// How many of the ascending positions have their first tap before the pixel.
INLINE I count_before(const T* positions, I count, I size, I pixel) {
  I low = 0;
  while (low < count) {
    const I middle = (low + count) / 2;
    if (Taps(positions[middle], size).low < pixel) low = middle + 1;
    else count = middle;
  }
  return low;
}

// Each pixel gathers from the results that have read it.
KERNEL resample_grad(const E* heads, const T* rows, const T* columns, E* out, Sizes s) {
  FOR_EACH(I, i, s.a * s.h * s.w) {
    const I line = i / I(s.w), x = i % I(s.w), y = line % I(s.h);
    const I top = count_before(rows, s.m, s.h, y - 1), bottom = count_before(rows, s.m, s.h, y + 1);
    const I left = count_before(columns, s.n, s.w, x - 1), right = count_before(columns, s.n, s.w, x + 1);
    const E* head = heads + line / I(s.h) * I(s.m * s.n);
    T total = 0;
    for (I row = top; row < bottom; row += 4) {
      T sums[4] = {};
      for (I column = left; column < right; ++column) {
        const Taps across(columns[column], s.w);
        UNROLLED(j, 4) sums[j] += across.part(widen(head[min(row + j, bottom - 1) * I(s.n) + column]), x);
      }
      UNROLLED(j, 4) total += row + j < bottom ? Taps(rows[row + j], s.h).part(sums[j], y) : T(0);
    }
    out[i] = narrow<E>(total);
  }
}
