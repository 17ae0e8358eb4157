//! The legacy functions, which came before operators. Each writes into an array that it is given.

use base::{Context, DType, Result, ResultExt, Type, ensure};
use ir::Val;
use ops::{Operator, registry};
use plan::evaluate;
use tensor::picture::{Colors, Picture};
use tensor::{Tensor, Value};

use super::{NDArray, invoke};

pub struct LegacyFunction {
    /// Also the name of an operator, whose declaration lists the function's arguments.
    pub name: &'static str,
    pub inputs: usize,
    pub scalars: usize,
    /// Whether the output may be a placeholder.
    pub creates_output: bool,
}

const DECODE: &str = "_imdecode";

pub static LEGACY_FUNCTIONS: [LegacyFunction; 4] = [
    LegacyFunction { name: "_set_value", inputs: 0, scalars: 1, creates_output: false },
    LegacyFunction { name: "_onehot_encode", inputs: 2, scalars: 0, creates_output: true },
    LegacyFunction { name: "fill_element_0index", inputs: 3, scalars: 0, creates_output: true },
    LegacyFunction { name: DECODE, inputs: 1, scalars: 7, creates_output: true },
];

impl LegacyFunction {
    pub fn operator(&self) -> Result<&'static Operator> {
        registry::find(self.name)
    }

    pub fn help(&self) -> Result<&'static str> {
        let decodes = "Decodes a region of an image into planes, less a mean.";
        if self.name == DECODE { Ok(decodes) } else { Ok(self.operator()?.help) }
    }

    /// The size in bytes of the function's one binary parameter, if it takes one.
    pub fn payload_size(&self, scalars: &[f32]) -> Option<usize> {
        (self.name == DECODE).then(|| scalars[6] as usize)
    }

    pub fn call(
        &self, inputs: &[&NDArray], scalars: &[f32], payload: &[u8], output: &NDArray,
    ) -> Result<()> {
        if self.name == DECODE {
            return decode(inputs[0], scalars, payload, output).about(|| DECODE);
        }
        let value = scalars.first().map(|value| format!("{value:?}"));
        let attributes: Vec<_> = value.iter().map(|value| ("src", value.as_str())).collect();
        invoke(self.operator()?, &attributes, inputs, &[output]).map(drop)
    }
}

/// Writes a region of an image, minus a mean, as planes of blue, green and red. If the output is a
/// batch, the first scalar gives the image's position in it.
fn decode(mean: &NDArray, scalars: &[f32], bytes: &[u8], output: &NDArray) -> Result<()> {
    ensure!(scalars.iter().all(|&scalar| scalar >= 0.0), "no scalar may be negative");
    let [index, x0, y0, x1, y1, channels] = std::array::from_fn(|at| scalars[at] as usize);
    ensure!(matches!(channels, 1 | 3), "c must be 1 or 3, not {channels}");
    let mut image = Picture::decode(
        bytes,
        if channels == 1 { Colors::Grey } else { Colors::Rgb },
        false,
        &"_imdecode",
    )?;
    image.levels_mut().chunks_exact_mut(channels).for_each(<[u8]>::reverse);
    let [height, width] = image.size();
    let [x0, y0, x1, y1] = if y1 == y0 { [0, 0, width, height] } else { [x0, y0, x1, y1] };
    ensure!(
        x0 < x1 && x1 <= width && y0 < y1 && y1 <= height,
        "({x0}, {y0}) to ({x1}, {y1}) is not a region of an image of {width} by {height}"
    );
    let (mean, given) = (mean.try_value(), output.try_value());
    let dtype = given.as_ref().or(mean.as_ref()).map_or(DType::F32, Value::dtype);
    let ty = Type::new(DType::U8, &[height, width, channels]);
    let mut inputs = vec![Tensor::from_bytes(Context::HOST, ty, image.levels())?];
    inputs.extend(mean.map(|mean| mean.to_dense()?.on(Context::HOST)).transpose()?);
    let planes = |x: &[Val]| {
        let region = x[0].narrow(0, y0, y1 - y0).narrow(1, x0, x1 - x0);
        let planes = region.permute(&[2, 0, 1]).cast(dtype);
        let shape = planes.shape();
        vec![x.get(1).map_or(planes, |mean| planes - mean.broadcast_to(&shape).cast(dtype))]
    };
    let planes = evaluate(Context::HOST, &inputs, planes)?.remove(0);
    let Some(given) = given else {
        output.receive(planes.into());
        return Ok(());
    };
    let given: &Tensor = given.require_dense()?;
    let is_batch = given.shape().len() == 4;
    let place = if is_batch { given.rows(index..index.saturating_add(1))? } else { given.clone() };
    ensure!(
        place.shape()[usize::from(is_batch)..] == *planes.shape(),
        "the output is {}, but the region is {}",
        given.ty(),
        planes.ty()
    );
    place.copy_from(&planes)
}
