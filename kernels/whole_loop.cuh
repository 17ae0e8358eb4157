// All the steps of a small recurrent layer in one kernel. Each block takes one row of the batch, and keeps the
// weights and all that it computes on the chip. crates/cuda/src/whole_loop.rs prints the steps.
//
// The product has COLUMNS sums of DEPTH terms. A sum is divided among PARTS threads, which each take SHARE terms,
// and hold the weights of the first HELD in registers.

constexpr int THREADS = (PARTS * COLUMNS + 31) / 32 * 32;

// Where an array lies in each step. Only that of a state is elsewhere at first.
struct Track {
  int64 first, base, step, odd;

  template <class X> INLINE X* at(I nth) const { return (X*)(base + nth * step + (nth & 1) * odd); }
};

struct Arguments {
  Track tracks[TRACKS];
  int64 steps;

  // Waiting for memory would take longer than a step, so this also asks for the next step's element.
  template <class X> INLINE X read(int track, I step, I offset) const {
    const X* next = tracks[track].at<X>(min(step + 1, I(steps) - 1)) + offset;
    asm volatile("prefetch.global.L1 [%0];" ::"l"((int64)next));
    return tracks[track].at<X>(step)[offset];
  }
};

#define EACH(column, count) \
  UNROLLED(round, ((count) + THREADS - 1) / THREADS) if (const int column = round * THREADS + threadIdx.x; column < (count))

struct Weights {
  typedef Vector<float, 4> Run;
  Run held[HELD / 4];

  // The thread's other weights, whose runs lie THREADS apart.
  static INLINE Run* others() {
    extern __shared__ __align__(16) uint8 memory[];
    return (Run*)memory + threadIdx.x;
  }

  static INLINE int first() { return PARTS == 1 ? 0 : min(int(threadIdx.x / COLUMNS), PARTS - 1) * SHARE; }

  // `weight(term, column)` reads one.
  template <class F> INLINE Weights(F weight) {
    const auto own = [&](int at) { return first() + at < DEPTH ? weight(first() + at, threadIdx.x % COLUMNS) : 0; };
    UNROLLED(at, HELD) held[at / 4].lane[at % 4] = own(at);
    for (int at = HELD; at < SHARE; ++at) others()[(at - HELD) / 4 * THREADS].lane[at % 4] = own(at);
  }

  // Calls `store(column, sum + addend(column))` for each sum. All threads must call it.
  template <class F, class G, class H> INLINE void multiply(F factor, G addend, H store) const {
    __shared__ Run factors[PARTS * SHARE / 4];
    __shared__ float partial[THREADS];
    const float added = threadIdx.x < COLUMNS ? addend(threadIdx.x) : 0;
    EACH(term, PARTS * SHARE) factors[term / 4].lane[term % 4] = term < DEPTH ? factor(term) : 0;
    __syncthreads();
    const Run* own = factors + first() / 4;
    float sums[4] = {};
    const auto add = [&](Run x, Run weights) { UNROLLED(i, 4) sums[i] = fma(x.lane[i], weights.lane[i], sums[i]); };
    UNROLLED(run, HELD / 4) add(own[run], held[run]);
    // Unrolled further, its loads would all come first and push the weights out of the registers.
#pragma unroll 2
    for (int run = HELD / 4; run < SHARE / 4; ++run) add(own[run], others()[(run - HELD / 4) * THREADS]);
    float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    if constexpr (PARTS > 1) {
      partial[threadIdx.x] = sum;
      __syncthreads();
    }
    if (threadIdx.x >= COLUMNS) return;
    UNROLLED(part, PARTS - 1) sum += partial[(part + 1) * COLUMNS + threadIdx.x];
    store(threadIdx.x, sum + added);
  }
};
