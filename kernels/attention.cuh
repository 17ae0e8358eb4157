// The operands of attention. With IS_ALIGNED, the rows of matrices are contiguous and start on 16 bytes.

// An array of shape [batch, heads, rows, columns], with its strides.
struct Strided { int64 address, batch, head, row, column; };

// Which matrix a block works on, and where its threads' rows start.
struct Place {
  I batch, head, row;

  // A block takes BANDS bands of 16 rows for each warp.
  template <int BANDS> static INLINE Place of_thread(I heads, I rows) {
    const I blocks = (rows + 16 * BANDS * WARPS - 1) / (16 * BANDS * WARPS), matrix = blockIdx.x / blocks;
    return {matrix / heads, matrix % heads, I(blockIdx.x % blocks * WARPS + threadIdx.x / 32) * 16 * BANDS + I(threadIdx.x % 32 / 4 * 2)};
  }

  // With one band.
  INLINE I first_of_block() const { return row / (16 * WARPS) * (16 * WARPS); }

  template <class X> INLINE X* row_of(const Strided& array, I row) const {
    return (X*)array.address + (batch * I(array.batch) + head * I(array.head)) + row * I(array.row);
  }
};

// N adjacent elements of a row.
template <int N> INLINE Vector<E, N> load_run(const E* row, const Strided& array, int column) {
  Vector<E, N> run;
  if constexpr (IS_ALIGNED) run = *(const Vector<E, N>*)(row + column);
  else UNROLLED(i, N) run.lane[i] = row[(column + i) * I(array.column)];
  return run;
}

// The last row stands in for those past the end.
template <int WIDTH> INLINE Fragments<WIDTH> load_band(const Strided& array, Place place, int band, I rows) {
  Fragments<WIDTH> band_of = {};
  UNROLLED(step, padded(WIDTH) / PER_WORD / 8) UNROLLED(i, 4) {
    const int start = (8 * step + i / 2 * 4) * PER_WORD;
    if (start >= WIDTH) continue;
    const E* row = place.row_of<E>(array, min(place.row + 16 * band + i % 2, rows - 1));
    union { Vector<E, PER_WORD> run; unsigned word; float wide; } loaded = {load_run<PER_WORD>(row, array, start + threadIdx.x % 4 * PER_WORD)};
    band_of.words[step][i] = PER_WORD == 1 ? as_tf32(loaded.wide) : loaded.word;
  }
  return band_of;
}

template <int WIDTH> INLINE void store_band(const Strided& array, Place place, int band, I rows, const Sums<WIDTH>& sums) {
  UNROLLED(half, 2) UNROLLED(group, (WIDTH + 7) / 8) {
    const I row = place.row + 16 * band + half, column = 8 * group + threadIdx.x % 4 * 2;
    if (row >= rows || column >= WIDTH) continue;
    const Vector<E, 2> pair = {narrow<E>(sums.at[group][half][0]), narrow<E>(sums.at[group][half][1])};
    E* to = place.row_of<E>(array, row) + column;
    if constexpr (IS_ALIGNED) *(Vector<E, 2>*)to = pair;
    else to[0] = pair.lane[0], to[1] = pair.lane[1];
  }
}

// Compiles `work` twice, so that most tiles need no bounds.
template <class Work> INLINE void with_edge(bool is_near_edge, Work work) {
  if (is_near_edge) work(true);
  else work(false);
}

// A query and two adjacent keys, of which the first is even. Near the edge they may be past the end.
struct Cells {
  Place place;
  I query, key, queries, keys;
  bool is_near_edge;

  // How a mask or a bias runs along the keys.
  enum Along { CONSTANT, IN_PAIRS, ANYHOW };

  // Starts to bring these cells of a side into the cache, with the keys that follow them.
  template <class X> INLINE void prefetch(const Strided& side) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(place.row_of<X>(side, min(query, queries - 1)) + min(key, keys - 1)));
  }

  template <class X, bool VARIES_BY_QUERY, Along ALONG> INLINE Vector<X, 2> read(const Strided& side) const {
    const X* row = place.row_of<X>(side, !VARIES_BY_QUERY ? 0 : is_near_edge ? min(query, queries - 1) : query);
    if (ALONG == CONSTANT) return {row[0], row[0]};
    if (ALONG == IN_PAIRS) return *(const Vector<X, 2>*)(row + (is_near_edge ? min(key, keys - 2) : key));
    const auto at = [&](I key) { return row[(is_near_edge ? min(key, keys - 1) : key) * I(side.column)]; };
    return {at(key), at(key + 1)};
  }
};

// What becomes of a product of a query and a key: the input of the softmax, the factor on its output, and
// the derivative of that input.
struct Scored { float logit, factor, slope; };
struct ScoredPair { Scored lane[2]; };
