// The epilogue of a convolution of 8-bit integers, as in crates/backend/src/epilogue.rs. The caller defines the
// types Residual and Result, and the stages that it has.

struct Epilogue {
  const int32* start;
  const float *scale, *bias, *limits;
  const Residual* residual;
  Result* out;

  // What it adds to N adjacent filters' sums and multiplies them by, from a multiple of N on.
  template <int N> struct Filters {
    Vector<int32, N> start;
    Vector<float, N> scale, bias;
    float low, high, of_residual;

    INLINE Result finish(int32 sum, int i, Residual added) const {
      if (HAS_START) sum += start.lane[i];
      if (!REQUANTIZES) return Result(sum);
      float y = float(sum) * scale.lane[i] + bias.lane[i];
      if (HAS_RESIDUAL) y += as_float(added) * of_residual;
      if (sizeof(Result) > 1) return Result(y < low ? low : y > high ? high : y);
      // Adding 1.5 * 2^23 rounds half to even, and leaves the integer in the lowest bits.
      return Result(__float_as_int(fmin(fmax(y, low), high) + 12582912.0f));
    }
  };

  // The same trick, the other way round, is faster than the instruction that converts a byte.
  static INLINE float as_float(Residual x) { return sizeof(x) > 1 ? float(x) : __int_as_float(0x4B400000 + int(x)) - 12582912.0f; }

  template <int N> INLINE Filters<N> filters_from(I first) const {
    Filters<N> own;
    if (HAS_START) own.start = *(const Vector<int32, N>*)(start + first);
    if (!REQUANTIZES) return own;
    own.scale = *(const Vector<float, N>*)(scale + first), own.bias = *(const Vector<float, N>*)(bias + first);
    own.low = limits[0], own.high = limits[1], own.of_residual = limits[2];
    return own;
  }

  INLINE void store(int32 sum, I filter, I at) const { out[at] = filters_from<1>(filter).finish(sum, 0, HAS_RESIDUAL ? residual[at] : 0); }

  // Stores adjacent filters of several pixels, which lie `spacing` apart. Every array must be aligned.
  template <int ROWS, int N> INLINE void store_rows(const Vector<int32, N> (&sums)[ROWS], I first, int spacing, I pixels, I filter, I filters) const {
    const auto at = [&](int row) { return min(first + row * spacing, pixels - 1) * filters + filter; };
    Vector<Residual, N> added[ROWS] = {};
    if (HAS_RESIDUAL) UNROLLED(row, ROWS) added[row] = *(const Vector<Residual, N>*)(residual + at(row));
    const Filters<N> own = filters_from<N>(filter);
    UNROLLED(row, ROWS) {
      Vector<Result, N> results;
      UNROLLED(i, N) results.lane[i] = own.finish(sums[row].lane[i], i, added[row].lane[i]);
      if (first + row * spacing < pixels) *(Vector<Result, N>*)(out + at(row)) = results;
    }
  }
};
