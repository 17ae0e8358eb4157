//! Decides which products are worth timing, and remembers what was chosen for them.

use backend::geometry::Geometry;
use backend::{Epilogue, Operand, Task};
use base::cache::Cache;
use base::{DType, env};
use ir::Prim;

use crate::algorithm::{Library, Problem, Switches};
use crate::{Cuda, disk, is_deterministic};

/// Below this many multiply-adds, a launch takes longer than the arithmetic, so TF32 would only lose digits.
pub const WORTH_TF32: usize = 1 << 22;
/// Below this many multiply-adds, timing would cost more than it could ever save.
pub const LARGE_CONVOLUTION: usize = 1 << 24;
/// cuBLASLt guesses better, and its shapes change more often.
const LARGE_MATMUL: usize = 1 << 30;
/// How many matrix products of about one size are timed. Lengths that keep changing would
/// otherwise cost more in timing than in arithmetic.
const TIMED_ALIKE: usize = 3;

/// A choice, in a form that outlasts its process.
#[derive(Clone)]
pub struct Record {
    pub fused: bool,
    pub recipe: Vec<u64>,
}

pub struct Tuning {
    /// By their dtype, and the magnitudes of their factors' sizes and strides.
    matmuls_seen: Cache<(DType, Vec<u32>), usize>,
    guesses: Cache<Family, Record>,
    /// Whether our own kernel has won a [contest](super::contest), by the digest of its family.
    pub verdicts: Cache<u64, bool>,
}

/// The problems of one convolutional layer whose numbers of pixels lie between the same powers of two.
#[derive(PartialEq, Eq, Hash)]
struct Family {
    prim: Prim,
    dtype: DType,
    epilogue: Epilogue,
    channels: [usize; 2],
    magnitude: u32,
    alignment: usize,
    switches: Switches,
}

impl Family {
    /// A product that is not tuned has none, so that its bits never depend on what ran before it.
    fn of(&Problem { ref task, alignment, switches, .. }: &Problem) -> Option<Self> {
        if task.prim == Prim::Matmul || !switches.is_tunable {
            return None;
        }
        let (g, _) = Geometry::of_convolution(task);
        let (prim, dtype, epilogue) = (task.prim.clone(), task.output.dtype, task.epilogue);
        let (channels, magnitude) =
            ([g.input_channels, g.output_channels], g.pixels().leading_zeros());
        Some(Self { prim, dtype, epilogue, channels, magnitude, alignment, switches })
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            matmuls_seen: Cache::new(1024),
            guesses: Cache::new(4096),
            verdicts: Cache::new(4096),
        }
    }
}

impl Tuning {
    pub fn guess_for(&self, problem: &Problem) -> Option<Record> {
        self.guesses.get(&Family::of(problem)?)
    }

    pub fn note_guess(&self, problem: &Problem, record: Record) {
        if let Some(family) = Family::of(problem) {
            self.guesses.insert(family, record);
        }
    }

    /// It is asked once for each tunable product that recurs.
    pub fn admits(&self, task: &Task) -> bool {
        !matches!(task.prim, Prim::Matmul) || self.count_alike(task) <= TIMED_ALIKE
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

pub fn switches(task: &Task) -> Switches {
    let (tf32, is_deterministic) = (allows_tf32(task.multiply_adds()), is_deterministic());
    Switches { tf32, is_deterministic, is_tunable: is_large(task) && is_allowed() }
}

pub fn is_allowed() -> bool {
    !is_deterministic() && env::flag("MXNET_CUDNN_AUTOTUNE_DEFAULT", true)
}

/// As in MXNet, a large float32 product may round its factors to TF32.
pub fn allows_tf32(multiply_adds: usize) -> bool {
    multiply_adds >= WORTH_TF32
        && env::flag("NVIDIA_TF32_OVERRIDE", true)
        && env::flag("MXNET_CUDA_ALLOW_TENSOR_CORE", true)
}

fn key<'a>(
    cuda: &'a Cuda, library: &dyn Library, problem: &'a Problem,
) -> Option<impl std::hash::Hash + use<'a>> {
    // Unlike the primitive's hash, its name stays the same when others are added.
    Some((problem.task.prim.to_string(), problem, library.version(), cuda.platform().ok()?))
}

/// What a timing of this problem has chosen.
pub fn load(cuda: &Cuda, library: &dyn Library, problem: &Problem) -> Option<Record> {
    let bytes = disk::load(&key(cuda, library, problem)?)?;
    let (&fused, recipe) = bytes.split_first()?;
    Some(Record { fused: fused != 0, recipe: bytemuck::pod_collect_to_vec(recipe) })
}

pub fn store(cuda: &Cuda, library: &dyn Library, problem: &Problem, record: &Record) {
    if let Some(key) = key(cuda, library, problem) {
        disk::store(&key, &[&[record.fused.into()], bytemuck::cast_slice(&record.recipe)].concat());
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
        let is_timed = |task: Task| switches(&task).is_tunable && tuning.admits(&task);
        let timed: Vec<_> = (1..4096).filter(|&rows| is_timed(dense_layer(rows))).collect();
        assert_eq!(timed, [1024, 1025, 1026, 2048, 2049, 2050]);
    }
}
