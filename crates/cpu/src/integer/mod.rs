//! Convolution of 8-bit integers, with the same layout as for floats. A tile of sums is computed by
//! dot products of four channels, and gets its epilogue while it is in the first-level cache.

mod depthwise;
mod dot;
mod finish;

use backend::geometry::Geometry;
use backend::{Epilogue, Task};
use base::{DType, Type, shape};
use dot::{Isa, QUAD, SUMS, Tile};
use finish::{Finish, Patch};
use ir::{Accumulator, Conv, Val};

use super::conv::direct::{BLOCK, for_each_block, tap_sources};
use super::conv::pack::{FilterFormat, Packed, factors};
use super::conv::tile::tiles;
use super::matmul::MULTIPLY_ADDS_PER_OPERATION;
use super::{Body, allocating};

/// Traces the convolution with its operands packed as the kernels read them.
pub fn pack(ty: &Type, conv: &Conv, epilogue: Epilogue, inputs: &[Val]) -> Val {
    let (mut conv, mut inputs) = (conv.clone(), inputs.to_vec());
    if !epilogue.start {
        inputs.insert(2, Val::zeros(DType::I32, &[inputs[1].dim(0)]).packed());
    }
    let (accumulator, epilogue) = (Accumulator::Int32, Epilogue { start: true, ..epilogue });
    let (x, filter, last) = (inputs[0], inputs[1], conv.window.rank() + 1);
    let (filters, channels) = (filter.dim(0) / conv.groups, filter.dim(last));
    if filters == 1 && channels == 1 {
        inputs[1] = filter.cast(DType::I32).move_axis(0, last).packed();
        return Packed { conv, accumulator, epilogue, format: FilterFormat::Depthwise }
            .emit(&inputs, ty);
    }
    let offset = Isa::best().offset(x.dtype());
    if offset != 0 {
        // The kernel adds the offset to the padding too. The initial sums cancel that.
        let totals = filter.cast(DType::I32).sum(&shape::identity(last + 1)[1..]);
        inputs[2] = inputs[2] - totals.flatten() * offset;
    }
    let width = Isa::best().panel_width(filters);
    [inputs[0], inputs[1]] = factors(x, filter, &mut conv, width, QUAD);
    Packed { conv, accumulator, epilogue, format: FilterFormat::Panels { width } }.emit(&inputs, ty)
}

pub fn kernel(task: &Task, format: FilterFormat) -> Body {
    match (format, task.inputs[0].ty.dtype) {
        (FilterFormat::Panels { width }, _) => with_panels(task, width),
        (_, DType::I8) => depthwise::kernel::<i8>(task),
        _ => depthwise::kernel::<u8>(task),
    }
}

fn with_panels(task: &Task, width: usize) -> Body {
    let (mut geometry, groups) = Geometry::of_convolution(task);
    let depth = geometry.merge_rows(groups);
    let (pixels, taps, channels) = (geometry.pixels(), geometry.taps(), geometry.input_channels);
    let filters = geometry.output_channels / groups;
    let (panels_per_group, panel_len) = (filters.div_ceil(width), taps * depth * width);
    // These zeros are read in place of padding, and are long enough for a tap of any group.
    let zeros = vec![0u8; depth * groups];
    let by_rows = Isa::best().micro_kernels(width, task.inputs[0].ty.dtype);
    let (write, epilogue) = (finish::writer(task), task.epilogue);
    allocating::<*const u8>(BLOCK * taps, move |io| {
        let (input, filter, start) = (io.input::<u8>(0), io.input::<i8>(1), io.input::<i32>(2));
        assert_eq!(input.len(), geometry.batch * geometry.input_area() * channels);
        assert_eq!(filter.len(), groups * panels_per_group * panel_len);
        let finish = Finish::new(io, epilogue, geometry.output_channels);
        let work = pixels.saturating_mul(filter.len()) / (QUAD * MULTIPLY_ADDS_PER_OPERATION);
        for_each_block(pixels, groups * panels_per_group, work, |pixels, panels| {
            let sources = tap_sources(&geometry, pixels.clone(), input.as_ptr(), &zeros);
            let tiles = tiles(pixels.len(), by_rows.len());
            let mut sums = dot::Sums([0; SUMS]);
            for panel in panels {
                let (group, first) = (panel / panels_per_group, panel % panels_per_group * width);
                let own = group * filters + first..group * filters + filters.min(first + width);
                let mut tile = Tile {
                    sources: &[],
                    taps,
                    first_channel: group * (channels / groups),
                    depth,
                    panel: &filter[panel * panel_len..][..panel_len],
                    start: [0; _],
                };
                tile.start[..own.len()].copy_from_slice(&start[own.clone()]);
                for rows in tiles.clone() {
                    tile.sources = &sources[rows.start * taps..rows.end * taps];
                    let pixels = pixels.start + rows.start..pixels.start + rows.end;
                    let patch = |sums| Patch { sums, width, pixels, filters: own.clone() };
                    // SAFETY: each source is followed by `depth` values of every group, as was
                    // asserted of the input, and no other block has these pixels of this panel.
                    unsafe {
                        by_rows[rows.len() - 1](&tile, &mut sums);
                        write(&finish, &patch(&sums.0));
                    }
                }
            }
        });
    })
}
