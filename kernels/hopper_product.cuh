// A convolution or a matrix product on Hopper's tensor cores, whose sums go straight into what follows it.
//
// The result is a matrix with a row for each pixel, in tiles of ROWS by COLUMNS. A block stays on its multiprocessor and takes
// many tiles. Its first warpgroup has the factors copied into shared memory, SLAB bytes of each row at a time. TURNS more take the
// tiles in turn, so that one multiplies while the others finish theirs.
//
// The caller defines those numbers, STAGES, PARTS, IS_POINTWISE, the type Accumulator and `multiply_add`.

constexpr int WARPGROUP = 128, BANDS = ROWS / 64, DEPTH = SLAB / sizeof(E);
// In finishing, a warp's threads lie ACROSS a row, so it covers SPACING rows at once.
constexpr int ACROSS = COLUMNS / LANES, SPACING = 32 / ACROSS;

typedef Vector<Accumulator, LANES> Lanes;

// A warp's 16 rows of sums, on their way from the tensor cores' layout to runs of adjacent columns.
struct Rows {
  Accumulator runs[16][COLUMNS / 4][4];

  // The runs are shuffled, so that neither side meets itself in a bank.
  INLINE Accumulator* at(unsigned row, unsigned column) { return &runs[row][column / 4 ^ row % 4 * 2 ^ column / 32][column % 4]; }

  INLINE void write(const Accumulator (&sums)[COLUMNS / 2]) {
    const unsigned lane = threadIdx.x % 32;
    UNROLLED(i, COLUMNS / 4) {
      *(Vector<Accumulator, 2>*)at(i % 2 * 8 + lane / 4, i / 2 * 8 + lane % 4 * 2) = {{sums[2 * i], sums[2 * i + 1]}};
    }
  }

  INLINE Lanes read(unsigned row, unsigned column) {
    Lanes sums;
    UNROLLED(run, LANES / 4) ((Vector<Accumulator, 4>*)&sums)[run] = *(Vector<Accumulator, 4>*)at(row, column + 4 * run);
    return sums;
  }
};

// Shared memory holds a ring of stages for the factors, each warp's rows, and two barriers for each stage.
struct Shared {
  static constexpr unsigned STAGE = (ROWS + COLUMNS) * SLAB, BARRIERS = STAGES * STAGE + 4 * TURNS * sizeof(Rows);
  uint8* memory;
  unsigned address = shared_address(memory);

  INLINE unsigned left(unsigned stage) const { return address + stage * STAGE; }
  INLINE unsigned right(unsigned stage) const { return left(stage) + ROWS * SLAB; }
  INLINE Rows* rows() const { return (Rows*)(memory + STAGES * STAGE); }
  INLINE Barrier filled(unsigned stage) const { return {address + BARRIERS + 16 * stage}; }
  INLINE Barrier emptied(unsigned stage) const { return {filled(stage).address + 8}; }

  INLINE void release(unsigned stage) const {
    if (threadIdx.x % 32 == 0) emptied(stage).arrive();
  }
};

INLINE Shared shared() {
  extern __shared__ __align__(1024) uint8 memory[];
  return {memory};
}

// The warpgroups that multiply meet at numbered barriers: one for all, and one at which each is handed its turn.
INLINE void await_all_turns() { asm volatile("bar.sync 1, %0;" ::"n"(TURNS * WARPGROUP) : "memory"); }
INLINE void await_turn(int turn) { asm volatile("bar.sync %0, 256;" ::"r"(2 + turn) : "memory"); }
INLINE void hand_over(int turn) { asm volatile("bar.arrive %0, 256;" ::"r"(2 + turn) : "memory"); }

// Combines the totals that the threads have for each column of the block, and stores the first `count`.
template <class R, class T, class X> INLINE void store_columns(const T (&totals)[LANES], X* to, int count) {
  const unsigned thread = threadIdx.x - WARPGROUP;
  X(*all)[COLUMNS] = (X(*)[COLUMNS])shared().rows();
  await_all_turns();
  UNROLLED(lane, LANES) all[thread / ACROSS][thread % ACROSS * LANES + lane] = totals[lane];
  await_all_turns();
  if (thread >= count) return;
  X total = all[0][thread];
  UNROLLED(row, 4 * TURNS * SPACING - 1) total = R::combine(total, all[row + 1][thread]);
  to[thread] = total;
}

// It gives the address in units of 16 bytes, the bytes from each eight rows to the next, and the kind of shuffle.
INLINE uint64 descriptor(unsigned units) {
  return uint64(SLAB == 128 ? 1 : SLAB == 64 ? 2 : 3) << 62 | uint64(8 * SLAB / 16) << 32 | (units + (1 << 16));
}

// Starts the products of `count` slabs, and returns the stage of the last, whose products are still under way.
INLINE unsigned multiply(Accumulator (&sums)[BANDS][COLUMNS / 2], const Shared& ring, unsigned first, unsigned count) {
  unsigned stage = first % STAGES, phase = first / STAGES, previous = STAGES;
#pragma unroll 1
  for (; count > 0; --count) {
    const unsigned left = ring.left(stage) / 16, right = left + ROWS * SLAB / 16;
    ring.filled(stage).await(phase);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLLED(step, SLAB / 32) UNROLLED(band, BANDS) {
      multiply_add(sums[band], descriptor(left + 4 * SLAB * band + 2 * step), descriptor(right + 2 * step));
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
    if (previous != STAGES) ring.release(previous);
    previous = stage;
    if (++stage == STAGES) stage = 0, ++phase;
  }
  return previous;
}

struct Product {
  TensorMap left, right;
  Geometry g;

  INLINE unsigned tiles_across() const { return (unsigned(g.output_channels) + COLUMNS - 1) / COLUMNS; }
  INLINE unsigned all_tiles() const { return (unsigned(g.pixels()) + ROWS - 1) / ROWS * tiles_across(); }
  INLINE unsigned slabs_of_tap() const { return (unsigned(g.input_channels) + DEPTH - 1) / DEPTH; }

  // Working out a copy takes longer than a small slab's products, so four warps each see to every fourth slab.
  INLINE void copy_factors(const Shared& ring, unsigned slab) const {
    static_assert(STAGES >= 4);
    const unsigned across = tiles_across(), tiles = all_tiles(), of_tap = slabs_of_tap(), slabs = g.taps() * of_tap;
    for (unsigned tile = blockIdx.x, first = 0; tile < tiles; tile += gridDim.x, first += slabs) {
      const unsigned row = tile / across * ROWS, column = tile % across * COLUMNS, line = row / unsigned(g.output[2]);
      const int x = row % unsigned(g.output[2]) * int(g.stride[2]) - int(g.pad[2]), image = line / unsigned(g.output[1]);
      const int y = line % unsigned(g.output[1]) * int(g.stride[1]) - int(g.pad[1]);
#pragma unroll 1
      for (; slab < first + slabs; slab += 4) {
        const unsigned tap = IS_POINTWISE ? 0 : (slab - first) / of_tap, channel = (slab - first - tap * of_tap) * DEPTH;
        const unsigned along = tap % unsigned(g.kernel[2]) * int(g.dilate[2]), down = tap / unsigned(g.kernel[2]) * int(g.dilate[1]);
        const unsigned stage = slab % STAGES;
        ring.emptied(stage).await(slab / STAGES + 1);
        ring.filled(stage).arrive_before(Shared::STAGE);
        if (IS_POINTWISE) copy_box(ring.left(stage), left, channel, 0, row, ring.filled(stage));
        else copy_tap(ring.left(stage), left, channel, x, y, image, along, down, ring.filled(stage));
        copy_box(ring.right(stage), right, channel, tap, column, ring.filled(stage));
      }
    }
  }

  template <class F> INLINE void compute(const Shared& ring, unsigned turn, F& finisher) const {
    const unsigned across = tiles_across(), tiles = all_tiles(), slabs = g.taps() * slabs_of_tap();
    const unsigned thread = threadIdx.x % WARPGROUP, lane = thread % 32;
    const I rows = g.pixels(), columns = g.output_channels;
    Rows& own = ring.rows()[turn * 4 + thread / 32];
    for (unsigned nth = turn, tile; (tile = blockIdx.x + nth * gridDim.x) < tiles; nth += TURNS) {
      const I top = tile / across * ROWS, left = tile % across * COLUMNS, column = left + lane % ACROSS * LANES;
      Accumulator sums[BANDS][COLUMNS / 2] = {};
      UNROLLED(band, BANDS) pin(sums[band]);
      if (nth > 0) await_turn(turn);
      const unsigned last = multiply(sums, ring, nth * slabs, slabs);
      if (tile + gridDim.x < tiles) hand_over((turn + 1) % TURNS);
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
      UNROLLED(band, BANDS) pin(sums[band]);
      ring.release(last);

#pragma unroll 1
      for (int band = 0; band < BANDS; ++band) {
        __syncwarp();
        own.write(sums[0]);
        UNROLLED(i, COLUMNS / 2) sums[0][i] = sums[BANDS - 1][i];
        __syncwarp();
#pragma unroll 1
        for (unsigned row = lane / ACROSS; row < 16 && column < columns; row += PARTS * SPACING) {
          Lanes parts[PARTS];
          UNROLLED(part, PARTS) parts[part] = own.read(row + part * SPACING, lane % ACROSS * LANES);
          finisher.finish(parts, top + band * 64 + thread / 32 * 16 + row, rows, column);
        }
      }
    }
    // For totals, the blocks are a multiple of the tiles across, so that each keeps to the same columns.
    const I left = blockIdx.x % across * COLUMNS;
    finisher.store_totals(blockIdx.x / across * columns + left, min(columns - left, I(COLUMNS)));
  }

  // A finisher does all that follows the sums, for one thread. It is given PARTS rows at a time, which lie SPACING apart.
  template <class F> INLINE void run(F finisher) const {
    const Shared ring = shared();
    // The shuffle tells the compiler that a warp's threads agree on it, so what follows from it stays in uniform registers.
    const unsigned warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    if (threadIdx.x < STAGES) {
      ring.filled(threadIdx.x).expect_arrivals(1);
      ring.emptied(threadIdx.x).expect_arrivals(WARPGROUP / 32);
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    if (threadIdx.x == 32) prefetch(left), prefetch(right);
    __syncthreads();
    await_earlier_kernels();
    if (warp < 4) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(TURNS == 2 ? 40 : 32));
      if (threadIdx.x % 32 == 0) copy_factors(ring, warp);
    } else {
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(TURNS == 2 ? 232 : 112));
      compute(ring, warp / 4 - 1, finisher);
    }
  }
};

// The caller's Finisher is made of its Words.
template <class W> struct Arguments {
  Product product;
  W words;
};

#define PRODUCT_KERNEL \
  KERNEL_OF((1 + TURNS) * WARPGROUP, 1) product(const __grid_constant__ Arguments<Words> all) { all.product.run(Finisher{all.words}); }
