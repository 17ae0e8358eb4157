"""Every check that applies to every operator. A new operator adds to `samples/`, not here."""

from functools import lru_cache
from itertools import cycle, islice

import numpy as np
import pytest

from samples import SAMPLES
from support import harness, inference, registry
from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.harness import CASES, STALE, assert_same, run
from support.oracle import original

# A sample's inputs are dense arrays of numbers. Operators that take anything else
# are tested in these files.
TESTED_ELSEWHERE = {
    "test_custom.py": {"Custom", "_Native", "_NDArray"},
    "test_control_flow.py": {"_foreach", "_while_loop", "_cond"},
    "test_decoding.py": {"_cvimdecode", "_cvimread"},
    "test_graph_sampling.py": {
        "_contrib_edge_id",
        "_contrib_dgl_adjacency",
        "_contrib_dgl_subgraph",
        "_contrib_dgl_graph_compact",
        "_contrib_dgl_csr_neighbor_uniform_sample",
        "_contrib_dgl_csr_neighbor_non_uniform_sample",
    },
    "test_graphs.py": {"_CachedOp", "_CachedOpThreadSafe"},
    "test_quantization.py": {
        f"_sg_mkldnn_{layer}"
        for layer in ("conv", "fully_connected", "selfatt_qk", "selfatt_valatt")
    },
    "test_sparse.py": {"_sparse_retain", "_contrib_getnnz"},
}

ONE_DTYPE = [case for case in CASES if case.dtype == case.sample.dtypes[0]]
RANDOM = [case for case in CASES if case.sample.random]
SYMBOLIC = [case for case in CASES if case.sample.symbolic]
STATIC = [case for case in ONE_DTYPE if case.sample.symbolic and not case.sample.dynamic]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=str)


def each_route(cases):
    return pytest.mark.parametrize(
        ("case", "route"),
        [
            pytest.param(case, route, id=f"{case}-{route.__name__}")
            for case in cases
            for route in harness.routes(case)
        ],
    )


@lru_cache(maxsize=4)
def expected(case):
    return original(harness.expected, case)


def test_every_operator_has_a_sample():
    sampled = {registry.metadata(sample.operator).name for sample in SAMPLES}
    assert set(registry.operators()) - sampled == set().union(*TESTED_ELSEWHERE.values())


def signature(name):
    return registry.metadata(name)[:3], registry.operators()[registry.metadata(name).name]


@pytest.mark.original
@pytest.mark.parametrize("name", sorted(registry.operators()))
def test_metadata_equals_the_originals(name):
    assert signature(name) == original(signature, name)


@pytest.mark.original
@each_route([case for case in CASES if not case.sample.random])
def test_values_and_gradients(case, route):
    assert_same(case, run(case, route), expected(case))


@pytest.mark.gpu
@each_route(CASES)
def test_gpu_equals_cpu(case, route):
    assert_same(case, run(case, route, device="gpu"), run(case, route))


@each_route([case for case in ONE_DTYPE if case.differentiated() and not case.sample.random])
def test_forward_alone_gives_the_same_values(case, route, device):
    """With nothing to save for backward, the library may choose other kernels."""
    alone = run(case, route, device=device.device_type, requests={})
    recorded = run(case)._replace(gradients={})
    keeps_statistics = any(part in case.sample.operator for part in ("BatchNorm", "KLSparseReg"))
    if keeps_statistics and device.device_type == "cpu":
        recorded = recorded._replace(inputs=case.inputs())
    assert_same(case, alone, recorded)


# Inference


@each(STATIC)
def test_inferred_shapes_are_the_real_ones(case):
    result = run(case, requests={})
    shapes = dict(zip(harness.input_names(case.sample), (array.shape for array in result.inputs)))
    with mx.np_shape(case.sample.numpy):
        _, outputs, _ = harness.symbol_of(case.sample).infer_shape(**shapes)
    assert outputs == [output.shape for output in result.outputs]


@each(SYMBOLIC)
def test_inferred_dtypes_are_the_real_ones(case):
    assert harness.output_dtypes(case) == [out.dtype for out in run(case, requests={}).outputs]


@pytest.mark.original
@pytest.mark.parametrize("kind", ["shape", "dtype"])
@each([case for case in STATIC if not (case.sample.reference or case.sample.updates)])
def test_inputs_are_inferred_wherever_the_original_infers_them(case, kind):
    question = case, kind, inference.describe(run(case, requests={}).outputs[0], kind)
    theirs = original(inference.rightly_inferred, *question)
    missed = theirs - inference.rightly_inferred(*question)
    assert not missed, [f"{name} from {known}" for known, name in sorted(missed)]


# Write requests


@each([case for case in SYMBOLIC if not case.sample.dynamic])
def test_out_is_overwritten(case, device):
    options = {"device": device.device_type, "requests": {}}
    want = run(case, **options)
    got = run(case, destinations=lambda _: list(map(harness.stale_like, want.outputs)), **options)
    assert_same(case, got, want)


def aliasings(case, result):
    """Ways to pair outputs with inputs of their shape and dtype: each input gets a turn."""
    free = [at for at, data in enumerate(case.sample.inputs) if not data.mutated]
    kinds = [(array.shape, array.dtype) for array in result.inputs]
    found = set()
    for first in range(len(free)):
        candidates, chosen = free[first:] + free[:first], []
        for output in result.outputs:
            fitting = [at for at in candidates if kinds[at] == (output.shape, output.dtype)]
            chosen.append(next((at for at in fitting if at not in chosen), None))
        found.add(tuple(chosen))
    return found


@each([case for case in STATIC if case.sample.inputs])
def test_out_may_be_an_input(case, device):
    options = {"device": device.device_type, "requests": {}}
    want = run(case, **options)
    for aliasing in aliasings(case, want):
        pairs = list(zip(aliasing, want.outputs))

        def destinations(inputs, pairs=pairs):
            return [harness.stale_like(out) if at is None else inputs[at] for at, out in pairs]

        after = [dict(pairs).get(at, array) for at, array in enumerate(want.inputs)]
        got = run(case, destinations=destinations, **options)
        assert_same(case, got, want._replace(inputs=after))


def outcome(request, gradient):
    stale = np.full_like(gradient, STALE)
    return np.asarray({"add": stale + gradient, "null": stale, "write": gradient}[request])


@each_route([case for case in ONE_DTYPE if case.differentiated()])
def test_gradient_requests(case, route, device):
    """Each input in turn is added to, skipped and written, beside other requests."""
    written = run(case, route, device=device.device_type)
    for shift in range(3):
        turn = islice(cycle(["add", "null", "write"]), shift, None)
        requests = dict(zip(case.differentiated(), turn))
        if set(requests.values()) == {"null"}:
            continue
        gradients = {at: outcome(requests[at], value) for at, value in written.gradients.items()}
        got = run(case, route, device=device.device_type, requests=requests)
        assert_same(case, got, written._replace(gradients=gradients))


# Random operators


@each_route(RANDOM)
def test_distribution(case, route):
    want = case.sample.random
    drawn = run(case, route).outputs[0].astype("float64").ravel()
    # Five standard errors, counting only independent draws: `axes` shares one along those axes.
    shared = np.prod([case.inputs()[0].shape[at] for at in case.sample.parameters.get("axes", ())])
    margin = 5 / np.sqrt(drawn.size / shared)
    assert drawn.mean() == pytest.approx(want.mean, abs=margin * want.std)
    assert drawn.std() == pytest.approx(want.std, rel=margin)
    assert want.low <= drawn.min() and drawn.max() <= want.high
    standard = (drawn - drawn.mean()) / drawn.std()
    if want.kurtosis:
        assert np.mean(standard**4) == pytest.approx(want.kurtosis, abs=5 * margin)
    if shared == 1:
        assert abs(np.mean(standard[1:] * standard[:-1])) < margin, "neighbours are correlated"


@each_route(RANDOM)
def test_the_seed_decides_the_draw(case, route, device):
    first, again, other = (
        run(case, route, device=device.device_type, seed=seed).outputs[0] for seed in (1, 1, 2)
    )
    assert_equal(again, first)
    assert not np.array_equal(other, first)


@each_route([case for case in RANDOM if case.differentiated()])
def test_backward_reuses_the_draw(case, route):
    """These operators multiply each element by a random factor, which is then its derivative."""
    result = run(case, route)
    output = result.outputs[0]
    head = case.head(0, output.shape, output.dtype)
    assert_close(result.gradients[0], head * output / result.inputs[0])


def monitored_input(case):
    names = []
    with mx.np_shape(case.sample.numpy):
        # The original refuses a graph that would need a gradient which an operator lacks.
        blocked = mx.sym.Group(list(map(mx.sym.BlockGrad, harness.symbol_of(case.sample))))
        operator = nd.CachedOp(blocked, [("inline_limit", 0)])
        operator._register_op_hook(lambda name, *_: names.append(name.decode()), True)
        operator(*map(harness.to_device, case.inputs()))
        nd.waitall()
    return names[0].rpartition("_")[2]


def is_plain_and_unary(sample):
    return len(sample.inputs) == 1 and sample.inputs[0].label != "scalar" and not sample.reference


@pytest.mark.original
@each({it.sample.operator: it for it in STATIC[::-1] if is_plain_and_unary(it.sample)}.values())
def test_a_monitor_names_a_lone_input_as_the_original_does(case):
    assert monitored_input(case) == original(monitored_input, case)
