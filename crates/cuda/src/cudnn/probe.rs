//! Tries one of cuDNN's engines on infinities and NaN, since its numerical notes do not tell all.
//!
//! Some engines turn minus infinity or NaN into 0. Others multiply by zeros that they have added to the
//! filter, or subtract as a transform does, and so spread NaN to results that never read the value.

use backend::Epilogue;
use backend::geometry::Geometry;
use base::{DType, Result};
use engine::Address;
use half::{bf16, f16};
use ir::Prim;

use crate::algorithm::{Algorithm, Problem};
use crate::{Cuda, capture};

/// How many of the results are looked at.
const SAMPLE: usize = 1 << 18;

/// An engine on one kind of problem. Its verdict holds for all sizes, except those of groups: an engine
/// merges narrow ones, with zeros between their filters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Use {
    engine: i64,
    /// Whether it computes the gradient of the input, and whether that of the filter.
    gradients: [bool; 2],
    dtype: DType,
    epilogue: Epilogue,
    /// If there are several, their number, and the channels and filters of all.
    groups: Option<[usize; 3]>,
    is_repaired: bool,
    has_strides: bool,
}

impl Use {
    pub fn new(
        engine: i64, Problem { task, .. }: &Problem, epilogue: Epilogue, is_repaired: bool,
    ) -> Self {
        let (geometry, groups) = Geometry::of_convolution(task);
        let (prim, dtype) = (&task.prim, task.output.dtype);
        let gradients =
            [matches!(prim, Prim::ConvInputGrad(_)), matches!(prim, Prim::ConvFilterGrad(_))];
        let groups =
            (groups > 1).then_some([groups, geometry.input_channels, geometry.output_channels]);
        Self {
            engine,
            gradients,
            dtype,
            epilogue,
            groups,
            is_repaired,
            has_strides: geometry.stride != [1; 3],
        }
    }
}

/// Whether data that is all infinite, or all NaN, gives the results that it should with weights of one.
/// `None` if no result in the sample reads any data.
///
/// # Safety
/// The algorithm must be for this problem and epilogue, and `output` free for its result.
pub unsafe fn is_faithful(
    cuda: &Cuda, algorithm: &dyn Algorithm, Problem { task, .. }: &Problem, epilogue: Epilogue,
    output: Address,
) -> Result<Option<bool>> {
    let (gpu, dtype) = (cuda.gpu, task.output.dtype);
    // The data is the operand that may be padded with zeros.
    let data_input = usize::from(matches!(task.prim, Prim::ConvFilterGrad(_)));
    let mut words: Vec<_> = task.inputs.iter().map(|input| input.ty.bytes().div_ceil(4)).collect();
    let data_words = std::mem::take(&mut words[data_input]);
    let other_words = words.iter().copied().fold(0, usize::max);
    let (data, ones) = (cuda.workspace(4 * data_words)?, cuda.workspace(4 * other_words)?);
    let workspace = cuda.workspace(algorithm.workspace_bytes())?;
    let mut inputs = vec![ones.address(); task.inputs.len()];
    inputs[data_input] = data.address();

    // SAFETY: each block is as long as what is filled and as any operand that it stands for, the sample
    // lies within the output, and the stream has finished before that is read.
    let results_for = |value: f32| unsafe {
        gpu.compute.fill(ones.address(), word_of(1.0, dtype), other_words)?;
        gpu.compute.fill(data.address(), word_of(value, dtype), data_words)?;
        algorithm.run(&inputs, output, workspace.address())?;
        gpu.synchronize()?;
        let mut bytes = vec![0; task.output.count().min(SAMPLE) * dtype.size()];
        gpu.download(bytes.as_mut_ptr() as Address, output, bytes.len())?;
        Ok(floats(&bytes, dtype))
    };
    let [high, low, nan]: [Result<_>; 3] =
        [f32::INFINITY, f32::NEG_INFINITY, f32::NAN].map(results_for);
    drop((data, ones, workspace));
    if 4 * data_words.max(other_words) > capture::WORKSPACE_LIMIT {
        gpu.empty_cache()?;
    }

    let lowest = epilogue.bounds()[0] as f32;
    let results = high?.into_iter().zip(low?).zip(nan?);
    let mut reached = results.filter(|((high, _), _)| !high.is_finite()).peekable();
    let is_right =
        |((high, low), nan): ((f32, f32), f32)| high > 0.0 && low == lowest && nan.is_nan();
    Ok(reached.peek().is_some().then(|| reached.all(is_right)))
}

/// Four bytes of an array that holds only this value.
fn word_of(value: f32, dtype: DType) -> u32 {
    match dtype {
        DType::F16 => bytemuck::cast([f16::from_f32(value); 2]),
        DType::BF16 => bytemuck::cast([bf16::from_f32(value); 2]),
        _ => value.to_bits(),
    }
}

fn floats(bytes: &[u8], dtype: DType) -> Vec<f32> {
    let halves = bytes.as_chunks().0.iter();
    match dtype {
        DType::F16 => halves.map(|&half| f16::from_ne_bytes(half).into()).collect(),
        DType::BF16 => halves.map(|&half| bf16::from_ne_bytes(half).into()).collect(),
        _ => bytemuck::pod_collect_to_vec(bytes),
    }
}
