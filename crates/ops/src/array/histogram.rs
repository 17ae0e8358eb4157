//! Counting the elements that fall into each of several intervals.

use crate::prelude::*;

params! {
    struct Histogram {
        /// The number of equal bins, which then take the place of the input `bins`.
        bin_cnt: Option<i32> = None,
        /// The outer edges of the equal bins.
        range: Option<List<f64>> = None,
    }
}

struct EqualBins {
    count: usize,
    low: f64,
    high: f64,
}

impl Histogram {
    fn equal_bins(&self) -> Result<Option<EqualBins>> {
        let (count, low, high) = match (self.bin_cnt, self.range.as_deref()) {
            (None, None) => return Ok(None),
            (Some(count), Some(&[low, high])) => (positive("bin_cnt", count)?, low, high),
            _ => bail!("bin_cnt and a range of two numbers must be given together"),
        };
        ensure!(low <= high && (high - low).is_finite(), "range must be finite and ascending");
        let margin = if low == high { 0.5 } else { 0.0 };
        Ok(Some(EqualBins { count, low: low - margin, high: high + margin }))
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Histogram>::new(
            "_histogram _npi_histogram",
            "The count in each bin, and the edges. Only the last bin includes its upper edge.",
        )
        .inputs(&["data", "bins"])
        .input_count(|p| if p.bin_cnt.is_some() { 1 } else { 2 })
        .output_count(|_| 2)
        .listed_as(|arguments| arguments[3].type_info = ", optional, default=None".into())
        .shapes(shapes)
        .dtypes(|_, t| {
            t.unify([0, 1], [1])?;
            t.set_output(0, DType::I64)
        })
        .body(|p, x| {
            let data = x[0].reshape(&[1, x[0].count()]);
            let (slots, edges) = match p.equal_bins()? {
                Some(bins) => bins.slots_and_edges(data),
                None => (searched_slots(data, x[1].expand(0)), x[1]),
            };
            let bins = x.shape()[0];
            let one = Val::constant(1, DType::I64);
            let counts =
                Val::zeros(DType::I64, &[1, bins + 2, 1]).scatter(slots.expand(2), one, true);
            let counts = counts.flatten().narrow(0, 1, bins);
            Ok(vec![counts, edges.flatten().cast(data.dtype())])
        })
        .zero_gradient(),
    );
}

fn shapes(p: &Histogram, s: &mut Shapes) -> Result<()> {
    if let Some(bins) = p.equal_bins()? {
        s.set_output(1, [Some(bins.count + 1)])?;
    }
    s.set_output(1, PartialShape::of_rank(1))?;
    let edges = s.unify([1], [1])?.dim(0);
    ensure!(edges.is_none_or(|edges| edges >= 2), "bins must have at least two edges");
    s.set_output(0, [edges.map(|edges| edges - 1)])
}

/// Finds each element's slot by binary search. A slot is a bin's number, counting from 1. Elements
/// below or above all bins get the slots just before and after those.
fn searched_slots(data: Val, edges: Val) -> Val {
    let bins = edges.dim(1) - 1;
    let on_last_edge = data.equal(edges.narrow(1, bins, 1));
    let ascending = edges.narrow(1, 0, bins).less_equal(edges.narrow(1, 1, bins));
    let slots = on_last_edge.select(Val::constant(bins, DType::I64), edges.count_up_to(data));
    slots.checked(ascending, err!("bins must be in ascending order"))
}

impl EqualBins {
    /// The bins' edges, and each element's slot as in [`searched_slots`].
    fn slots_and_edges(&self, data: Val) -> (Val, Val) {
        let &Self { count, low, high } = self;
        let steps = Val::iota(count + 1).cast(DType::F64).expand(0);
        let edges = (steps * high + (count as f64 - steps) * low) / count;
        // The last edge may lie beyond a narrow integer type, as 256 does for uint8.
        let dtype = if data.dtype().is_float() { data.dtype() } else { DType::I64 };
        let (edges, exact, data) = (edges.cast(dtype), data.cast(DType::F64), data.cast(dtype));
        let guess = ((exact - low) * count / (high - low)).cast(DType::I64).clip(0, count - 1);
        // The edges are rounded, so the guess may be one bin off.
        let reaches = |edge: Val| data.greater_equal(edges.take_from_rows(edge)).cast(DType::I64);
        let slots = (guess + reaches(guess) + reaches(guess + 1)).clip(1, count);
        ((exact.greater_equal(low) * exact.less_equal(high)).select(slots, 0), edges)
    }
}
