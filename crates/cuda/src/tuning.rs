//! Decides which products are worth timing NVIDIA's algorithms for.

use backend::{Operand, Task};
use base::cache::Cache;
use base::{DType, env};
use ir::Prim;

use super::is_deterministic;

/// Below this many multiply-adds, timing would cost more than it could ever save.
pub const LARGE_CONVOLUTION: usize = 1 << 24;
/// cuBLASLt guesses better, and its shapes change more often.
const LARGE_MATMUL: usize = 1 << 30;
/// How many matrix products of about one size are timed. Lengths that keep changing would
/// otherwise cost more in timing than in arithmetic.
const TIMED_ALIKE: usize = 3;

pub struct Tuning {
    /// By their dtype, and the magnitudes of their factors' sizes and strides.
    matmuls_seen: Cache<(DType, Vec<u32>), usize>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { matmuls_seen: Cache::new(1024) }
    }
}

impl Tuning {
    /// It is asked once for each new product.
    pub fn admits(&self, task: &Task) -> bool {
        env::get("MXNET_CUDNN_AUTOTUNE_DEFAULT").unwrap_or(1) != 0
            && !is_deterministic()
            && is_large(task)
            && (!matches!(task.prim, Prim::Matmul) || self.count_alike(task) <= TIMED_ALIKE)
    }

    /// With this one.
    fn count_alike(&self, matmul: &Task) -> usize {
        let numbers = matmul.inputs[..2].iter().flat_map(|Operand { ty, strides }| {
            ty.shape.iter().copied().chain(strides.iter().map(|stride| stride.unsigned_abs()))
        });
        let size = (matmul.output.dtype, numbers.map(usize::leading_zeros).collect());
        let count = self.matmuls_seen.get(&size).unwrap_or(0) + 1;
        self.matmuls_seen.insert(size, count);
        count
    }
}

pub fn is_large(task: &Task) -> bool {
    let least = if let Prim::Matmul = task.prim { LARGE_MATMUL } else { LARGE_CONVOLUTION };
    task.multiply_adds() >= least
}

#[cfg(test)]
mod tests {
    use base::Type;
    use base::shape::contiguous_strides;

    use super::*;

    fn dense_layer(rows: usize) -> Task {
        let operand = |shape: &[usize]| Operand {
            ty: Type::new(DType::F32, shape),
            strides: contiguous_strides(shape),
        };
        Task {
            prim: Prim::Matmul,
            epilogue: Default::default(),
            further_outputs: Vec::new(),
            inputs: vec![operand(&[1, rows, 1024]), operand(&[1, 1024, 1024])],
            output: Type::new(DType::F32, &[rows, 1024]),
        }
    }

    #[test]
    fn few_of_many_lengths_are_timed() {
        let tuning = Tuning::default();
        let timed: Vec<_> = (1..4096).filter(|&rows| tuning.admits(&dense_layer(rows))).collect();
        assert_eq!(timed, [1024, 1025, 1026, 2048, 2049, 2050]);
    }
}
