//! Images from the bytes of their files.

use std::path::Path;

use base::{Context, Type, file};
use tensor::Tensor;
use tensor::picture::{Colors, Picture};

use crate::prelude::*;

params! {
    struct Decode {
        /// 0 gives one grey channel, and anything else three colours.
        flag: i32 = 1,
        /// Whether red comes first, instead of blue.
        to_rgb: bool = true,
    }

    struct Read {
        /// The file's path.
        filename: String,
        /// 0 gives one grey channel, and anything else three colours.
        flag: i32 = 1,
        /// Whether red comes first, instead of blue.
        to_rgb: bool = true,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        decoder::<Decode>("_cvimdecode _npi_cvimdecode", "Decodes the bytes of an image file.")
            .inputs(&["buf"])
            .inputs_listed_as("NDArray")
            .opaque(|p, a| {
                let image = decode(&a.inputs[0].to_bytes()?, p.flag, p.to_rgb, "imdecode")?;
                Ok(Forwarded::constant([image.on(a.context)?]))
            }),
    );
    registry.add(
        decoder::<Read>("_cvimread _npi_cvimread", "Reads an image file.").inputs(&[]).opaque(
            |p, _| {
                let parse = |bytes: &[u8]| decode(bytes, p.flag, p.to_rgb, &p.filename);
                let image = file::read(Path::new(&p.filename), parse)?;
                Ok(Forwarded::constant([image]))
            },
        ),
    );
}

fn decoder<P: Params>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help).shapes(|_, s| s.set_output(0, PartialShape::of_rank(3))).dtypes(|_, t| {
        t.set_input(0, DType::U8)?;
        t.set_output(0, DType::U8)
    })
}

fn decode(bytes: &[u8], flag: i32, to_rgb: bool, name: &str) -> Result<Tensor> {
    /// OpenCV's flag for leaving an image as it is stored.
    const IGNORE_ORIENTATION: i32 = 128;
    // MXNet takes the shape of a JFIF file from its header, and so cannot rotate such a file.
    let upright = flag & IGNORE_ORIENTATION == 0 && bytes.get(6..11) != Some(b"JFIF\0");
    let colors = if flag == 0 { Colors::Grey } else { Colors::Rgb };
    let mut picture = Picture::decode(bytes, colors, upright, &name)?;
    let ([height, width], depth) = (picture.size(), picture.depth());
    if !to_rgb {
        picture.levels_mut().chunks_exact_mut(depth).for_each(<[u8]>::reverse);
    }
    let ty = Type::new(DType::U8, &[height, width, depth]);
    Tensor::from_bytes(Context::HOST, ty, picture.levels())
}
