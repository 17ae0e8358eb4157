// Attention and its gradients, a tile of scores at a time. crates/cuda/src/attention/layout.rs defines
// the sizes, and `score(sides, cells, products)`, which gives a `ScoredPair`.

#define ATTENTION_KERNEL KERNEL_OF(32 * WARPS, RESIDENT_BLOCKS)

struct Attention {
  int64 heads, queries, keys;
  Strided query, key, value, sides[SIDES];

  INLINE ScoredPair score(Place place, I query, I key, bool is_near_edge, float first, float second) const {
    auto scored = ::score(sides, Cells{place, query, key, I(queries), I(keys), is_near_edge}, {first, second});
    UNROLLED(i, 2) {
      if (is_near_edge && (key + i >= I(keys) || query >= I(queries))) scored.lane[i] = {lowest<float>(), 0, 0};
    }
    return scored;
  }

  // A side with a value for each score comes from memory, which takes longer than a tile's products.
  INLINE void prefetch(Place place, I first_query, I first_key) const {
    prefetch_sides(sides, Cells{place, first_query + I(threadIdx.x / 2), first_key + I(threadIdx.x % 2 * 32), I(queries), I(keys)});
  }
};

// For each query, the shift of its logits, and the inverse of the sum of their exponentials. The gradients
// also take the sum of its result times its head.
struct Statistics { Strided shift, inverse_sum, overlap; };

constexpr float LOG2_E = 1.44269504f;

INLINE float power_of_two(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

INLINE float exponential(float x) { return power_of_two(x * LOG2_E); }

#if !IS_GRADIENT

// The shift is set this far above the greatest logit so far, so that it seldom has to grow. When it does, what
// has been summed is scaled down.
constexpr float SLACK = 3;
// One instruction shifts a logit and scales it for the power of two. A larger shift would lose digits that way.
constexpr float MODERATE = 128;

ATTENTION_KERNEL attention(const __grid_constant__ Walked keys_and_values, const Attention a,
                           const Strided result, const Strided shifts, const Strided inverse_sums) {
  const Place place = Place::of_thread<BANDS>(a.heads, a.queries);
  LASTING(queries, DEPTH, BANDS, 0);
  Sums<VALUE_DEPTH> mixed[BANDS];
  float shift_of[BANDS][2], sum[BANDS][2] = {};
  UNROLLED(band, BANDS) {
    queries[band] = load_band<DEPTH>(a.query, place, band, a.queries);
    shift_of[band][0] = shift_of[band][1] = lowest<float>();
  }
  for_each_tile<STEP, DEPTH, VALUE_DEPTH>(keys_and_values, place, a.keys, [&](auto& keys, auto& values, I first) {
    a.prefetch(place, place.first_of_block(), first + STEP);
    Sums<STEP> scores[BANDS];
    multiply_by_transpose(scores, queries, keys);
    with_edge(first + STEP > I(a.keys), [&](bool is_near_edge) {
      UNROLLED(band, BANDS) UNROLLED(half, 2) {
        const I query = min(place.row + 16 * band + half, I(a.queries) - 1), key = first + threadIdx.x % 4 * 2;
        ScoredPair scored[STEP / 8];
        float top = lowest<float>();
        UNROLLED(group, STEP / 8) {
          const float* pair = scores[band].at[group][half];
          scored[group] = a.score(place, query, key + 8 * group, is_near_edge, pair[0], pair[1]);
          top = fmax(top, fmax(scored[group].lane[0].logit, scored[group].lane[1].logit));
        }
        float shift = shift_of[band][half];
        if (__any_sync(~0u, top > shift || fabs(shift) > MODERATE)) {
          UNROLLED(round, 2) top = fmax(top, __shfl_xor_sync(~0u, top, 1 << round));
          top = top > shift ? top + SLACK : shift;
          const float fading = top == lowest<float>() ? 0 : exponential(shift - top);
          shift_of[band][half] = top;
          sum[band][half] *= fading;
          UNROLLED(group, padded(VALUE_DEPTH) / 8) UNROLLED(i, 2) mixed[band].at[group][half][i] *= fading;
          shift = fabs(top) > MODERATE ? 0 : top;
          if (fabs(top) > MODERATE && top != lowest<float>()) UNROLLED(group, STEP / 8) UNROLLED(i, 2) scored[group].lane[i].logit -= top;
        }
        UNROLLED(group, STEP / 8) UNROLLED(i, 2) {
          const float weight = power_of_two(fma(scored[group].lane[i].logit, LOG2_E, -shift * LOG2_E));
          sum[band][half] += weight;
          scores[band].at[group][half][i] = weight * scored[group].lane[i].factor;
        }
      }
    });
    multiply(mixed, scores, values);
  });
  UNROLLED(band, BANDS) {
    UNROLLED(half, 2) {
      UNROLLED(round, 2) sum[band][half] += __shfl_xor_sync(~0u, sum[band][half], 1 << round);
      const float inverse_sum = 1 / sum[band][half];
      UNROLLED(group, padded(VALUE_DEPTH) / 8) UNROLLED(i, 2) mixed[band].at[group][half][i] *= inverse_sum;
      const I query = place.row + 16 * band + half;
      if (query >= I(a.queries) || threadIdx.x % 4 > 0) continue;
      *place.row_of<float>(shifts, query) = shift_of[band][half];
      *place.row_of<float>(inverse_sums, query) = inverse_sum;
    }
    store_band(result, place, band, a.queries, mixed[band]);
  }
}

#else

struct alignas(16) Row {
  float shift, inverse_sum, overlap;

  // A query past the end gives weights of zero.
  static INLINE Row of(const Statistics& all, Place place, I query, bool is_inside) {
    if (!is_inside) return {highest<float>(), 0, 0};
    const auto read = [&](const Strided& statistic) { return *place.row_of<float>(statistic, query); };
    return {read(all.shift), read(all.inverse_sum), read(all.overlap)};
  }

  // Turns a product into its weight, and the gradient of that weight into the gradient of the product.
  INLINE void pull_back(Scored scored, float& product, float& gradient) const {
    const float share = exponential(scored.logit - shift) * inverse_sum;
    gradient = share * fma(gradient, scored.factor, -overlap) * scored.slope;
    product = share * scored.factor;
  }
};

// Each of these two kernels computes the scores again, so that no two blocks add to the same gradient.
ATTENTION_KERNEL query_grad(const __grid_constant__ Walked keys_and_values, const Attention a,
                            const Strided head, const Statistics statistics, const Strided out) {
  const Place place = Place::of_thread<1>(a.heads, a.queries);
  LASTING(queries, DEPTH, 1, 0);
  LASTING(heads, VALUE_DEPTH, 1, 1);
  queries[0] = load_band<DEPTH>(a.query, place, 0, a.queries);
  heads[0] = load_band<VALUE_DEPTH>(head, place, 0, a.queries);
  Row rows[2];
  UNROLLED(half, 2) rows[half] = Row::of(statistics, place, place.row + half, place.row + half < I(a.queries));
  Sums<DEPTH> total[1];
  for_each_tile<STEP, DEPTH, VALUE_DEPTH>(keys_and_values, place, a.keys, [&](auto& keys, auto& values, I first) {
    a.prefetch(place, place.first_of_block(), first + STEP);
    Sums<STEP> scores[1], gradients[1];
    multiply_by_transpose(scores, queries, keys);
    multiply_by_transpose(gradients, heads, values);
    with_edge(first + STEP > I(a.keys), [&](bool is_near_edge) {
      UNROLLED(half, 2) UNROLLED(group, STEP / 8) {
        const I query = min(place.row + half, I(a.queries) - 1), key = first + 8 * group + threadIdx.x % 4 * 2;
        float* pair = scores[0].at[group][half];
        const auto scored = a.score(place, query, key, is_near_edge, pair[0], pair[1]);
        UNROLLED(i, 2) rows[half].pull_back(scored.lane[i], pair[i], gradients[0].at[group][half][i]);
      }
    });
    multiply(total, gradients, keys);
  });
  store_band(out, place, 0, a.queries, total[0]);
}

// Here the scores are transposed: a thread's rows are keys.
ATTENTION_KERNEL key_and_value_grads(const __grid_constant__ Walked queries_and_heads, const Attention a,
                                     const Statistics statistics, const Strided of_keys, const Strided of_values) {
  const Place place = Place::of_thread<1>(a.heads, a.keys);
  LASTING(keys, DEPTH, 1, 0);
  LASTING(values, VALUE_DEPTH, 1, 1);
  keys[0] = load_band<DEPTH>(a.key, place, 0, a.keys);
  values[0] = load_band<VALUE_DEPTH>(a.value, place, 0, a.keys);
  const bool has_last_keys = __any_sync(~0u, place.row + 1 >= I(a.keys));
  // Every warp needs all of a tile's rows, so the first threads read them a tile ahead.
  __shared__ Row rows[2][STEP];
  const auto row_of = [&](I first) { return Row::of(statistics, place, first + threadIdx.x, threadIdx.x < STEP && first + threadIdx.x < I(a.queries)); };
  if (threadIdx.x < STEP) rows[0][threadIdx.x] = row_of(0);
  Sums<DEPTH> key_total[1];
  Sums<VALUE_DEPTH> value_total[1];
  for_each_tile<STEP, DEPTH, VALUE_DEPTH>(queries_and_heads, place, a.queries, [&](auto& queries, auto& heads, I first) {
    a.prefetch(place, first + STEP, place.first_of_block());
    Row(&own)[STEP] = rows[first / STEP % 2];
    const Row next = row_of(first + STEP);
    Sums<STEP> scores[1], gradients[1];
    multiply_by_transpose(scores, keys, queries);
    multiply_by_transpose(gradients, values, heads);
    with_edge(has_last_keys || first + STEP > I(a.queries), [&](bool is_near_edge) {
      UNROLLED(group, STEP / 8) UNROLLED(i, 2) {
        const I query = first + 8 * group + threadIdx.x % 4 * 2 + i;
        const Row row = own[query - first];
        auto& cells = scores[0].at[group];
        const auto scored = a.score(place, query, place.row, is_near_edge, cells[0][i], cells[1][i]);
        UNROLLED(half, 2) row.pull_back(scored.lane[half], cells[half][i], gradients[0].at[group][half][i]);
      }
    });
    if (threadIdx.x < STEP) rows[1 - first / STEP % 2][threadIdx.x] = next;
    multiply(value_total, scores, heads);
    multiply(key_total, gradients, queries);
  });
  store_band(of_keys, place, 0, a.keys, key_total[0]);
  store_band(of_values, place, 0, a.keys, value_total[0]);
}

#endif
