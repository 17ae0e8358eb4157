//! Tests of the passes: each traces a graph and checks the printed result.

use base::{DType, Device, Type};
use ir::{Composite, Conv, Graph, Scan, Val, Window};

use crate::passes::Compiler;
use crate::{Request, requests, scheduler};

fn traced(shapes: &[&[usize]], body: impl FnOnce(&[Val]) -> Vec<Val>) -> Graph {
    let input = |shape: &&[usize]| Val::input(Type::new(DType::F32, shape));
    ir::trace(|| Ok(body(&shapes.iter().map(input).collect::<Vec<_>>()))).unwrap()
}

fn cpu() -> Compiler {
    Compiler::new(Device::Cpu, true).unwrap()
}

/// The steps that compute a graph on the CPU.
fn steps(graph: Graph, is_weight: &[bool]) -> String {
    let (graph, _) = cpu().lower(cpu().simplify(graph).unwrap(), is_weight, &[]).unwrap();
    scheduler::schedule(&graph, graph.outputs.len(), cpu()).unwrap().to_string()
}

/// The gradients of the first output with respect to every input.
fn gradients(graph: Graph) -> Graph {
    let graph = graph.differentiable().unwrap();
    let joint = ir::differentiate(&graph, &graph.outputs[..1], &vec![true; graph.inputs.len()]);
    cpu().simplify(joint.unwrap().graph).unwrap().pruned()
}

#[track_caller]
fn assert_prints(printed: impl ToString, expected: &str) {
    let printed = printed.to_string();
    let lines = |text: &str| text.trim().lines().map(|it| it.trim().to_owned()).collect::<Vec<_>>();
    assert!(lines(&printed) == lines(expected), "it prints\n{printed}");
}

#[test]
fn a_spelled_out_softmax_is_matched() {
    let spelled = |x: &[Val]| {
        let weights = (x[0] - x[0].max(&[1])).exp();
        [weights / weights.sum(&[1]), weights]
    };
    let graph = traced(&[&[2, 40]], |x| spelled(x)[..1].to_vec());
    assert_prints(
        graph.with_composites().unwrap(),
        "%0 = input : float32[2,40]
         %1 = softmax(1) %0 : float32[2,40]
         return %1",
    );
    let with_weights = traced(&[&[2, 40]], |x| spelled(x).to_vec());
    assert_eq!(with_weights.clone().with_composites().unwrap(), with_weights);
}

#[test]
fn a_relu_joins_the_normalisation_before_it() {
    let graph = traced(&[&[4, 3], &[1, 3]], |x| {
        let standardize = Composite::Standardize { axes: [0][..].into(), rectified: false };
        vec![standardize.apply(&[x[0], x[1], x[1], x[1], x[1]])[0].relu()]
    });
    assert_prints(
        graph.with_composites().unwrap(),
        "%0 = input : float32[4,3]
         %1 = input : float32[1,3]
         %2 = standardize_relu(0) %0 %1 %1 %1 %1 : float32[4,3]
         return %2",
    );
}

#[test]
fn a_composite_is_inlined_unless_the_backend_has_a_kernel() {
    let along = |axis| steps(traced(&[&[40, 40]], |x| vec![x[0].softmax(axis)]), &[]);
    assert_prints(along(1), "out0 = softmax(1) in0");
    assert_prints(
        along(0),
        "tmp1 = map { reduce_max($0) } in0
         tmp2 tmp3 = map { t3 = exp(sub($0, $1)); t3; reduce_sum(t3) } in0 tmp1
         out0 = map { div($0, $1) } tmp2 tmp3",
    );
}

#[test]
fn a_convolution_takes_in_a_scale_only_with_fixed_weights() {
    let graph = traced(&[&[1, 5, 16], &[16, 1, 16], &[16]], |x| {
        let y = x[0].conv(x[1], &Conv { window: Window::unit(), groups: 1 });
        vec![(y * x[2] + x[0]).relu()]
    });
    assert_prints(
        steps(graph.clone(), &[false, true, true]),
        "tmp3 = map { $0 } constant(0.0)
         tmp4 = map { mul($0, $1) } in1 in2
         tmp5 = map { $0 } tmp4
         out0 = packed_conv(1)+bias+residual+clamp(0,inf) in0 tmp5 tmp3 in0",
    );
    assert_prints(
        steps(graph, &[]),
        "tmp3 = map { $0 } in1
         tmp4 = packed_conv(1) in0 tmp3
         out0 = map { relu(add(mul($0, $1), $2)) } tmp4 in2 in0",
    );
}

#[test]
fn an_integer_convolution_takes_in_its_requantisation() {
    let graph = ir::trace(|| {
        let input = |dtype, shape: &[usize]| Val::input(Type::new(dtype, shape));
        let (x, filter) = (input(DType::U8, &[1, 5, 8]), input(DType::I8, &[4, 1, 8]));
        let conv = Conv { window: Window::unit(), groups: 1 };
        let sums = x.integer_conv(filter, input(DType::I32, &[4]), &conv);
        let scaled = (sums.cast(DType::F32) * input(DType::F32, &[4])).clip(0, 255);
        Ok(vec![ir::Func::RoundHalfEven.apply(&[scaled]).cast(DType::U8)])
    });
    let (graph, _) = crate::epilogue::absorb(graph.unwrap(), &[], &[], cpu().backend).unwrap();
    assert_prints(&graph[graph.outputs[0]].prim, "conv(1 into int32)+start+scale+bias+limits");
}

#[test]
fn dense_layers_with_one_input_become_one_product() {
    let graph =
        traced(&[&[2, 4], &[4, 8], &[4, 16]], |x| vec![x[0].matmul(x[1]), x[0].matmul(x[2])]);
    assert_prints(
        crate::siblings::merge(graph, &[false, true, true], cpu().backend).unwrap(),
        "%0 = input : float32[2,4]
         %1 = input : float32[4,8]
         %2 = input : float32[4,16]
         %3 = permute(1,0) %1 : float32[8,4]
         %4 = permute(1,0) %2 : float32[16,4]
         %5 = concat(0) %3 %4 : float32[24,4]
         %6 = permute(1,0) %5 : float32[4,24]
         %7 = matmul %0 %6 : float32[2,24]
         %8 = slice(0:2,0:8) %7 : float32[2,8]
         %9 = slice(0:2,8:24) %7 : float32[2,16]
         return %8 %9",
    );
}

#[test]
fn the_gradients_of_slices_are_concatenated() {
    let graph = traced(&[&[2, 4]], |x| vec![x[0].narrow(1, 0, 2) * x[0].narrow(1, 2, 2)]);
    assert_prints(
        steps(gradients(graph), &[]),
        "out0 = map { mul($0, $1) } in1 in0
         out0 = map { mul($0, $1) } in1 in0",
    );
}

#[test]
fn a_scatter_onto_zeros_is_added_in_place() {
    let graph = traced(&[&[1, 3, 1], &[1, 3, 2]], |x| {
        vec![Val::zeros(DType::F32, &[1, 100, 2]).scatter(x[0], x[1], true)]
    });
    assert_prints(
        requests::apply(&graph, &[Request::Add]).unwrap().pruned(),
        "%0 = input : float32[1,3,1]
         %1 = input : float32[1,3,2]
         %2 = cast %0 : int64[1,3,1]
         %3 = input : float32[1,100,2]
         %4 = scatter_add %3 %2 %1 : float32[1,100,2]
         return %4",
    );
}

/// `state = tanh(row × a + state × exp(b))`, beside a count of the steps that nothing reads.
fn recurrence(x: &[Val]) -> Vec<Val> {
    let states = [x[1], Val::zeros(DType::I64, &[])];
    let scan =
        Scan { steps: 7, states: &states, sliced: &x[..1], invariants: &x[2..], ..Scan::default() };
    let step = |states: &[Val], rows: &[Val], weights: &[Val]| {
        let sum = rows[0].matmul(weights[0]) + states[0].matmul(weights[1].exp());
        Ok(vec![sum.tanh(), states[1] + 1])
    };
    vec![scan.run(step).unwrap().1[0]]
}

const RECURRENCE: &[&[usize]] = &[&[7, 2, 4], &[2, 3], &[4, 3], &[3, 3]];

#[test]
fn a_loop_keeps_only_what_depends_on_its_state() {
    assert_prints(
        cpu().simplify(traced(RECURRENCE, recurrence)).unwrap().pruned(),
        "%0 = input : float32[7,2,4]
         %1 = input : float32[2,3]
         %2 = input : float32[4,3]
         %3 = input : float32[3,3]
         %4 = exp %3 : float32[3,3]
         %5 = reshape %0 : float32[14,4]
         %6 = matmul %5 %2 : float32[14,3]
         %7 = reshape %6 : float32[7,2,3]
         %8 = loop(steps=7 states=1 sliced=1) %1 %7 %4
             %0 = input : float32[2,3]
             %1 = input : float32[2,3]
             %2 = input : float32[3,3]
             %3 = matmul %0 %2 : float32[2,3]
             %4 = add %1 %3 : float32[2,3]
             %5 = tanh %4 : float32[2,3]
             return %5
         %9 = result(1) %8 : float32[7,2,3]
         return %9",
    );
}

#[test]
fn a_loops_derivative_multiplies_out_the_gradients_of_its_weights_once() {
    let graph = gradients(traced(RECURRENCE, recurrence));
    let bodies = graph.nodes.iter().filter_map(|node| match &node.prim {
        ir::Prim::Loop(looped) if looped.reverse => Some(format!("{looped}\n{}", looped.body)),
        _ => None,
    });
    assert_prints(
        bodies.collect::<String>(),
        "loop(steps=7 states=1 sliced=2 reverse)
         %0 = input : float32[2,3]
         %1 = input : float32[2,3]
         %2 = input : float32[2,3]
         %3 = input : float32[3,3]
         %4 = add %0 %1 : float32[2,3]
         %5 = square %2 : float32[2,3]
         %6 = constant(1.0) : float32[]
         %7 = sub %6 %5 : float32[2,3]
         %8 = mul %4 %7 : float32[2,3]
         %9 = permute(1,0) %3 : float32[3,3]
         %10 = matmul %8 %9 : float32[2,3]
         return %10 %8",
    );
}

#[test]
fn large_weights_are_packed_only_for_more_than_one_row() {
    let of_rows = |rows| {
        steps(
            traced(&[&[rows, 8], &[512, 8]], |x| vec![x[0].matmul(x[1].transposed())]),
            &[false, true],
        )
    };
    assert_prints(of_rows(1), "out0 = matmul in0 in1");
    assert_prints(
        of_rows(2),
        "tmp2 = map { $0 } in1
         out0 = packed_conv(1) in0 tmp2",
    );
}

#[test]
fn a_stride_moves_back_into_the_convolution_before() {
    let conv = |x: Val, filter: Val, stride: usize| {
        let window = Window { stride: [stride][..].into(), ..Window::dense(&[filter.dim(1)]) };
        x.conv(filter, &Conv { window, groups: 1 })
    };
    let graph = traced(&[&[1, 9, 4], &[4, 3, 4], &[1, 7, 4], &[4, 1, 4]], |x| {
        vec![conv(conv(x[0], x[1], 1) + x[2], x[3], 2)]
    });
    assert_prints(
        crate::thinning::thin(graph).unwrap(),
        "%0 = input : float32[1,9,4]
         %1 = input : float32[4,3,4]
         %2 = input : float32[1,7,4]
         %3 = input : float32[4,1,4]
         %4 = conv(3 stride=2) %0 %1 : float32[1,4,4]
         %5 = slice(0:1,0:8:2,0:4) %2 : float32[1,4,4]
         %6 = add %4 %5 : float32[1,4,4]
         %7 = conv(1) %6 %3 : float32[1,4,4]
         return %7",
    );
}

#[test]
fn channels_stay_last_through_enlarging_and_padding() {
    let channels_last = |body: fn(Val) -> Val| {
        let graph =
            traced(&[&[2, 5, 6, 8]], |x| vec![body(x[0].move_axis(3, 1)).move_axis(1, 3).relu()]);
        let schedule = scheduler::schedule(&graph, 1, cpu()).unwrap();
        let mut arrays =
            schedule.steps.iter().flat_map(|step| step.inputs.iter().chain(&step.outputs));
        arrays.all(|view| view.shape.iter().zip(&view.strides).any(|axis| axis == (&8, &1)))
    };
    assert!(channels_last(|x| {
        x.expand(3).expand(5).broadcast_to(&[2, 8, 5, 2, 6, 2]).reshape(&[2, 8, 10, 12])
    }));
    assert!(channels_last(|x| Val::concat(&[x.narrow(3, 0, 1), x], 3)));
}
