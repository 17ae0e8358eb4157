//! Chooses the range that loses least information, from a histogram that is centred on zero.

use base::Type;
use engine::parallel;
use tensor::Tensor;

use crate::prelude::*;

params! {
    struct Calibrate {
        /// The number of values that quantised data can take.
        num_quantized_bins: i32 = 255,
    }
}

/// The count that an empty bin is given, so that every logarithm is finite.
const FLOOR: f64 = 1e-4;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Calibrate>::new(
            "_contrib_calibrate_entropy",
            "The threshold whose quantised histogram diverges least, and that divergence.",
        )
        .inputs(&["hist", "hist_edges"])
        .outputs(&["threshold", "divergence"])
        .check(|p| positive("num_quantized_bins", p.num_quantized_bins).map(drop))
        .shapes(|_, s| s.set_outputs([Some(1)]))
        .dtypes(|p, t| {
            t.set_output(0, DType::F32)?;
            rules::same(p, t)
        })
        .opaque(calibrate),
    );
}

fn calibrate(p: &Calibrate, &Arguments { context, inputs, .. }: &Arguments) -> Result<Forwarded> {
    let (counts, edges) = (inputs[0].to_vec::<f32>()?, inputs[1].to_vec::<f32>()?);
    let (bins, levels) = (counts.len(), p.num_quantized_bins as usize);
    ensure!(
        bins % 2 == 1 && bins >= levels,
        "hist must have an odd number of bins, and at least {levels}, but it has {bins}"
    );
    ensure!(
        edges.len() == bins + 1,
        "{bins} bins need {} hist_edges, not {}",
        bins + 1,
        edges.len()
    );
    ensure!(counts.iter().all(|n| (0.0..f32::INFINITY).contains(n)), "hist must hold counts");

    // The candidates run from the narrowest window that has a bin for each level to the whole
    // histogram.
    let most_cut = bins / 2 - levels / 2;
    let mut divergences = vec![0.0; most_cut + 1];
    parallel::for_rows(&mut divergences, 1, 16 * bins, |first, out| {
        (first..).zip(out).for_each(|(i, out)| *out = divergence(&counts, most_cut - i, levels));
    });
    let least = divergences.iter().fold(f32::MAX, |least, &other| least.min(other));
    let best = divergences.iter().position(|&divergence| divergence == least).unwrap_or(0);
    let tensor =
        |value: f32| Tensor::from_bytes(context, Type::new(DType::F32, &[1]), &value.to_ne_bytes());
    Ok(Forwarded::constant([tensor(edges[bins - (most_cut - best)])?, tensor(least)?]))
}

/// The Kullback-Leibler divergence between the histogram, clipped by `cut` bins at each end, and
/// its quantisation to `levels` equal steps.
fn divergence(counts: &[f32], cut: usize, levels: usize) -> f32 {
    let total = |counts: &[f32]| counts.iter().copied().map(f64::from).sum::<f64>();
    let end = counts.len() - cut;
    let mut inside: Vec<f64> = counts[cut..end].iter().copied().map(f64::from).collect();
    let mut clipped = inside.clone();
    clipped[0] += total(&counts[..cut]);
    clipped[inside.len() - 1] += total(&counts[end..]);
    // MXNet counts the first bin as outside, and saved thresholds follow from that.
    inside[0] = 0.0;

    let (mut kept, width) = (vec![0.0; inside.len()], inside.len() / levels);
    for level in 0..levels {
        let bins =
            level * width..if level + 1 == levels { inside.len() } else { (level + 1) * width };
        let occupied = inside[bins.clone()].iter().filter(|&&count| count > 0.0).count();
        let share = inside[bins.clone()].iter().sum::<f64>() / occupied.max(1) as f64;
        bins.filter(|&bin| clipped[bin] > 0.0).for_each(|bin| kept[bin] = share);
    }
    let Some((p, q)) = smoothed(clipped).zip(smoothed(kept)) else { return f32::INFINITY };
    p.iter().zip(q).map(|(p, q)| p * (p / q).ln()).sum::<f64>() as f32
}

/// Turns counts into probabilities without zeros. Each empty bin gets the count `FLOOR`, which is
/// taken evenly from the other bins.
fn smoothed(mut counts: Vec<f64>) -> Option<Vec<f64>> {
    let empty = counts.iter().filter(|&&count| count == 0.0).count();
    let levy = FLOOR * empty as f64 / (counts.len() - empty) as f64;
    let total: f64 = counts.iter().sum();
    counts.iter_mut().for_each(|n| *n = if *n == 0.0 { FLOOR } else { *n - levy } / total);
    (levy < 1.0).then_some(counts)
}
