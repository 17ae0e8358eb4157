//! Prints and launches one kernel for all the steps of a small recurrent layer, on `kernels/whole_loop.cuh`.
//! Such a step is over sooner than a kernel starts.
//!
//! The body must be one matrix product and some maps, in which no row of the batch reads another's results.

use std::fmt::Write;

use backend::{Home, Nest, Place, Schedule, Step, TermKind, Track, View, WholeLoop, Work};
use base::{DType, ErrorKind, Result};
use ir::{Loop, Number, Prim};

use crate::module::{Function, Grid, type_name};
use crate::nvrtc::kernels;
use crate::{Cuda, embedded, map_source};

/// Fewer would not repay reading the weights into each block.
const FEWEST_STEPS: usize = 8;
/// The rows that one multiprocessor may take in turn.
const MOST_WAVES: usize = 2;
const MOST_THREADS: usize = 512;
/// The weights that a thread has registers for. Hopper has shared memory for as many again.
const MOST_HELD: usize = 64;
/// What a row's results may take of the shared memory.
const MOST_ROW_BYTES: usize = 16 << 10;
/// What the arguments of a kernel may hold.
const MOST_TRACKS: usize = 64;

/// `None` if the loop does not suit the kernel.
pub fn kernel(cuda: &Cuda, looped: &Loop, body: &Schedule) -> Result<Option<Box<dyn WholeLoop>>> {
    let most_weights = if cuda.is_hopper() { 2 * MOST_HELD } else { MOST_HELD };
    let suits = |it: &Printed| it.grid.blocks[0] <= MOST_WAVES * cuda.gpu.multiprocessors;
    let Some(Printed { source, grid, shared_bytes }) =
        print(looped, body, most_weights).filter(suits)
    else {
        return Ok(None);
    };
    match cuda.function(&source, c"whole_loop") {
        Err(error) if error.kind() == ErrorKind::Compiler => Ok(None),
        function => Ok(Some(Box::new(Steps { function: function?, grid, shared_bytes }))),
    }
}

struct Steps {
    function: Function,
    grid: Grid,
    shared_bytes: usize,
}

impl WholeLoop for Steps {
    unsafe fn launch(&self, tracks: &[Track], steps: usize) -> Result<()> {
        let words =
            tracks.iter().flat_map(|it| [it.first, it.base, it.step as usize, it.odd as usize]);
        let (words, mut shape) = (words.chain([steps]).collect::<Vec<_>>(), self.grid.shape()?);
        shape.shared_bytes = self.shared_bytes as u32;
        // SAFETY: by the contract, and these are the kernel's `Arguments`.
        unsafe { self.function.launch_in(shape, bytemuck::cast_slice(&words)) }
    }
}

struct Printed {
    source: String,
    grid: Grid,
    shared_bytes: usize,
}

/// The source depends on the layer's sizes, but not on the batch or the number of steps. A thread takes up to
/// `most_weights`.
fn print(looped: &Loop, body: &Schedule, most_weights: usize) -> Option<Printed> {
    let mut others = body.steps.iter().filter(|step| !matches!(step.work, Work::Map(_)));
    let (Some(Step { work: Work::Primitive(task), inputs, .. }), None) =
        (others.next(), others.next())
    else {
        return None;
    };
    let (dtype, tracks) = (task.output.dtype, looped.body.inputs.len() + looped.body.outputs.len());
    let suits = task.prim == Prim::Matmul
        && task.epilogue.clamp.is_none()
        && dtype.widened() == DType::F32
        && looped.guard.is_none()
        && looped.states > 0
        && looped.steps >= FEWEST_STEPS
        && tracks <= MOST_TRACKS;
    let weights = inputs.get(1).filter(|_| suits)?;
    let (&[1, rows, depth], columns @ 1..=MOST_THREADS) = (&inputs[0].shape[..], weights.shape[2])
    else {
        return None;
    };
    let parts = (MOST_THREADS / columns).min(depth.div_ceil(16)).max(1);
    let (share, threads) =
        (depth.div_ceil(parts).next_multiple_of(4), (parts * columns).next_multiple_of(32));
    let held = share.min(MOST_HELD);

    let printer = Printer { looped, body, rows };
    let Home::Input(position) = body.buffers[weights.buffer()?].home else { return None };
    if !looped.invariants()[position] || !(1..=most_weights).contains(&share) || rows == 0 {
        return None;
    }
    let (element, (first, [down, across])) =
        (type_name(dtype), (weights.offset, [1, 2].map(|it| weights.strides[it])));
    let steps: Option<String> = body.steps.iter().map(|step| printer.step(step)).collect();
    let file = format!(
        "constexpr int DEPTH = {depth}, COLUMNS = {columns}, PARTS = {parts}, SHARE = {share}, HELD = {held}, TRACKS = {tracks};
{}KERNEL_OF(THREADS, 1) whole_loop(const Arguments all) {{
const I row = blockIdx.x;
const Weights weights([&](I term, I column) {{
return widen(all.tracks[{position}].at<{element}>(0)[{first} + term * {down} + column * {across}]);
}});
{}__syncthreads();
#pragma unroll 1
for (I step = 0; step < I(all.steps); ++step) {{\n{}}}\n}}\n",
        kernels!("whole_loop.cuh"),
        printer.declarations()?,
        steps?
    );
    let extent = body.buffers.iter().map(|buffer| buffer.bytes).fold(looped.steps, usize::max);
    Some(Printed {
        source: embedded::specialize(&file, dtype, extent, 1),
        grid: Grid { blocks: [rows, 1], threads: [threads, 1] },
        shared_bytes: (share - held) * threads * size_of::<f32>(),
    })
}

/// What a step writes is also kept in shared memory, in one of two arrays by turns. The other then has the states.
struct Printer<'a> {
    looped: &'a Loop,
    body: &'a Schedule,
    rows: usize,
}

impl Printer<'_> {
    /// The arrays in shared memory, with the first states in them.
    fn declarations(&self) -> Option<String> {
        let (mut text, mut bytes, mut declared) = (String::new(), 0, Vec::new());
        for view in self.body.steps.iter().flat_map(|step| &step.outputs) {
            let buffer = view.buffer()?;
            if declared.contains(&buffer) {
                continue;
            }
            declared.push(buffer);
            let (element, len) = (type_name(view.dtype), self.row_length(buffer, view.dtype));
            bytes += 2 * len * view.dtype.size();
            let _ = writeln!(text, "__shared__ {element} kept{buffer}[2][{len}];");
            if let Home::Output(state) = self.body.buffers[buffer].home
                && state < self.looped.states
            {
                let first =
                    format!("(({element}*)all.tracks[{state}].first)[row * {len} + column]");
                let _ = writeln!(text, "EACH(column, {len}) kept{buffer}[1][column] = {first};");
            }
        }
        (bytes <= MOST_ROW_BYTES).then_some(text)
    }

    fn row_length(&self, buffer: usize, dtype: DType) -> usize {
        self.body.buffers[buffer].bytes / dtype.size() / self.rows
    }

    fn step(&self, Step { work, inputs, outputs, .. }: &Step) -> Option<String> {
        let text = if let Work::Map(nest) = work {
            format!(
                "EACH(column, {}) {{\n{}}}",
                outputs[0].shape.last()?,
                self.map(nest, inputs, outputs)?
            )
        } else {
            let whole = [self.rows, *outputs[0].shape.last()?];
            let addend = |view: &View| {
                let rows = view.reshape(&[view.ty().count() / whole[1], whole[1]])?;
                Some(format!(" + {}", self.load(&rows.broadcast(&whole))?))
            };
            let addends: Option<String> = inputs[2..].iter().map(addend).collect();
            format!(
                "weights.multiply([&](int column) {{ return {}; }}, [&](int column) {{ return -0.f{}; }},
[&](int column, float sum) {{ {} }});",
                self.load(&inputs[0].reshape(&inputs[0].shape[1..])?)?,
                addends?, self.store(&outputs[0].reshape(&whole)?, "sum")?
            )
        };
        Some(text + "\n__syncthreads();\n")
    }

    fn map(
        &self, Nest { expr, reduced, .. }: &Nest, inputs: &[View], outputs: &[View],
    ) -> Option<String> {
        let mut lines = Vec::new();
        for (at, term) in expr.terms.iter().enumerate() {
            lines.push(match term.kind {
                TermKind::Load(input) => {
                    map_source::definition(at, term.dtype, &self.load(&inputs[input])?)
                }
                TermKind::Cast(from) => {
                    map_source::cast(at, term.dtype, from, expr.terms[from].dtype)
                }
                TermKind::Apply(func, ref arguments) => {
                    map_source::application(at, term.dtype, func, arguments)
                }
                TermKind::Total(..) => return None,
            });
        }
        for (result, view) in expr.results.iter().zip(outputs) {
            lines.push(self.store(view, &format!("t{}", result.term))?);
        }
        let is_pointwise =
            reduced.is_empty() && expr.results.iter().all(|it| it.reduction.is_none());
        is_pointwise.then(|| lines.join("\n") + "\n")
    }

    /// The view's element in this block's row and in `column`.
    fn load(&self, view: &View) -> Option<String> {
        let [down, across] = self.strides(view)?;
        let buffer = match view.place {
            Place::Buffer(buffer) => buffer,
            Place::Number(Number::Const(value)) => {
                return Some(map_source::constant(view.dtype, value));
            }
            _ => return None,
        };
        let (element, first) = (type_name(view.dtype), view.offset);
        let stored = match self.body.buffers[buffer].home {
            Home::Input(state) if state < self.looped.states => {
                let next =
                    self.body.buffers.iter().position(|it| it.home == Home::Output(state))?;
                format!("kept{next}[1 - step % 2][{}]", self.within_row(view)?)
            }
            Home::Input(input) => {
                format!(
                    "all.read<{element}>({input}, step, {first} + row * {down} + column * {across})"
                )
            }
            _ => format!("kept{buffer}[step % 2][{}]", self.within_row(view)?),
        };
        Some(format!("widen({stored})"))
    }

    fn store(&self, view: &View, value: &str) -> Option<String> {
        let (buffer, element, at) = (view.buffer()?, type_name(view.dtype), self.within_row(view)?);
        let kept = format!("kept{buffer}[step % 2][{at}] = narrow<{element}>({value});");
        let Home::Output(output) = self.body.buffers[buffer].home else { return Some(kept) };
        let (track, len) =
            (self.looped.body.inputs.len() + output, self.row_length(buffer, view.dtype));
        Some(format!("all.tracks[{track}].at<{element}>(step)[row * {len} + {at}] = {kept}"))
    }

    /// The strides of a matrix that has a row for each block.
    fn strides(&self, view: &View) -> Option<[isize; 2]> {
        (view.shape.len() == 2 && view.shape[0] == self.rows)
            .then(|| [view.strides[0], view.strides[1]])
    }

    /// The offset of `column`, if each of the view's rows lies in that row of its buffer.
    fn within_row(&self, view: &View) -> Option<String> {
        let ([down, across], len) =
            (self.strides(view)?, self.row_length(view.buffer()?, view.dtype) as isize);
        let ends = [view.offset, view.offset + (view.shape[1] as isize - 1) * across];
        let stays =
            (self.rows == 1 || down == len) && ends.iter().all(|end| (0..len).contains(end));
        stays.then(|| format!("{} + column * {across}", view.offset))
    }
}
