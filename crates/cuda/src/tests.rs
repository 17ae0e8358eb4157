//! Compiles the kernels with NVRTC, which needs no GPU.

use backend::geometry::Geometry;
use backend::{
    Epilogue, Expr, Followed, MapOperand, MapResult, MapTask, Operand, Source, Task, TermKind,
};
use base::{DType, Scalar, Type, shape};
use engine::library;
use ir::{Accumulator, Composite, Conv, Func, Number, Prim, Reduction, Scoring, Val, Window};

use super::depthwise::Pass;
use super::map_pattern::{self, Pattern, Share};
use super::product::entry::Entry;
use super::{
    attention, batch, depthwise, embedded, hopper, integer, map, map_source, nvrtc, thin, unfused,
};

const NEWEST_GPU: u32 = 121;
const REDUCTIONS: [Reduction; 4] =
    [Reduction::Sum, Reduction::Prod, Reduction::Max, Reduction::Min];

fn assert_compiles(sources: impl IntoIterator<Item = String>) {
    assert_compiles_for([library::OLDEST_GPU, NEWEST_GPU], sources);
}

fn assert_compiles_for([oldest, newest]: [u32; 2], sources: impl IntoIterator<Item = String>) {
    if let Some(expected) = base::env::get("MXRS_EXPECT_NVRTC") {
        assert_eq!(nvrtc::version().map(|(major, _)| major), Ok(expected));
    }
    if let Err(missing) = library::NVRTC.load() {
        // The test harness captures `eprintln!`, but a skip must be seen.
        return base::env::warn(format_args!("SKIPPED compiling kernels: {}", missing.message()));
    }
    // CI runs these with each version: the older for the oldest GPU, and the newer for the newest.
    let architecture = if library::major().number() == 12 { oldest } else { newest };
    for source in sources {
        let image = nvrtc::compile(&nvrtc::Source::ours(&source).unwrap(), architecture);
        let image = image.unwrap_or_else(|error| panic!("{error}\n{source}")).image;
        assert!(image.starts_with(b"\x7fELF"));
    }
}

fn source_of(task: &MapTask, share: Share, aligned: bool) -> String {
    map_source::print(&Pattern::of(task, share, aligned)).source
}

#[test]
fn embedded_kernels_compile_for_every_dtype() {
    let variants = DType::ALL.into_iter().zip([(1, 4), (1 << 40, 1)].into_iter().cycle());
    assert_compiles(variants.flat_map(|(dtype, (extent, lanes))| {
        embedded::FILES.map(|file| embedded::specialize(file, dtype, extent, lanes))
    }));
    let window = Geometry::new(&Window::dense(&[3, 9]), &[1, 3, 9, 1], &[1; 4]);
    let pooling = |dtype| embedded::specialize(&embedded::pooling(&window), dtype, 1, 4);
    assert_compiles(DType::ALL.map(pooling));
    let wide = [DType::F32, DType::F64];
    assert_compiles(wide.map(|dtype| embedded::specialize(embedded::SAMPLE, dtype, 1, 1)));
    let floats = [DType::F16, DType::F64];
    assert_compiles(floats.map(|dtype| embedded::specialize(embedded::RESAMPLE, dtype, 1, 4)));
}

#[test]
fn the_depthwise_kernels_compile_and_serve_every_size() {
    for pass in [Pass::Forward, Pass::InputGrad, Pass::FilterGrad] {
        let source = |dtype, kernel: &[usize], lanes, side: usize| {
            let input = [2, side + kernel[0] - 1, side + kernel[1] - 1, 8];
            let geometry = Geometry::new(&Window::dense(kernel), &input, &[2, side, side, 8]);
            depthwise::source(pass, &geometry, dtype, input.iter().product(), lanes)
        };
        assert_eq!(source(DType::F32, &[3, 3], 4, 7), source(DType::F32, &[3, 3], 4, 112));
        assert_compiles([
            source(DType::F16, &[3, 3], 4, 7),
            source(DType::BF16, &[1, 5], 2, 7),
            source(DType::F64, &[2, 1], 1, 1 << 16),
        ]);
    }
}

#[test]
fn attention_compiles() {
    let traced = ir::trace(|| {
        let [product, bias, kept] =
            [DType::F32, DType::F16, DType::Bool].map(|dtype| Val::input(Type::new(dtype, &[])));
        Ok(vec![product.tanh() * 0.5 + bias.widen(), kept.cast(DType::F32)])
    });
    let scoring = Scoring::new(&traced.unwrap()).unwrap().unwrap();
    let source = |architecture, (dtype, is_gradient, is_aligned)| {
        let operand = |dtype, width| {
            let ty = Type::new(dtype, &[32, 4, 256, width]);
            Operand { strides: shape::contiguous_strides(&ty.shape), ty }
        };
        let mut inputs = vec![operand(dtype, 56); if is_gradient { 4 } else { 3 }];
        inputs.extend(vec![operand(DType::F32, 1); if is_gradient { 3 } else { 0 }]);
        inputs.extend([operand(DType::F16, 256), operand(DType::Bool, 256)]);
        // Sides that are the same for all queries leave room for the most tiles.
        let sides = inputs.iter_mut().rev().take(if is_aligned && dtype.is_half() { 2 } else { 0 });
        sides.for_each(|side| side.strides[2] = 0);
        let composite = if is_gradient { Composite::AttentionGrad } else { Composite::Attention };
        let (composite, types) = (composite(scoring.clone()), inputs.iter().map(|it| &it.ty));
        let mut results = composite.result_types(&types.collect::<Vec<_>>()).unwrap();
        let (prim, output) = (Prim::Composite(composite.into()), results.remove(0));
        let task =
            Task { prim, epilogue: Default::default(), inputs, output, further_outputs: results };
        attention::Layout::new(&task, &scoring, is_gradient, architecture).source(is_aligned)
    };
    let variants = [
        (DType::F16, false, true),
        (DType::F16, true, true),
        (DType::BF16, true, false),
        (DType::F32, true, true),
    ];
    assert_compiles_for([nvrtc::AMPERE, NEWEST_GPU], variants.map(|it| source(nvrtc::AMPERE, it)));
    assert_compiles_for([nvrtc::HOPPER; 2], variants.map(|it| source(nvrtc::HOPPER, it)));
}

/// With the operands of its epilogue. The residual has the result's dtype.
fn convolution(
    [data, result]: [DType; 2], kernel: usize, channels: usize, epilogue: Epilogue,
) -> Task {
    let operand = |dtype, shape: &[usize]| Operand {
        ty: Type::new(dtype, shape),
        strides: shape::contiguous_strides(shape),
    };
    let (output, is_float) = (operand(result, &[64, 16, 16, channels]), data.is_float());
    let mut inputs = vec![
        operand(data, &[64, 15 + kernel, 15 + kernel, channels]),
        operand(if is_float { data } else { DType::I8 }, &[channels, kernel, kernel, channels]),
    ];
    inputs.extend(epilogue.roles().map(|_| output.clone()));
    let conv = Conv { window: Window::dense(&[kernel; 2]), groups: 1 };
    let prim =
        Prim::Conv(conv.into(), if is_float { Accumulator::Same } else { Accumulator::Int32 });
    Task { prim, epilogue, inputs, output: output.ty, further_outputs: Vec::new() }
}

#[test]
fn integer_convolutions_compile() {
    let tasks =
        [[DType::U8, DType::U8], [DType::I8, DType::F32], [DType::I8, DType::I32]].map(|dtypes| {
            let requantize = dtypes[1] != DType::I32;
            let epilogue =
                Epilogue { start: true, requantize, residual: requantize, ..Default::default() };
            convolution(dtypes, 3, 32 * dtypes[1].size(), epilogue)
        });
    assert_compiles(tasks.iter().map(|task| integer::source(task, None)));
    let tiled = tasks.iter().map(|task| integer::source(task, Some(2)));
    assert_compiles_for([nvrtc::AMPERE, NEWEST_GPU], tiled);
    let on_hopper = tasks.iter().map(|task| integer::on_hopper(task, 132).unwrap().1);
    assert_compiles_for([nvrtc::HOPPER; 2], on_hopper);
}

#[test]
fn hoppers_product_compiles_with_a_map() {
    let source = |(dtype, kernel, channels, reduces): (DType, usize, usize, bool)| {
        let clamp = Some([0.0, 6.0].map(Scalar::Float));
        let epilogue = Epilogue { bias: true, residual: true, clamp, ..Default::default() };
        let product = convolution([dtype; 2], kernel, channels, epilogue);
        let factors = hopper::Factors::of(&product).unwrap();
        let mut map = task_of_everything(dtype, [reduces, false]);
        let Expr { terms, results } = &mut map.expr;
        terms.truncate(6);
        terms[4].kind = TermKind::Load(3);
        terms[5].kind = TermKind::Apply(Func::Clip, [0, 3, 4].into());
        results.iter_mut().for_each(|result| result.term = 5);
        map.sizes = factors.result()[..].into();
        let reads_result = (0..map.inputs.len()).map(|input| input == 0).collect();
        let followed =
            Followed { product: product.clone(), map, reads_result, keeps_result: reduces };
        Entry { product: product.into(), factors, followed: Some(followed) }.layout(132).source
    };
    let variants =
        [(DType::F16, 3, 128, true), (DType::BF16, 1, 16, false), (DType::F32, 1, 64, true)];
    assert_compiles_for([nvrtc::HOPPER; 2], variants.map(source));
}

#[test]
fn the_thin_product_compiles() {
    assert_compiles([thin::source(1, true), thin::source(1 << 40, false)]);
}

#[test]
fn the_sources_for_other_lengths_are_foreseen() {
    let task = |length: usize| {
        let mut task = task_of_everything(DType::F16, [false, true]);
        let arrays =
            task.inputs.iter_mut().chain(&mut task.outputs).filter(|it| it.strides[0] == 64);
        arrays.for_each(|it| it.strides[0] = length as isize);
        MapTask { sizes: [1000, length][..].into(), ..task }
    };
    let foreseen = map::sources_for_other_lengths(&task(77));
    for task in (20..200).map(task) {
        assert!(foreseen.contains(&source_of(&task, map::share(&task), true)));
    }
    assert!(map::sources_for_other_lengths(&task(64)).is_empty());
}

/// Applies every scalar function and cast to every kind of operand, and reduces in every way.
fn task_of_everything(dtype: DType, reduced: [bool; 2]) -> MapTask {
    let operand = |source, dtype, strides: [isize; 2]| MapOperand {
        source,
        dtype,
        strides: strides[..].into(),
    };
    let inputs = vec![
        operand(Source::Memory, dtype, [64, 1]),
        operand(Source::Number(Number::Slot(0)), dtype, [0, 0]),
        operand(Source::Index(0), DType::I64, [1, 3]),
        operand(Source::Random { stream: 1, draw: 0, first: 0 }, DType::F32, [64, 1]),
        operand(Source::Random { stream: 2, draw: 0, first: 1 }, DType::F64, [64, 1]),
    ];
    let mut expr = Expr::default();
    let [mut term, number, index] =
        [0, 1, 2].map(|input| expr.push(TermKind::Load(input), inputs[input].dtype));
    let index = expr.push(TermKind::Cast(index), dtype);
    for &func in Func::ALL.iter().filter(|func| dtype.is_float() || func.row().cuda_int.is_some()) {
        term = expr
            .push(TermKind::Apply(func, [term, number, index][..func.row().arity].into()), dtype);
    }
    for other in DType::ALL.into_iter().chain([dtype]) {
        term = expr.push(TermKind::Cast(term), other);
    }
    let mut outputs = vec![operand(Source::Memory, dtype, [64, 1])];
    expr.results.push(MapResult { term, reduction: None });
    for reduction in REDUCTIONS {
        if reduced.contains(&true) {
            expr.results.push(MapResult { term, reduction: Some(reduction) });
            outputs.push(operand(
                Source::Memory,
                dtype,
                reduced.map(|reduced| isize::from(!reduced)),
            ));
        }
    }
    MapTask { expr, sizes: [5, 64][..].into(), reduced: reduced[..].into(), inputs, outputs }
}

#[test]
fn the_pieces_of_a_map_compile() {
    let pieces = unfused::pieces(&task_of_everything(DType::F16, [true, false]));
    assert!(pieces.iter().all(|piece| piece.expr.terms.len() <= 4));
    // The loads and first functions, and the last casts and the results.
    let sample = pieces[..5].iter().chain(&pieces[pieces.len() - 7..]);
    assert_compiles(sample.map(|task| source_of(task, map::share(task), false)));
}

#[test]
fn maps_compile_for_every_function_and_dtype() {
    let patterns = [[false, false], [true, false], [false, true]];
    let tasks = DType::ALL
        .into_iter()
        .zip(patterns.into_iter().cycle())
        .map(|(dtype, reduced)| task_of_everything(dtype, reduced));
    let share = Share { parts: 1, lanes: 2 };
    assert_compiles(tasks.map(|task| source_of(&task, share, true)));
}

#[test]
fn rows_and_their_pieces_compile_for_every_dtype() {
    let task = |dtype: DType| {
        let mut expr = Expr::default();
        let x = expr.push(TermKind::Load(0), dtype);
        let mut term = x;
        for reduction in REDUCTIONS {
            let total = expr.push(TermKind::Total(reduction, term), dtype.widened());
            let total = expr.push(TermKind::Cast(total), dtype);
            term = expr.push(TermKind::Apply(Func::Sub, [x, total][..].into()), dtype);
        }
        expr.results.extend([term, term - 1].map(|term| MapResult { term, reduction: None }));
        let [whole, totals] = [[64, 1], [1, 0]].map(|it| MapOperand::memory(dtype, it[..].into()));
        let (sizes, reduced) = ([5, 64][..].into(), [false, true][..].into());
        MapTask { expr, sizes, reduced, inputs: vec![whole.clone()], outputs: vec![whole, totals] }
    };
    let pieces = unfused::pieces(&task(DType::F16));
    let tasks = DType::ALL.map(task).into_iter().chain(pieces.into_iter().take(4));
    assert_compiles(tasks.map(|task| source_of(&task, map::share(&task), true)));
}

#[test]
fn a_batch_has_one_source_and_compiles() {
    let task = |len: usize, stride: isize| {
        let mut task = task_of_everything(DType::F16, [false, false]);
        task.inputs.truncate(3);
        let operands = task.inputs.iter_mut().chain(&mut task.outputs);
        operands.for_each(|it| it.strides = [it.strides[1].min(1) * stride][..].into());
        MapTask { sizes: [len][..].into(), reduced: [false][..].into(), ..task }
    };
    assert!(!batch::admits(&[task(8, 1), task(12, 1)]));
    assert!(!batch::admits(&[task(8, 2), task(8, 2)]));
    assert!(!batch::admits(&vec![task(8, 1); 100]));
    let tasks = [task(8, 1), task(1 << 20, 1)];
    assert!(batch::admits(&tasks));
    let [short, long] = tasks.map(|task| {
        let share = map::share(&task);
        let printed = map_source::print_batch(&Pattern::of(&task, share, true), 2);
        (printed.source, map_pattern::values(&printed.constants, &task, share.lanes))
    });
    assert_eq!((short.1, long.1), (vec![1], vec![1 << 17]));
    assert_eq!(short.0, long.0);
    assert_compiles([short.0]);
}
