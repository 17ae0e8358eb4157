// Pooling of channels-last data. Each thread takes LANES adjacent channels.

typedef Vector<E, LANES> Channels;

template <class R, bool BACKWARD> INLINE void fold(const Channels* in, Channels* out, const Geometry& g) {
  const I width = I(g.input_channels) / LANES;
  FOR_EACH(I, i, (BACKWARD ? I(g.batch) * g.input_area() : g.pixels()) * width) {
    T totals[LANES];
    for (int lane = 0; lane < LANES; ++lane) totals[lane] = R::identity();
    g.for_each_tap<BACKWARD>(i / width, [&](I, I position) {
      const Channels x = in[position * width + i % width];
      for (int lane = 0; lane < LANES; ++lane) totals[lane] = R::combine(totals[lane], widen(x.lane[lane]));
    });
    Channels result;
    for (int lane = 0; lane < LANES; ++lane) result.lane[lane] = narrow<E>(totals[lane]);
    out[i] = result;
  }
}

KERNEL pool_max(const Channels* in, Channels* out, Geometry g) { fold<Max<T>, false>(in, out, g); }
KERNEL pool_sum(const Channels* in, Channels* out, Geometry g) { fold<Sum<T>, false>(in, out, g); }
KERNEL pool_spread(const Channels* in, Channels* out, Geometry g) { fold<Sum<T>, true>(in, out, g); }

KERNEL pool_arg_max(const Channels* in, Vector<int64, LANES>* out, Geometry g) {
  const I width = I(g.input_channels) / LANES;
  FOR_EACH(I, i, g.pixels() * width) {
    T best[LANES];
    Vector<int64, LANES> result;
    for (int lane = 0; lane < LANES; ++lane) best[lane] = 0, result.lane[lane] = -1;
    g.for_each_tap<false>(i / width, [&](I, I position) {
      const Channels values = in[position * width + i % width];
      for (int lane = 0; lane < LANES; ++lane) {
        const T x = widen(values.lane[lane]);
        if (result.lane[lane] < 0 || x > best[lane] || (x != x && best[lane] == best[lane])) {
          best[lane] = x, result.lane[lane] = position % g.input_area();
        }
      }
    });
    out[i] = result;
  }
}
