//! Prints a map as CUDA C++.
//!
//! A thread takes one kept position, and a share of the reduced ones if there are any; along the
//! innermost loop it takes several lanes at once. Sizes, strides and numbers are arguments, so one
//! kernel serves every shape with the same pattern of broadcasts.

use super::module::{index_type, type_name};
use crate::backend::{MapOperand, MapTask, Source, TermKind};
use crate::base::{Class, DType};
use crate::ir::Reduction;

/// The kernel's arguments are one word for each operand, and then `constants`.
pub struct Printed {
    pub source: String,
    pub constants: Vec<u64>,
}

/// Whether the operand's lanes are adjacent, and start on a multiple of their number everywhere.
pub fn is_vector(operand: &MapOperand, lanes: usize) -> bool {
    let Some((&inner, outer)) = operand.strides.split_last() else { return false };
    operand.source == Source::Memory
        && lanes > 1
        && inner == 1
        && outer.iter().all(|step| step % lanes as isize == 0)
}

/// `aligned` promises that each vector operand's address suits a vector. A reduced output moves on
/// by `split_stride` for each row of blocks.
pub fn print(task: &MapTask, lanes: usize, aligned: bool, split_stride: usize) -> Printed {
    let mut printer = Printer { task, lanes, aligned, constants: Vec::new(), lines: Vec::new() };
    printer.body(split_stride);
    let reach = |operand: &MapOperand| -> usize {
        task.sizes.iter().zip(&operand.strides).map(|(&n, step)| n * step.unsigned_abs()).sum()
    };
    let index = index_type(task.operands().map(reach).fold(task.count(), usize::max));
    let words = task.operands().count() + printer.constants.len();
    let source = format!(
        "typedef {index} I;\nstruct Words {{ int64 at[{words}]; }};\nKERNEL map(const Words words) {{\n{}\n}}\n",
        printer.lines.join("\n")
    );
    Printed { source, constants: printer.constants }
}

/// What the totals of threads and of blocks are combined in. Most of a sum's error would come of
/// those last few additions, and they cost next to nothing in float64.
pub fn total_dtype(reduction: Reduction, dtype: DType) -> DType {
    if reduction == Reduction::Sum && dtype.is_float() { DType::F64 } else { dtype.widened() }
}

fn register_type(dtype: DType) -> &'static str {
    type_name(dtype.widened())
}

struct Printer<'a> {
    task: &'a MapTask,
    lanes: usize,
    aligned: bool,
    constants: Vec<u64>,
    lines: Vec<String>,
}

macro_rules! emit {
    ($printer:ident, $($text:tt)+) => {{
        let text = format!($($text)+);
        $printer.lines.push(text);
    }};
}

impl Printer<'_> {
    fn constant(&mut self, value: isize) -> String {
        self.constants.push(value as u64);
        format!("I(words.at[{}])", self.task.operands().count() + self.constants.len() - 1)
    }

    fn inner(&self) -> usize {
        self.task.sizes.len() - 1
    }

    /// How many steps a loop has; the innermost takes its lanes at once.
    fn steps(&self, axis: usize) -> usize {
        self.task.sizes[axis] / if axis == self.inner() { self.lanes } else { 1 }
    }

    fn axes(&self, reduced: bool) -> Vec<usize> {
        (0..self.task.sizes.len()).filter(|&axis| self.task.reduced[axis] == reduced).collect()
    }

    fn total_steps(&mut self, reduced: bool) -> String {
        self.constant(
            self.axes(reduced).into_iter().map(|axis| self.steps(axis)).product::<usize>() as isize,
        )
    }

    /// Splits a flat position into `p0`, `p1`, … for the kept or the reduced loops.
    fn positions(&mut self, flat: &str, reduced: bool) {
        let axes = self.axes(reduced);
        emit!(self, "I {flat}_rest = {flat};");
        for (nesting, &axis) in axes.iter().enumerate().rev() {
            let scale = if axis == self.inner() { self.lanes } else { 1 };
            if nesting == 0 {
                emit!(self, "const I p{axis} = {flat}_rest * {scale};");
            } else {
                let steps = self.constant(self.steps(axis) as isize);
                emit!(
                    self,
                    "const I p{axis} = {flat}_rest % {steps} * {scale}; {flat}_rest /= {steps};"
                );
            }
        }
    }

    /// An operand's offset at the current position, and the distance between its lanes.
    fn offset(&mut self, operand: &MapOperand) -> (String, String) {
        let strides: Vec<_> =
            (operand.strides.iter())
                .map(|&stride| {
                    if matches!(stride, 0 | 1) { stride.to_string() } else { self.constant(stride) }
                })
                .collect();
        let terms = strides.iter().enumerate().filter(|(_, stride)| *stride != "0");
        let offset =
            terms.fold("0".to_owned(), |sum, (axis, stride)| format!("{sum} + p{axis} * {stride}"));
        (offset, strides[self.inner()].clone())
    }

    /// Declares what input `i` needs, and returns the expression of its value in `lane`.
    fn input(&mut self, i: usize, operand: &MapOperand) -> String {
        let (element, word, lanes) =
            (type_name(operand.dtype), format!("words.at[{i}]"), self.lanes);
        let (offset, step) = self.offset(operand);
        match operand.source {
            Source::Number(_) => match operand.dtype.class() {
                Class::F32 => format!("widen(narrow<{element}>(__int_as_float(int({word}))))"),
                Class::F64 => format!("__longlong_as_double({word})"),
                Class::I64 => format!("widen(narrow<{element}>({word}))"),
            },
            Source::Index(_) => format!("({word} + ({offset} + lane * {step}))"),
            Source::Memory => {
                emit!(self, "const {element}* from{i} = (const {element}*){word} + ({offset});");
                if self.aligned && is_vector(operand, lanes) {
                    emit!(self, "const auto in{i} = *(const Vector<{element}, {lanes}>*)from{i};");
                } else {
                    emit!(self, "Vector<{element}, {lanes}> in{i};");
                    emit!(
                        self,
                        "for (int lane = 0; lane < {lanes}; ++lane) in{i}.lane[lane] = from{i}[lane * {step}];"
                    );
                }
                format!("widen(in{i}.lane[lane])")
            }
        }
    }

    /// Stores `out{i}`, of which `lanes` count.
    fn store(&mut self, i: usize, lanes: usize, extra_offset: &str) {
        let operand = &self.task.outputs[i];
        let (element, word) = (type_name(operand.dtype), self.task.inputs.len() + i);
        let (offset, step) = self.offset(operand);
        emit!(self, "{element}* to{i} = ({element}*)words.at[{word}] + ({offset}{extra_offset});");
        if self.aligned && is_vector(operand, lanes) {
            emit!(self, "*(Vector<{element}, {lanes}>*)to{i} = out{i};");
        } else {
            emit!(
                self,
                "for (int lane = 0; lane < {lanes}; ++lane) to{i}[lane * {step}] = out{i}.lane[lane];"
            );
        }
    }

    fn terms(&mut self, loads: &[String]) {
        for (i, term) in self.task.expr.terms.iter().enumerate() {
            let (register, element) = (register_type(term.dtype), type_name(term.dtype));
            match &term.kind {
                TermKind::Load(input) => emit!(self, "const {register} t{i} = {};", loads[*input]),
                TermKind::Cast(from) => {
                    emit!(self, "const {register} t{i} = widen(narrow<{element}>(t{from}));")
                }
                TermKind::Apply(func, arguments) => {
                    let named: Vec<_> = ["a", "b", "c"]
                        .iter()
                        .zip(arguments)
                        .map(|(name, t)| format!("{name} = t{t}"))
                        .collect();
                    let value = match func.row().cuda_int.filter(|_| !term.dtype.is_float()) {
                        Some(formula) => format!("widen(narrow<{element}>(T({formula})))"),
                        None => func.row().cuda_float.into(),
                    };
                    emit!(
                        self,
                        "{register} t{i}; {{ typedef {register} T; const T {}; t{i} = {value}; }}",
                        named.join(", ")
                    );
                }
            }
        }
    }

    /// Computes the expression at the current position. Every input is read before any output is
    /// written, which lets an output be an input too.
    fn elements(&mut self, total_lane: &str) {
        let (task, lanes) = (self.task, self.lanes);
        let loads: Vec<_> =
            task.inputs.iter().enumerate().map(|(i, operand)| self.input(i, operand)).collect();
        let plain = || {
            task.expr.results.iter().enumerate().filter(|(_, result)| result.reduction.is_none())
        };
        for (i, _) in plain() {
            emit!(self, "Vector<{}, {lanes}> out{i};", type_name(task.outputs[i].dtype));
        }
        emit!(self, "#pragma unroll\nfor (int lane = 0; lane < {lanes}; ++lane) {{");
        self.terms(&loads);
        for (i, result) in task.expr.results.iter().enumerate() {
            let term = result.term;
            match result.reduction {
                Some(_) => emit!(
                    self,
                    "total{i}[{total_lane}] = R{i}::combine(total{i}[{total_lane}], t{term});"
                ),
                None => emit!(
                    self,
                    "out{i}.lane[lane] = narrow<{}>(t{term});",
                    type_name(task.outputs[i].dtype)
                ),
            }
        }
        emit!(self, "}}");
        plain().for_each(|(i, _)| self.store(i, lanes, ""));
    }

    fn body(&mut self, split_stride: usize) {
        let task = self.task;
        let results = task.expr.results.iter().enumerate();
        let reductions: Vec<_> =
            results.filter_map(|(i, result)| Some((i, result.reduction?, result.term))).collect();
        let kept = self.total_steps(false);
        if reductions.is_empty() {
            emit!(
                self,
                "const I k = I(blockIdx.x) * blockDim.x + threadIdx.x;\nif (k >= {kept}) return;"
            );
            self.positions("k", false);
            return self.elements("");
        }

        // Neighbouring threads take neighbouring elements, whichever kind of loop is innermost.
        let along_rows = task.reduced[self.inner()];
        let (keeps, reduces, step) =
            if along_rows { ("y", "x", "1") } else { ("x", "y", "blockDim.x") };
        let (total_lanes, total_lane) = if along_rows { (1, "0") } else { (self.lanes, "lane") };
        emit!(self, "const I k = I(blockIdx.x) * blockDim.{keeps} + threadIdx.{keeps};");
        self.positions("k", false);
        for &(i, reduction, term) in &reductions {
            let register = register_type(task.expr.terms[term].dtype);
            emit!(
                self,
                "typedef {reduction:?}<{register}> R{i};\n{register} total{i}[{total_lanes}];"
            );
            emit!(
                self,
                "for (int lane = 0; lane < {total_lanes}; ++lane) total{i}[lane] = R{i}::identity();"
            );
        }
        let (reduced, threads) = (self.total_steps(true), format!("blockDim.{reduces}"));
        emit!(self, "if (k < {kept}) {{\n#pragma unroll 4");
        emit!(
            self,
            "for (I r = blockIdx.y * {threads} + threadIdx.{reduces}; r < {reduced}; r += gridDim.y * {threads}) {{"
        );
        self.positions("r", true);
        self.elements(total_lane);
        emit!(self, "}}\n}}");

        let split_offset = format!(" + blockIdx.y * {}", self.constant(split_stride as isize));
        for &(i, reduction, term) in &reductions {
            let wide = type_name(total_dtype(reduction, task.expr.terms[term].dtype));
            let element = type_name(task.outputs[i].dtype);
            emit!(self, "Vector<{element}, {total_lanes}> out{i};\n#pragma unroll");
            emit!(
                self,
                "for (int lane = 0; lane < {total_lanes}; ++lane) out{i}.lane[lane] = narrow<{element}>("
            );
            emit!(
                self,
                "combine_threads<{reduction:?}<{wide}>, {wide}>(total{i}[lane], threadIdx.{reduces}, {threads}, {step}));"
            );
            emit!(self, "if (k < {kept} && threadIdx.{reduces} == 0) {{");
            self.store(i, total_lanes, &split_offset);
            emit!(self, "}}");
        }
    }
}
