// The epilogue of a convolution of 8-bit integers, as in crates/backend/src/epilogue.rs. The caller defines the
// types Residual and Result, and the stages that it has.

struct Epilogue {
  const int32* start;
  const float *scale, *bias, *limits;
  const Residual* residual;
  Result* out;

  INLINE Result finish(int32 sum, I filter, Residual added) const {
    if (HAS_START) sum += start[filter];
    if (!REQUANTIZES) return Result(sum);
    float y = float(sum) * scale[filter] + bias[filter];
    if (HAS_RESIDUAL) y += float(added) * limits[2];
    y = y < limits[0] ? limits[0] : y;
    y = y > limits[1] ? limits[1] : y;
    // Adding 1.5 * 2^23 rounds half to even, and leaves the integer in the lowest bits.
    return sizeof(Result) == 1 ? Result(__float_as_int(y + 12582912.0f)) : Result(y);
  }

  INLINE void store(int32 sum, I filter, I at) const { out[at] = finish(sum, filter, HAS_RESIDUAL ? residual[at] : 0); }

  // Stores adjacent filters of several pixels, which lie `spacing` apart. The result and the residual are aligned.
  template <int ROWS, int N> INLINE void store_rows(const Vector<int32, N> (&sums)[ROWS], I first, int spacing, I pixels, I filter, I filters) const {
    const auto at = [&](int row) { return min(first + row * spacing, pixels - 1) * filters + filter; };
    Vector<Residual, N> added[ROWS] = {};
    Vector<Result, N> results[ROWS];
    if (HAS_RESIDUAL) UNROLLED(row, ROWS) added[row] = *(const Vector<Residual, N>*)(residual + at(row));
    UNROLLED(i, N) UNROLLED(row, ROWS) results[row].lane[i] = finish(sums[row].lane[i], filter + i, added[row].lane[i]);
    UNROLLED(row, ROWS) {
      if (first + row * spacing < pixels) *(Vector<Result, N>*)(out + at(row)) = results[row];
    }
  }
};
