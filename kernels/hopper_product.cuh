// A convolution or a matrix product on Hopper's tensor cores, whose sums go straight into what follows it.
//
// The result is a matrix with a row for each pixel, in tiles of ROWS by COLUMNS. A block stays on its multiprocessor and takes
// many tiles. One thread has the factors copied into shared memory, SLAB bytes of each row at a time. Two warpgroups take the tiles
// in turn, so one finishes a tile while the other multiplies.
//
// The caller defines those sizes, STAGES, PARTS, IS_POINTWISE, the type Accumulator and `multiply_add`.

constexpr int WARPGROUP = 128, BANDS = ROWS / 64, DEPTH = SLAB / sizeof(E);
// In finishing, a warp's threads lie ACROSS a row, so it covers SPACING rows at once.
constexpr int ACROSS = COLUMNS / LANES, SPACING = 32 / ACROSS;

typedef Vector<Accumulator, LANES> Lanes;

struct alignas(1024) Stage { uint8 left[ROWS * SLAB], right[COLUMNS * SLAB]; };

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

struct Shared {
  Stage stages[STAGES];
  Rows rows[8];
  Barrier filled[STAGES], emptied[STAGES];
};

INLINE Shared& shared() {
  extern __shared__ __align__(1024) uint8 memory[];
  return *(Shared*)memory;
}

// The numbered barriers, at which the two warpgroups meet.
enum { FIRST_TURN = 1, BOTH = 3 };
INLINE void await_warpgroups(int barrier) { asm volatile("bar.sync %0, 256;" ::"r"(barrier) : "memory"); }
INLINE void signal_warpgroup(int barrier) { asm volatile("bar.arrive %0, 256;" ::"r"(barrier) : "memory"); }

// Combines the totals that the threads have for each column of the block, and stores the first `count`.
template <class R, class T, class X> INLINE void store_columns(const T (&totals)[LANES], X* to, int count) {
  const unsigned thread = threadIdx.x - WARPGROUP;
  X(*all)[COLUMNS] = (X(*)[COLUMNS])shared().rows;
  await_warpgroups(BOTH);
  UNROLLED(lane, LANES) all[thread / ACROSS][thread % ACROSS * LANES + lane] = totals[lane];
  await_warpgroups(BOTH);
  if (thread >= count) return;
  X total = all[0][thread];
  UNROLLED(row, 8 * SPACING - 1) total = R::combine(total, all[row + 1][thread]);
  to[thread] = total;
}

// The address, the bytes from each eight rows to the next, and the kind of shuffle.
INLINE uint64 descriptor(unsigned address) {
  constexpr uint64 LAYOUT = uint64(SLAB == 128 ? 1 : SLAB == 64 ? 2 : 3) << 62 | uint64(8 * SLAB / 16) << 32;
  return LAYOUT | (address / 16 + (1 << 16));
}

struct Product {
  TensorMap left, right;
  Geometry g;

  INLINE unsigned across() const { return (unsigned(g.output_channels) + COLUMNS - 1) / COLUMNS; }
  INLINE unsigned tiles() const { return (unsigned(g.pixels()) + ROWS - 1) / ROWS * across(); }
  INLINE unsigned slabs() const { return g.taps() * ((unsigned(g.input_channels) + DEPTH - 1) / DEPTH); }

  INLINE void copy_factors() const {
    unsigned slab = 0;
    for (unsigned tile = blockIdx.x; tile < tiles(); tile += gridDim.x) {
      const unsigned row = tile / across() * ROWS, column = tile % across() * COLUMNS, line = row / unsigned(g.output[2]);
      const int x = row % unsigned(g.output[2]) * g.stride[2] - g.pad[2], y = line % unsigned(g.output[1]) * g.stride[1] - g.pad[1];
      const int image = line / unsigned(g.output[1]);
      for (int down = 0, tap = 0; down < int(g.kernel[1]); ++down) {
        for (int along = 0; along < int(g.kernel[2]); ++along, ++tap) {
          for (int channel = 0; channel < int(g.input_channels); channel += DEPTH, ++slab) {
            Stage& stage = shared().stages[slab % STAGES];
            Barrier& filled = shared().filled[slab % STAGES];
            shared().emptied[slab % STAGES].await(slab / STAGES + 1);
            filled.arrive_before(sizeof(Stage));
            if (IS_POINTWISE) copy_box(stage.left, left, channel, 0, row, filled);
            else copy_tap(stage.left, left, channel, x, y, image, along * g.dilate[2], down * g.dilate[1], filled);
            copy_box(stage.right, right, channel, tap, column, filled);
          }
        }
      }
    }
  }

  // Starts the products of the block's `nth` tile. The last slab's are left under way.
  INLINE void multiply(Accumulator (&sums)[BANDS][COLUMNS / 2], unsigned nth) const {
    for (unsigned first = nth * slabs(), slab = first; slab != first + slabs(); ++slab) {
      const unsigned left = shared_address(shared().stages) + slab % STAGES * unsigned(sizeof(Stage)), right = left + ROWS * SLAB;
      shared().filled[slab % STAGES].await(slab / STAGES);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
      UNROLLED(step, SLAB / 32) UNROLLED(band, BANDS) {
        multiply_add(sums[band], descriptor(left + 64 * band * SLAB + 32 * step), descriptor(right + 32 * step));
      }
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (slab != first) release(slab - 1);
    }
  }

  INLINE void release(unsigned slab) const {
    if (threadIdx.x % 32 == 0) shared().emptied[slab % STAGES].arrive();
  }

  template <class F> INLINE void compute(F& finisher) const {
    // The shuffle tells the compiler that a warp agrees on it, so the descriptors stay in uniform registers.
    const unsigned turn = __shfl_sync(~0u, threadIdx.x / WARPGROUP - 1, 0), thread = threadIdx.x % WARPGROUP, lane = thread % 32;
    const I rows = g.pixels(), columns = g.output_channels;
    Rows& own = shared().rows[turn * 4 + thread / 32];
    for (unsigned nth = turn, tile; (tile = blockIdx.x + nth * gridDim.x) < tiles(); nth += 2) {
      const I top = tile / across() * ROWS, left = tile % across() * COLUMNS, column = left + lane % ACROSS * LANES;
      if (thread < ROWS && top + thread < rows) finisher.prefetch_row(top + thread, left, min(columns - left, I(COLUMNS)));
      Accumulator sums[BANDS][COLUMNS / 2] = {};
      if (nth > 0) await_warpgroups(FIRST_TURN + turn);
      multiply(sums, nth);
      if (tile + gridDim.x < tiles()) signal_warpgroup(FIRST_TURN + 1 - turn);
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
      UNROLLED(band, BANDS) pin(sums[band]);
      release((nth + 1) * slabs() - 1);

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
    const I left = blockIdx.x % across() * COLUMNS;
    finisher.store_totals(blockIdx.x / across() * columns + left, min(columns - left, I(COLUMNS)));
  }

  // A finisher does all that follows the sums, for one thread. It is given PARTS rows at a time, which lie SPACING apart.
  template <class F> INLINE void run(F finisher) const {
    if (threadIdx.x < STAGES) {
      shared().filled[threadIdx.x].expect_arrivals(1);
      shared().emptied[threadIdx.x].expect_arrivals(WARPGROUP / 32);
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
    await_earlier_kernels();
    if (__shfl_sync(~0u, threadIdx.x / WARPGROUP, 0) == 0) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
      if (threadIdx.x == 0) copy_factors();
    } else {
      asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
      compute(finisher);
    }
  }
};

// The caller's Finisher is made of its Words.
template <class W> struct Arguments {
  Product product;
  W words;
};

#define PRODUCT_KERNEL \
  KERNEL_OF(3 * WARPGROUP, 1) product(const __grid_constant__ Arguments<Words> all) { all.product.run(Finisher{all.words}); }
