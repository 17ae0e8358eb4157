//! Prints a map as CUDA C++.
//!
//! A thread takes one kept position, and a share of the reduced ones if there are any. It loads a
//! few parts of that share before it computes any, and each part has several lanes of the innermost
//! loop. Sizes, strides and numbers are arguments, so one kernel serves every shape with the same
//! pattern of broadcasts.

use backend::{Expr, MapOperand, MapTask, Source, TermKind};
use base::{Class, DType, Scalar};
use ir::{Func, Reduction};

use super::map_pattern::{Constant, Pattern, Share, is_vector};
use super::module::type_name;

macro_rules! emit {
    ($printer:ident, $($text:tt)+) => {{
        let text = format!($($text)+);
        $printer.lines.push(text);
    }};
}

/// The kernel's arguments are one word for each operand, then `constants`, and then the generator's
/// seed and offset if the map draws random numbers.
pub struct Printed {
    pub source: String,
    pub constants: Vec<Constant>,
}

/// For each row of blocks, a reduced output has another set of totals.
pub fn print(pattern: &Pattern) -> Printed {
    let Pattern { task, share, .. } = pattern;
    let is_roomy = (task.reduces() || task.expr.has_totals()) && share.lanes > 4;
    let kernel = if is_roomy { "ROOMY_KERNEL" } else { "KERNEL" };
    let opening = format!("{kernel} map(const Words words) {{\nconst I block = blockIdx.x;");
    print_after(&opening, pattern)
}

/// A kernel for several maps of one pattern. Its arguments are those of each map in turn, and
/// then each one's first block.
pub fn print_batch(pattern: &Pattern, maps: usize) -> Printed {
    let opening = format!(
        "struct Batch {{ Words words[{maps}]; int64 first_block[{maps}]; }};
KERNEL map(const Batch batch) {{
int member = 0;
#pragma unroll
for (int next = 1; next < {maps}; ++next) member += blockIdx.x >= batch.first_block[next];
const Words& words = batch.words[member];
const I block = blockIdx.x - batch.first_block[member];"
    );
    print_after(&opening, pattern)
}

/// The `opening` of the kernel must define `words` and `block`.
fn print_after(opening: &str, pattern: &Pattern) -> Printed {
    let (task, mut printer) = (&pattern.task, Printer::new(pattern));
    emit!(printer, "{opening}\nawait_earlier_kernels();");
    if task.expr.has_totals() {
        printer.rows();
    } else if task.reduces() {
        printer.reduction();
    } else {
        printer.pointwise();
    }
    emit!(printer, "}}");
    let Printed { source, constants } = printer.finish();
    Printed { source: format!("typedef {} I;\n{source}", pattern.index_type), constants }
}

/// The finisher of a product in `hopper_product.cuh`. The task has a loop for the rows and one for the columns, and
/// its first input is the sums. Each row of blocks has its own set of totals.
pub fn print_finisher(mut pattern: Pattern) -> Printed {
    pattern.task.reduced[0] = true;
    let mut printer = Printer { follows_product: true, ..Printer::new(&pattern) };
    printer.finisher();
    printer.finish()
}

/// What the totals of threads and of blocks are combined in. Most of a sum's error would come of
/// those last few additions, and they cost next to nothing in float64.
pub fn total_dtype(reduction: Reduction, dtype: DType) -> DType {
    if reduction == Reduction::Sum && dtype.is_float() { DType::F64 } else { dtype.widened() }
}

fn register_type(dtype: DType) -> &'static str {
    type_name(dtype.widened())
}

/// Defines the term `t{i}`.
pub fn definition(i: usize, dtype: DType, value: &str) -> String {
    format!("const {} t{i} = {value};", register_type(dtype))
}

pub fn cast(i: usize, dtype: DType, from: usize, source: DType) -> String {
    // A half type holds every byte, and the compiler cannot see through its rounding.
    let element = if source.size() == 1 && dtype.is_half() { DType::F32 } else { dtype };
    definition(i, dtype, &format!("widen(narrow<{}>(t{from}))", type_name(element)))
}

pub fn application(i: usize, dtype: DType, func: Func, arguments: &[usize]) -> String {
    let named = ["a", "b", "c"].iter().zip(arguments).map(|(name, t)| format!("{name} = t{t}"));
    let value = match func.row().cuda_int.filter(|_| !dtype.is_float()) {
        Some(formula) => format!("widen(narrow<{}>(T({formula})))", type_name(dtype)),
        None => func.row().cuda_float.into(),
    };
    let (register, named) = (register_type(dtype), named.collect::<Vec<_>>().join(", "));
    format!("{register} t{i}; {{ typedef {register} T; const T {named}; t{i} = {value}; }}")
}

pub fn constant(dtype: DType, value: Scalar) -> String {
    number(dtype, &format!("int64({}ULL)", crate::map::number_bits(value, dtype)))
}

/// The number whose bits are in an int64.
fn number(dtype: DType, word: &str) -> String {
    let element = type_name(dtype);
    match dtype.class() {
        Class::F32 => format!("widen(narrow<{element}>(__int_as_float(int({word}))))"),
        Class::F64 => format!("__longlong_as_double({word})"),
        Class::I64 => format!("widen(narrow<{element}>({word}))"),
    }
}

struct Printer<'a> {
    task: &'a MapTask,
    parts: usize,
    lanes: usize,
    aligned: bool,
    follows_product: bool,
    constants: Vec<Constant>,
    lines: Vec<String>,
}

impl<'a> Printer<'a> {
    fn new(&Pattern { ref task, share: Share { parts, lanes }, aligned, .. }: &'a Pattern) -> Self {
        let (constants, lines) = Default::default();
        Self { task, parts, lanes, aligned, follows_product: false, constants, lines }
    }

    fn finish(self) -> Printed {
        let Self { task, constants, lines, .. } = self;
        let words = task.operands().count() + constants.len();
        let generator = if task.draws_random_numbers() { " uint64 seed, run;" } else { "" };
        let source =
            format!("struct Words {{ int64 at[{words}];{generator} }};\n{}\n", lines.join("\n"));
        Printed { source, constants }
    }

    fn constant(&mut self, constant: Constant) -> String {
        self.constants.push(constant);
        format!("I(words.at[{}])", self.task.operands().count() + self.constants.len() - 1)
    }

    fn inner(&self) -> usize {
        self.task.sizes.len() - 1
    }

    fn axes(&self, reduced: bool) -> Vec<usize> {
        (0..self.task.sizes.len()).filter(|&axis| self.task.reduced[axis] == reduced).collect()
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
                let steps = self.constant(Constant::Steps { axis });
                emit!(
                    self,
                    "const I p{axis} = {flat}_rest % {steps} * {scale}; {flat}_rest /= {steps};"
                );
            }
        }
    }

    /// An operand's offset at the current position, and the distance between its lanes.
    fn offset(&mut self, position: usize, operand: &MapOperand) -> (String, String) {
        let stride = |(axis, step): (usize, &isize)| match step {
            0 | 1 => step.to_string(),
            _ => self.constant(Constant::Stride { operand: position, axis }),
        };
        let strides: Vec<_> = operand.strides.iter().enumerate().map(stride).collect();
        let terms = strides.iter().enumerate().filter(|(_, stride)| *stride != "0");
        let offset =
            terms.fold("0".to_owned(), |sum, (axis, stride)| format!("{sum} + p{axis} * {stride}"));
        (offset, strides[self.inner()].clone())
    }

    /// Runs `body` at each part's position. The parts lie `spacing` apart from `first` on; one that
    /// is not `inside` the `steps` repeats another, so that it can load like the rest.
    ///
    /// Positions count down: what the kernel before wrote last is still in the cache, and the one
    /// after finds there what this one read last. Products count up.
    fn each_part(&mut self, body: impl FnOnce(&mut Self)) {
        emit!(self, "#pragma unroll\nfor (int part = 0; part < {}; ++part) {{", self.parts);
        emit!(self, "const bool inside = first + part * spacing < steps;");
        let start = if self.follows_product { "" } else { "steps - 1 - " };
        emit!(self, "const I r = inside ? {start}(first + part * spacing) : 0;");
        self.positions("r", true);
        body(self);
        emit!(self, "}}");
    }

    /// Every input is read before any output is written, which lets an output be an input too.
    fn load(&mut self, is_wanted: impl Fn(usize) -> bool) {
        let (task, parts, lanes) = (self.task, self.parts, self.lanes);
        let inputs = || {
            let all = task.inputs.iter().enumerate();
            all.filter(|&(i, it)| is_wanted(i) && !matches!(it.source, Source::Number(_)))
        };
        for (i, operand) in inputs() {
            emit!(self, "Vector<{}, {lanes}> in{i}[{parts}];", type_name(operand.dtype));
        }
        self.each_part(|printer| inputs().for_each(|(i, operand)| printer.load_part(i, operand)));
    }

    fn load_part(&mut self, i: usize, operand: &MapOperand) {
        let (element, lanes) = (type_name(operand.dtype), self.lanes);
        let (offset, step) = self.offset(i, operand);
        let each_lane =
            format!("for (int lane = 0; lane < {lanes}; ++lane) in{i}[part].lane[lane]");
        let position = format!("words.at[{i}] + ({offset} + lane * {step})");
        if let Source::Random { .. } = operand.source {
            let [stream, draw] = [Constant::Stream { input: i }, Constant::Draw { input: i }]
                .map(|it| self.constant(it));
            let numbers =
                format!("Uniform<{element}>{{uint64({stream}), words.seed, words.run + {draw}}}");
            return match is_vector(operand, lanes) {
                true => emit!(
                    self,
                    "in{i}[part] = {numbers}.from<{lanes}>(words.at[{i}] + ({offset}));"
                ),
                false => emit!(self, "{each_lane} = {numbers}.at({position});"),
            };
        }
        if operand.source != Source::Memory {
            return emit!(self, "{each_lane} = {position};");
        }
        emit!(self, "const {element}* from{i} = (const {element}*)words.at[{i}] + ({offset});");
        if self.aligned && is_vector(operand, lanes) {
            emit!(self, "in{i}[part] = *(const Vector<{element}, {lanes}>*)from{i};");
        } else {
            emit!(self, "{each_lane} = from{i}[lane * {step}];");
        }
    }

    /// The value of input `i` in the current part and lane.
    fn input(&self, i: usize) -> String {
        let MapOperand { source, dtype, .. } = self.task.inputs[i];
        match source {
            Source::Number(_) => number(dtype, &format!("words.at[{i}]")),
            _ => format!("widen(in{i}[part].lane[lane])"),
        }
    }

    /// Stores `out{i}`, of which `lanes` count.
    fn store(&mut self, i: usize, lanes: usize, extra_offset: &str) {
        let operand = &self.task.outputs[i];
        let (element, word) = (type_name(operand.dtype), self.task.inputs.len() + i);
        let (offset, step) = self.offset(word, operand);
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

    /// Opens a loop over the lanes, and computes the first `count` terms in it.
    fn terms(&mut self, count: usize) {
        emit!(self, "#pragma unroll\nfor (int lane = 0; lane < {}; ++lane) {{", self.lanes);
        for (i, term) in self.task.expr.terms[..count].iter().enumerate() {
            self.lines.push(match &term.kind {
                TermKind::Load(input) => definition(i, term.dtype, &self.input(*input)),
                TermKind::Total(..) => definition(i, term.dtype, &format!("total{i}")),
                TermKind::Cast(from) => {
                    cast(i, term.dtype, *from, self.task.expr.terms[*from].dtype)
                }
                TermKind::Apply(func, arguments) => application(i, term.dtype, *func, arguments),
            });
        }
    }

    /// Computes the results for each part, and stores them or adds them to their totals.
    fn results(&mut self, total_lane: &str) {
        let (task, lanes) = (self.task, self.lanes);
        let results = || task.expr.results.iter().zip(&task.outputs).enumerate();
        let stored = || results().filter(|(_, (result, _))| result.reduction.is_none());
        self.each_part(|printer| {
            if printer.follows_product {
                emit!(printer, "if (!inside) return;");
            }
            for (i, (_, output)) in stored() {
                emit!(printer, "Vector<{}, {lanes}> out{i};", type_name(output.dtype));
            }
            printer.terms(task.expr.terms.len());
            for (i, (result, output)) in results() {
                let (term, element) = (result.term, type_name(output.dtype));
                let total = format!("total{i}[{total_lane}]");
                match result.reduction {
                    Some(_) => {
                        emit!(printer, "if (inside) {total} = R{i}::combine({total}, t{term});")
                    }
                    None => emit!(printer, "out{i}.lane[lane] = narrow<{element}>(t{term});"),
                }
            }
            emit!(printer, "}}");
            for (i, (_, output)) in stored() {
                let is_for_row = task.expr.has_totals() && !task.varies_when_reduced(output);
                emit!(
                    printer,
                    "if (inside && is_kept{}) {{",
                    if is_for_row { " && r == 0" } else { "" }
                );
                printer.store(i, lanes, "");
                emit!(printer, "}}");
            }
        });
    }

    /// Finds the thread's kept position from its index along one side of the block. A thread past
    /// the end takes the first, but stores nothing.
    fn kept_position(&mut self, side: &str) {
        let kept = self.constant(Constant::AllSteps { reduced: false });
        emit!(self, "const I own = block * blockDim.{side} + threadIdx.{side};");
        emit!(self, "const bool is_kept = own < {kept};\nconst I k = is_kept ? own : 0;");
        self.positions("k", false);
    }

    /// Defines `combined{i}` as the thread's `partials`, each combined with those of the threads that
    /// share its position. `among` is the rest of the arguments of `combine_threads`.
    fn combine(
        &mut self, i: usize, reduction: Reduction, dtype: DType, partials: &[String], among: &str,
    ) {
        let wide = type_name(total_dtype(reduction, dtype));
        emit!(self, "{wide} combined{i}[] = {{{}}};", partials.join(", "));
        emit!(self, "combine_threads<{reduction:?}<{wide}>>(combined{i}, {among});");
    }

    fn pointwise(&mut self) {
        self.kept_position("x");
        emit!(self, "if (!is_kept) return;");
        emit!(self, "const I first = 0, spacing = 1, steps = {};", self.parts);
        self.load(|_| true);
        self.results("");
    }

    /// The threads along x hold one row. Each total takes a pass over their registers.
    fn rows(&mut self) {
        self.kept_position("y");
        let steps = self.constant(Constant::AllSteps { reduced: true });
        emit!(self, "const I first = threadIdx.x, spacing = blockDim.x, steps = {steps};");
        // What all rows share is in the cache, so it takes no registers until it is needed.
        let MapTask { expr: Expr { terms, .. }, inputs, reduced, .. } = self.task;
        let last_total = terms.iter().rposition(|it| matches!(it.kind, TermKind::Total(..)));
        let is_early = |input: usize| {
            inputs[input].strides.iter().zip(reduced).any(|(&step, &along)| !along && step != 0)
                || terms[..last_total.unwrap_or(0)]
                    .iter()
                    .any(|it| it.kind == TermKind::Load(input))
        };
        self.load(is_early);
        for (i, term) in self.task.expr.terms.iter().enumerate() {
            let TermKind::Total(reduction, argument) = term.kind else { continue };
            let (register, total) = (register_type(term.dtype), format!("total{i}"));
            emit!(self, "typedef {reduction:?}<{register}> R{i};");
            emit!(self, "{register} {total} = R{i}::identity();");
            self.each_part(|printer| {
                printer.terms(argument + 1);
                emit!(printer, "if (inside) {total} = R{i}::combine({total}, t{argument});\n}}");
            });
            self.combine(i, reduction, term.dtype, &[total], "blockDim.x, 1, true");
            emit!(self, "total{i} = combined{i}[0];");
        }
        self.load(|input| !is_early(input));
        self.results("");
    }

    /// The results that are reduced, each with its position and its term's dtype.
    fn reductions(&self) -> Vec<(usize, Reduction, DType)> {
        let Expr { terms, results } = &self.task.expr;
        let results = results.iter().enumerate();
        results.filter_map(|(i, it)| Some((i, it.reduction?, terms[it.term].dtype))).collect()
    }

    fn declare_totals(&mut self, lanes: usize) {
        for (i, reduction, dtype) in self.reductions() {
            let register = register_type(dtype);
            let identities = vec![format!("R{i}::identity()"); lanes].join(", ");
            emit!(self, "typedef {reduction:?}<{register}> R{i};");
            emit!(self, "{register} total{i}[{lanes}] = {{{identities}}};");
        }
    }

    fn finisher(&mut self) {
        let task = self.task;
        emit!(self, "struct Finisher {{\nconst Words& words;");
        self.declare_totals(self.lanes);
        emit!(self, "INLINE void finish(const Lanes (&in0)[PARTS], I first, I steps, I p1) {{");
        emit!(self, "const I spacing = SPACING;\nconst bool is_kept = true;");
        self.load(|input| input > 0);
        self.results("lane");
        emit!(self, "}}\nINLINE void store_totals(I first, int count) const {{");
        for (i, reduction, _) in self.reductions() {
            let (wide, word) = (type_name(task.outputs[i].dtype), task.inputs.len() + i);
            let to = format!("({wide}*)words.at[{word}] + first");
            emit!(self, "store_columns<{reduction:?}<{wide}>>(total{i}, {to}, count);");
        }
        emit!(self, "}}\n}};");
    }

    fn reduction(&mut self) {
        let task = self.task;
        let reductions = self.reductions();
        // Neighbouring threads take neighbouring elements, whichever kind of loop is innermost.
        let along_rows = task.reduced[self.inner()];
        let (keeps, reduces, threads) = if along_rows {
            ("y", "x", "blockDim.x, 1")
        } else {
            ("x", "y", "blockDim.y, blockDim.x")
        };
        let (total_lanes, total_lane) = if along_rows { (1, "0") } else { (self.lanes, "lane") };
        let each_lane = format!("#pragma unroll\nfor (int lane = 0; lane < {total_lanes}; ++lane)");
        self.kept_position(keeps);
        self.declare_totals(total_lanes);
        let steps = self.constant(Constant::AllSteps { reduced: true });
        emit!(self, "const I spacing = gridDim.y * blockDim.{reduces}, steps = {steps};");
        emit!(self, "I first = blockIdx.y * blockDim.{reduces} + threadIdx.{reduces};");
        emit!(self, "#pragma unroll 1");
        emit!(self, "for (; is_kept && first < steps; first += {} * spacing) {{", self.parts);
        self.load(|_| true);
        self.results(total_lane);
        emit!(self, "}}");

        let totals = self.constant(Constant::Totals);
        emit!(self, "const bool stores = is_kept && threadIdx.{reduces} == 0;");
        for (i, reduction, dtype) in reductions {
            let element = type_name(task.outputs[i].dtype);
            let partials: Vec<_> = (0..total_lanes).map(|at| format!("total{i}[{at}]")).collect();
            self.combine(i, reduction, dtype, &partials, &format!("{threads}, stores"));
            emit!(self, "Vector<{element}, {total_lanes}> out{i};");
            emit!(self, "{each_lane} out{i}.lane[lane] = narrow<{element}>(combined{i}[lane]);");
            emit!(self, "if (stores) {{");
            self.store(i, total_lanes, &format!(" + blockIdx.y * {totals}"));
            emit!(self, "}}");
        }
    }
}
