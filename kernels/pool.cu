// Pooling of channels-last data. Each thread takes LANES adjacent channels.

typedef Vector<E, LANES> Channels;
template <class P> using Positions = Vector<P, LANES>;

// With `maxima`, a window's value counts only at the position that they give.
template <class R, bool BACKWARD, class P = int32>
INLINE void fold(const Channels* in, Channels* out, const Geometry& g, const Positions<P>* maxima = nullptr) {
  const I width = I(g.input_channels) / LANES;
  FOR_EACH(I, i, (BACKWARD ? I(g.batch) * g.input_area() : g.pixels()) * width) {
    const I pixel = i / width, channels = i % width, here = pixel % g.input_area();
    T totals[LANES];
    for (int lane = 0; lane < LANES; ++lane) totals[lane] = R::identity();
    const auto add = [&](I, I other) {
      const Channels x = in[other * width + channels];
      const Positions<P> places = maxima ? maxima[other * width + channels] : Positions<P>{};
      for (int lane = 0; lane < LANES; ++lane) {
        if (!maxima || I(places.lane[lane]) == here) totals[lane] = R::combine(totals[lane], widen(x.lane[lane]));
      }
    };
    BACKWARD ? g.for_each_reader(pixel, add) : g.for_each_tap(pixel, add);
    Channels result;
    for (int lane = 0; lane < LANES; ++lane) result.lane[lane] = narrow<E>(totals[lane]);
    out[i] = result;
  }
}

template <class P> INLINE void arg_max(const Channels* in, Positions<P>* out, const Geometry& g) {
  const I width = I(g.input_channels) / LANES, windows = g.output[0] * g.output[1] * g.output[2];
  FOR_EACH(I, i, g.pixels() * width) {
    const I pixel = i / width, channels = i % width, start = pixel / windows * g.input_area();
    T best[LANES];
    I places[LANES];
    for (int lane = 0; lane < LANES; ++lane) best[lane] = 0, places[lane] = -1;
    g.for_each_tap(pixel, [&](I, I position) {
      const Channels values = in[position * width + channels];
      const bool is_first = places[0] < 0;
      for (int lane = 0; lane < LANES; ++lane) {
        // The first NaN wins.
        const T x = widen(values.lane[lane]);
        const bool wins = is_first | (!(x <= best[lane]) & (best[lane] == best[lane]));
        best[lane] = wins ? x : best[lane];
        places[lane] = wins ? position - start : places[lane];
      }
    });
    Positions<P> result;
    for (int lane = 0; lane < LANES; ++lane) result.lane[lane] = places[lane];
    out[i] = result;
  }
}

KERNEL pool_max(const Channels* in, Channels* out, Geometry g) { fold<Max<T>, false>(in, out, g); }
KERNEL pool_sum(const Channels* in, Channels* out, Geometry g) { fold<Sum<T>, false>(in, out, g); }
KERNEL pool_spread(const Channels* in, Channels* out, Geometry g) { fold<Sum<T>, true>(in, out, g); }

#define WITH_POSITIONS(P)                                                                              \
  KERNEL pool_arg_max_##P(const Channels* in, Positions<P>* out, Geometry g) { arg_max(in, out, g); }  \
  KERNEL pool_route_##P(const Channels* in, const Positions<P>* maxima, Channels* out, Geometry g) {   \
    fold<Sum<T>, true>(in, out, g, maxima);                                                            \
  }
WITH_POSITIONS(int32)
WITH_POSITIONS(int64)
