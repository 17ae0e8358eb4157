// Walks over two of attention's arrays, whose tiles the threads bring into shared memory.

struct Walked { Strided array, other; };

// Rows past the end are zeros.
template <int ROWS, int WIDTH> INLINE void start_loading(Tile<ROWS, WIDTH>& tile, const Strided& array, Place place, I first, I rows) {
  constexpr unsigned RUN = 4 * PER_WORD, RUNS = padded(WIDTH) / RUN, AT_ONCE = 32 * WARPS / RUNS;
  const unsigned top = threadIdx.x % (32 * WARPS) / RUNS, run = threadIdx.x % RUNS, column = min(run * RUN, WIDTH - RUN);
  const E* start = place.row_of<E>(array, 0);
  with_edge(first + ROWS > rows, [&](bool is_near_edge) {
    UNROLLED(round, (ROWS + AT_ONCE - 1) / AT_ONCE) {
      const int row = top + round * AT_ONCE;
      if (top >= AT_ONCE || row >= ROWS) continue;
      const bool is_inside = (!is_near_edge || first + row < rows) && run * RUN < WIDTH;
      const E* from = start + (is_near_edge ? min(first + row, rows - 1) : first + row) * I(array.row);
      if constexpr (IS_ALIGNED) start_copy(tile.run(row, run), from + column, is_inside);
      else *(Vector<E, RUN>*)tile.run(row, run) = is_inside ? load_run<RUN>(from, array, column) : Vector<E, RUN>{};
    }
  });
}

// Calls `step(tile, other_tile, first_row)` for each tile of the arrays, while the next ones are loaded.
template <int ROWS, int WIDTH, int OTHER_WIDTH, class Step>
INLINE void for_each_tile(const Walked& walked, Place place, I rows, Step step) {
  const auto& [array, other] = walked;
  __shared__ Tile<ROWS, WIDTH> tiles[2];
  __shared__ Tile<ROWS, OTHER_WIDTH> other_tiles[2];
  start_loading(tiles[0], array, place, 0, rows);
  start_loading(other_tiles[0], other, place, 0, rows);
#pragma unroll 1
  for (I first = 0, turn = 0; first < rows; first += ROWS, turn ^= 1) {
    close_copies();
    await_copies<0>();
    __syncthreads();
    if (first + ROWS < rows) {
      start_loading(tiles[turn ^ 1], array, place, first + ROWS, rows);
      start_loading(other_tiles[turn ^ 1], other, place, first + ROWS, rows);
    }
    step(tiles[turn], other_tiles[turn], first);
  }
}
