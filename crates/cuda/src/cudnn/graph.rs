//! A convolution, or one of its gradients, as a cuDNN operation graph.

use std::sync::Arc;

use backend::geometry::Geometry;
use backend::{Epilogue, Role};
use base::{DType, Result, bail, ensure};
use cudarc::cudnn::sys::{
    cudnnConvolutionMode_t, cudnnDataType_t as DataType, cudnnHandle_t, cudnnNanPropagation_t,
    cudnnPointwiseMode_t as Pointwise,
};
use ir::Prim;

use super::descriptor::*;
use crate::algorithm::Problem;

/// An input's id is its position. The output's is this, and those of intermediate values follow.
pub const OUTPUT_ID: i64 = 10;

type Part = Arc<Descriptor>;

struct Builder {
    element: DataType,
    compute: DataType,
    alignment: i64,
    /// The first spatial axis that cuDNN is told of. It takes two or three.
    first_axis: usize,
}

/// A channels-last array as `(outer, space, channels)`.
type Extent = (usize, [usize; 3], usize);

impl Builder {
    fn space(&self, values: &[usize; 3]) -> Vec<i64> {
        values[self.first_axis..].iter().map(|&value| value as i64).collect()
    }

    /// cuDNN lists axes as N, C, space, whatever their order in memory.
    fn tensor(&self, id: i64, (outer, space, channels): Extent) -> Result<Part> {
        let dims = [vec![outer as i64, channels as i64], self.space(&space)].concat();
        let (mut strides, mut stride) = (vec![1; dims.len()], channels as i64);
        for axis in (2..dims.len()).rev().chain([0]) {
            strides[axis] = stride;
            stride *= dims[axis];
        }
        let is_intermediate = id > OUTPUT_ID;
        Descriptor::new(CUDNN_BACKEND_TENSOR_DESCRIPTOR)?
            .with(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)?
            .with(
                CUDNN_ATTR_TENSOR_DATA_TYPE,
                if is_intermediate { self.compute } else { self.element },
            )?
            .with(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, self.alignment)?
            .with(CUDNN_ATTR_TENSOR_IS_VIRTUAL, is_intermediate)?
            .list(CUDNN_ATTR_TENSOR_DIMENSIONS, &dims)?
            .list(CUDNN_ATTR_TENSOR_STRIDES, &strides)?
            .finish()
    }

    fn window(&self, g: &Geometry) -> Result<Part> {
        Descriptor::new(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)?
            .with(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, self.compute)?
            .with(
                CUDNN_ATTR_CONVOLUTION_CONV_MODE,
                cudnnConvolutionMode_t::CUDNN_CROSS_CORRELATION,
            )?
            .with(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 3 - self.first_axis as i64)?
            .list(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &self.space(&g.pad))?
            .list(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &self.space(&g.pad))?
            .list(CUDNN_ATTR_CONVOLUTION_DILATIONS, &self.space(&g.dilate))?
            .list(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &self.space(&g.stride))?
            .finish()
    }

    /// `names` are those of the window, the two inputs, the output, alpha and beta.
    fn convolution(&self, class: Class, names: [Name; 6], parts: [&Part; 4]) -> Result<Part> {
        let operation = names
            .iter()
            .zip(parts)
            .try_fold(Descriptor::new(class)?, |op, (&name, part)| op.part(name, part))?;
        match self.compute {
            DataType::CUDNN_DATA_DOUBLE => operation.with(names[4], 1f64)?.with(names[5], 0f64)?,
            _ => operation.with(names[4], 1f32)?.with(names[5], 0f32)?,
        }
        .finish()
    }

    /// Adds `addend`, or without one applies ReLU.
    fn pointwise(&self, input: &Part, addend: Option<&Part>, output: &Part) -> Result<Part> {
        let mode = if addend.is_some() {
            Pointwise::CUDNN_POINTWISE_ADD
        } else {
            Pointwise::CUDNN_POINTWISE_RELU_FWD
        };
        let mut function = Descriptor::new(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)?
            .with(CUDNN_ATTR_POINTWISE_MODE, mode)?
            .with(CUDNN_ATTR_POINTWISE_MATH_PREC, self.compute)?;
        let mut operation = Descriptor::new(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)?;
        match addend {
            Some(addend) => {
                operation = operation.part(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, addend)?
            }
            None => {
                function = function.with(
                    CUDNN_ATTR_POINTWISE_NAN_PROPAGATION,
                    cudnnNanPropagation_t::CUDNN_PROPAGATE_NAN,
                )?
            }
        }
        operation
            .part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, &function.finish()?)?
            .part(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, input)?
            .part(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, output)?
            .finish()
    }
}

pub fn build(
    handle: cudnnHandle_t, Problem { task, alignment, .. }: &Problem, epilogue: Epilogue,
) -> Result<Part> {
    let (g, groups) = Geometry::of_convolution(task);
    let (element, compute) = match task.output.dtype {
        DType::F64 => (DataType::CUDNN_DATA_DOUBLE, DataType::CUDNN_DATA_DOUBLE),
        DType::F32 => (DataType::CUDNN_DATA_FLOAT, DataType::CUDNN_DATA_FLOAT),
        DType::F16 => (DataType::CUDNN_DATA_HALF, DataType::CUDNN_DATA_FLOAT),
        DType::BF16 => (DataType::CUDNN_DATA_BFLOAT16, DataType::CUDNN_DATA_FLOAT),
        other => bail!("cuDNN does not convolve {other}"),
    };
    ensure!(
        epilogue.clamp.is_none() || epilogue.bounds() == [0.0, f64::INFINITY],
        "only ReLU is fused"
    );
    let is_flat = [g.input[0], g.output[0], g.kernel[0]] == [1; 3] && g.pad[0] == 0;
    let builder =
        Builder { element, compute, alignment: *alignment as i64, first_axis: is_flat.into() };
    let data = (g.batch, g.input, g.input_channels);
    let filter = (g.output_channels, g.kernel, g.input_channels / groups);
    let result = (g.batch, g.output, g.output_channels);

    #[rustfmt::skip]
    let (class, names, extents) = match task.prim {
        Prim::ConvInputGrad(_) => (CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, [
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
        ], [result, filter, data]),
        Prim::ConvFilterGrad(_) => (CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, [
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
        ], [result, data, filter]),
        _ => (CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, [
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
        ], [data, filter, result]),
    };

    // cuDNN's precompiled kernels match the order residual, bias, activation.
    let mut stages = Vec::new();
    for (input, extent) in [
        (epilogue.position(Role::Residual), result),
        (epilogue.position(Role::Bias), (1, [1; 3], g.output_channels)),
    ] {
        stages
            .extend(input.map(|input| builder.tensor(input as i64, extent).map(Some)).transpose()?);
    }
    stages.extend(epilogue.clamp.map(|_| None));
    let after = |done: usize| builder.tensor(OUTPUT_ID + (stages.len() - done) as i64, extents[2]);

    let mut value = after(0)?;
    let inputs = [builder.tensor(0, extents[0])?, builder.tensor(1, extents[1])?];
    let mut operations = vec![builder.convolution(
        class,
        names,
        [&builder.window(&g)?, &inputs[0], &inputs[1], &value],
    )?];
    for (stage, addend) in stages.iter().enumerate() {
        let next = after(stage + 1)?;
        operations.push(builder.pointwise(&value, addend.as_ref(), &next)?);
        value = next;
    }
    Descriptor::new(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)?
        .with(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle)?
        .parts(CUDNN_ATTR_OPERATIONGRAPH_OPS, &operations)?
        .finish()
}
