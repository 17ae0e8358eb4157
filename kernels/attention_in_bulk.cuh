// Walks over two of attention's arrays, whose tiles Hopper's copy engine brings into shared memory.

struct Walked { TensorMap array, other; };

// Calls `step(tile, other_tile, first_row)` for each tile of the arrays, while the next ones are loaded.
template <int ROWS, int WIDTH, int OTHER_WIDTH, class Step> INLINE void for_each_tile(const Walked& walked, Place place, I rows, Step step) {
  __shared__ Tile<ROWS, WIDTH> tiles[2];
  __shared__ Tile<ROWS, OTHER_WIDTH> other_tiles[2];
  __shared__ uint64 barriers[2];
  const auto filled = [&](unsigned nth) { return Barrier{shared_address(&barriers[nth % 2])}; };
  const auto start_loading = [&](unsigned nth) {
    filled(nth).arrive_before(sizeof(tiles[0]) + sizeof(other_tiles[0]));
    copy_box(shared_address(&tiles[nth % 2]), walked.array, 0, nth * ROWS, place.head, place.batch, filled(nth));
    copy_box(shared_address(&other_tiles[nth % 2]), walked.other, 0, nth * ROWS, place.head, place.batch, filled(nth));
  };
  if (threadIdx.x == 0) UNROLLED(nth, 2) filled(nth).expect_arrivals(1);
  publish_tiles();
  if (threadIdx.x == 0) start_loading(0);
#pragma unroll 1
  for (unsigned nth = 0; nth * ROWS < rows; ++nth) {
    if (threadIdx.x == 0 && (nth + 1) * ROWS < rows) start_loading(nth + 1);
    filled(nth).await(nth / 2);
    step(tiles[nth % 2], other_tiles[nth % 2], nth * ROWS);
    __syncthreads();
  }
}
