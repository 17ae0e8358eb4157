//! Several convolutions in a row, computed a band of rows at a time.
//!
//! A thread takes each band through all the layers, and keeps only those rows of the intermediate
//! results that it is about to read. These rows fit in its cache, whereas whole images would not.

use std::fmt;
use std::ops::Range;

use backend::Epilogue;
use backend::geometry::Geometry;
use base::{Result, Shape, Type};
use engine::{Address, Scratch, parallel};
use ir::print::joined;

use super::direct::{self, Direct};
use super::element::Element;
use super::finish::Finish;
use super::pack::{FilterFormat, Packed};
use super::winograd::Winograd;
use super::{Operands, depthwise};
use crate::matmul::MULTIPLY_ADDS_PER_OPERATION;
use crate::{Body, body, require_room_each};

/// A thread's part of a result stays in its cache even without a chain, unless it has this many
/// bytes.
const LEAST_BYTES: usize = 128 << 10;
/// The assumed size of a thread's cache, which must hold the rows of one band and the filters.
const CACHE_BYTES: usize = 512 << 10;
/// The longest chain. Finding a chain takes quadratic time, and computing it is recursive.
const MOST_LAYERS: usize = 16;
/// The bands per thread. Having several balances the load when some threads start late.
const BANDS_EACH: usize = 4;

/// Convolutions of which each reads the previous one's result. The chain's operands are the first
/// convolution's data, and then the other operands of each convolution in turn.
#[derive(PartialEq, Eq, Hash)]
pub struct Chain(pub Vec<Link>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub packed: Packed,
    pub result: Shape,
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "chain({})", joined(self.0.iter().map(|link| &link.packed), ", "))
    }
}

fn geometries(input: &Type, links: &[Link]) -> Vec<Geometry> {
    let inputs = [&input.shape].into_iter().chain(links.iter().map(|link| &link.result));
    inputs
        .zip(links)
        .map(|(x, link)| Geometry::new(&link.packed.conv.window, x, &link.result))
        .collect()
}

/// The elements in a row of a layer's result.
fn row_len(layer: &Geometry) -> usize {
    layer.output[2] * layer.output_channels
}

/// For each layer but the last, how many rows of its result are needed for `rows` rows of the last.
fn spans(layers: &[Geometry], rows: usize) -> Vec<usize> {
    let mut spans = vec![rows; layers.len()];
    for (at, layer) in layers.iter().enumerate().skip(1).rev() {
        spans[at - 1] = (spans[at] - 1) * layer.stride[1] + layer.extent(1);
    }
    spans.pop();
    spans
}

/// The elements that a thread holds for bands of `rows`.
fn footprint(layers: &[Geometry], rows: usize) -> usize {
    let each = layers.iter().zip(spans(layers, rows));
    each.map(|(layer, span)| span.min(layer.output[1]) * row_len(layer)).sum()
}

/// The rows of a layer's result that fall to one thread.
fn share(layer: &Geometry) -> usize {
    (layer.batch * layer.output[1]).div_ceil(parallel::threads())
}

fn weights((layer, link): (&Geometry, &Link)) -> usize {
    layer.taps() * layer.input_channels / link.packed.conv.groups * layer.output_channels
}

/// Whether running these layers as a chain is faster than a kernel for each layer.
pub fn gains(input: &Type, links: &[Link]) -> bool {
    let (layers, size) = (geometries(input, links), input.dtype.size());
    let is_direct = |(layer, link): (&Geometry, &Link)| {
        link.packed.conv.window.rank() == 2
            && (input.dtype.is_half() || Winograd::new(*layer, link.packed.conv.groups).is_none())
    };
    if links.len() > MOST_LAYERS || !layers.iter().zip(links).all(is_direct) {
        return false;
    }
    let held = footprint(&layers, 1) + layers.iter().zip(links).map(weights).sum::<usize>();
    // Where two threads' parts meet, both compute the overlapping rows.
    let is_worth_it = |(layer, span): (&Geometry, usize)| {
        share(layer) * row_len(layer) * size >= LEAST_BYTES
            && span <= share(layer) + share(layer) / 8
    };
    let spans = spans(&layers, share(&layers[layers.len() - 1]));
    held * size <= CACHE_BYTES && layers.iter().zip(spans).all(is_worth_it)
}

/// The number of bands that each image is cut into.
fn bands<T>(layers: &[Geometry]) -> usize {
    let last = &layers[layers.len() - 1];
    let fits = |rows: &usize| footprint(layers, *rows) * size_of::<T>() <= CACHE_BYTES / 2;
    let tallest = last.output[1].min(share(last) / BANDS_EACH);
    last.output[1].div_ceil((1..=tallest).take_while(fits).last().unwrap_or(1))
}

pub fn kernel<T: Element>(input: &Type, links: &[Link]) -> Body {
    let shapes = geometries(input, links);
    let (first, last, bands) = (shapes[0], shapes[shapes.len() - 1], bands::<T>(&shapes));
    let spans = spans(&shapes, last.output[1].div_ceil(bands));
    let (mut layers, mut skipped, mut work) = (Vec::new(), 0, 0usize);
    for (&geometry, link) in shapes.iter().zip(links) {
        let Packed { epilogue, format, .. } = link.packed;
        let direct = match format {
            FilterFormat::Panels { width } => {
                Some(Direct::new(geometry, link.packed.conv.groups, width))
            }
            _ => None,
        };
        layers.push(Layer::<T> { geometry, direct, epilogue, skipped });
        skipped += 1 + epilogue.roles().count();
        work = work.saturating_add(geometry.pixels().saturating_mul(weights((&geometry, link))));
    }
    let taps = shapes.iter().map(Geometry::taps).fold(0, usize::max);

    body(move |io| {
        require_room_each::<*const T>(direct::BLOCK * taps)?;
        let (inputs, x, y) = (io.inputs.clone(), io.input::<T>(0), io.output::<T>());
        assert_eq!(x.len(), first.batch * first.input_area() * first.input_channels);
        assert_eq!(y.len(), last.pixels() * last.output_channels);
        let ends = [x.as_ptr() as Address, y.as_mut_ptr() as Address];
        let threads = parallel::threads_for(work / MULTIPLY_ADDS_PER_OPERATION);
        let held = (0..threads).map(|_| shapes.iter().zip(&spans).map(Held::new::<T>).collect());
        let held = held.collect::<Result<Vec<Vec<_>>>>()?;
        parallel::in_shares_with(held, 0..last.batch * bands, |held, band| {
            let top = band / bands * last.output[1];
            let rows = parallel::part(band % bands, bands, last.output[1]);
            // SAFETY: the ends have the sizes asserted above, and this band is the thread's own.
            unsafe { compute(&layers, &inputs, held, ends, top + rows.start..top + rows.end) };
        });
        Ok(())
    })
}

struct Layer<T> {
    geometry: Geometry,
    /// The direct kernel, or `None` for a depthwise layer.
    direct: Option<Direct<T>>,
    epilogue: Epilogue,
    /// The offset of this layer's operands among the chain's.
    skipped: usize,
}

/// Computes the last layer's `rows`, which lie in one image and count over the whole batch.
///
/// # Safety
/// As for [`Operands`], of the first layer's input and those rows of the last one's output.
unsafe fn compute<T: Element>(
    layers: &[Layer<T>], inputs: &[&[u8]], held: &mut [Held], [mut input, output]: [Address; 2],
    rows: Range<usize>,
) {
    let (Layer { geometry, direct, epilogue, skipped }, earlier) =
        layers.split_last().expect("a chain has layers");
    if let Some((own, held)) = held.split_last_mut() {
        let missing = own.slide_to(geometry.rows_read(&rows));
        if !missing.is_empty() {
            // SAFETY: `slide_to` has made room for the missing rows.
            unsafe { compute(earlier, inputs, held, [input, own.origin()], missing) };
        }
        input = own.origin();
    }
    let filter = bytemuck::cast_slice(inputs[skipped + 1]);
    let finish = Finish::new(epilogue, &inputs[*skipped..]);
    let operands = Operands { input, filter, finish, output };
    let pixels = rows.start * geometry.output[2]..rows.end * geometry.output[2];
    // SAFETY: the rows that these pixels read are there by now.
    unsafe {
        match direct {
            Some(direct) => direct.compute(operands, pixels),
            None => depthwise::compute(geometry, operands, pixels),
        }
    }
}

/// A sliding buffer that holds some rows of a layer's result.
struct Held {
    memory: Scratch,
    row_bytes: usize,
    rows: Range<usize>,
}

impl Held {
    fn new<T>((layer, &span): (&Geometry, &usize)) -> Result<Self> {
        let row_bytes = row_len(layer) * size_of::<T>();
        let memory = Scratch::new(span.min(layer.output[1]) * row_bytes)?;
        Ok(Self { memory, row_bytes, rows: 0..0 })
    }

    /// Moves the buffer to the `wanted` rows, keeping those that it has. Returns the rows to
    /// compute.
    fn slide_to(&mut self, wanted: Range<usize>) -> Range<usize> {
        let bytes = self.memory.as_slice::<u8>();
        assert!(wanted.len() * self.row_bytes <= bytes.len());
        let mut next = wanted.start;
        if self.rows.contains(&wanted.start) {
            next = self.rows.end.min(wanted.end);
            let offset = |row: usize| (row - self.rows.start) * self.row_bytes;
            bytes.copy_within(offset(wanted.start)..offset(next), 0);
        }
        self.rows = wanted;
        next..self.rows.end
    }

    /// The address at which row 0 would lie if the buffer held every row.
    fn origin(&self) -> Address {
        self.memory.address().wrapping_sub(self.rows.start * self.row_bytes)
    }
}
