"""The profiler's trace and totals."""

import os
import subprocess
import sys

import pytest

from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, noise
from support.processes import assert_works_in_a_child
from support.profiling import Profile, profiled

profiler = mx.profiler


@pytest.fixture
def profiling(tmp_path):
    return lambda **settings: profiled(tmp_path / "trace.json", **settings)


def track_of(device):
    return f"{device.device_type}/0"


def test_each_imperative_call_is_one_operator(profiling, device):
    x = nd.array(noise(40, 30))
    x.attach_grad()
    with profiling() as profile:
        with mx.autograd.record():
            y = nd.softmax(nd.softmax(x))
        y.backward()
    counts = {name: row["Count"] for name, row in profile.operators.items()}
    assert counts["softmax"] == counts["_backward_softmax"] == 2
    assert [it.track for it in profile.slices("softmax")] == [track_of(device)] * 2


@pytest.mark.parametrize("training", [False, True])
def test_fused_operators_are_each_named(profiling, device, training):
    net, images = classifier_block(), nd.array(noise(2, 3, 8, 8))
    net.hybridize()

    def run():
        with mx.autograd.record() if training else mx.autograd.pause():
            scores = net(images)
        if training:
            scores.backward()

    run()
    with profiling() as profile:
        run()
    wanted = {"Convolution": 2, "BatchNorm": 1, "Activation": 1, "Pooling": 1, "FullyConnected": 1}
    if training:
        wanted.update({f"_backward_{name}": count for name, count in wanted.items()})
    assert {name: profile.operators[name]["Count"] for name in wanted} == wanted
    nodes = {it.args["node"] for it in profile.slices("Convolution")}
    assert nodes == {"net_conv0_fwd", "net_conv1_fwd"}
    assert any("BatchNorm" in it.args.get("fused", "") for it in profile.slices("Activation"))


def test_a_kernel_is_not_named_after_the_layer_that_follows_it(profiling):
    net, images = classifier_block(), nd.array(noise(2, 3, 8, 8))
    net.hybridize()
    with profiling() as profile:
        net(images)
    (activation,) = profile.slices("Activation")
    assert activation.args["fused"] == "Convolution + BatchNorm + Activation"


def test_a_fused_kernels_time_is_counted_once(profiling, device):
    x = mx.sym.var("x")
    chain = nd.CachedOp(mx.sym.tanh(mx.sym.exp(x)).reshape(-1))
    data = nd.ones((1000, 1000))
    with profiling() as profile:
        chain(data)
    (first,), (second,) = profile.slices("exp"), profile.slices("tanh")
    assert (first.start, first.duration) == (second.start, second.duration)
    total = sum(profile.operators[name]["Total"] for name in ("exp", "tanh", "Reshape"))
    assert total == pytest.approx(first.duration / 1000, abs=1e-3)


def test_slices_in_a_lane_nest_as_perfetto_requires(profiling, device):
    domain, net = profiler.Domain("mine"), classifier_block()
    first, second = domain.new_task("first"), domain.new_frame("second")
    net.hybridize()
    with profiling() as profile:
        first.start()
        second.start()
        net(nd.array(noise(2, 3, 8, 8))).asnumpy()
        first.stop()
        second.stop()
    lanes = {}
    for it in sorted(profile.slices(), key=lambda it: (it.start, -it.duration)):
        ends = [end for end in lanes.get(it.lane, []) if end > it.start + 1e-3]
        assert all(it.start + it.duration <= end + 1e-3 for end in ends), it
        lanes[it.lane] = [*ends, it.start + it.duration]
    assert {it.track for it in profile.slices("second")} == {"mine"}


def test_settings_choose_what_is_recorded(profiling):
    graph = nd.CachedOp(mx.sym.sin(mx.sym.var("x")))

    def recorded(**settings):
        with profiling(**settings) as profile:
            graph(nd.cos(nd.ones(3)))
        names = {event["name"] for event in profile.events}
        return names & {"sin", "cos", "Memory: cpu/0", "MXImperativeInvokeEx"}

    everything = recorded()
    assert len(everything) == 4
    assert everything - recorded(profile_symbolic=False) == {"sin"}
    assert everything - recorded(profile_imperative=False) == {"cos"}
    assert everything - recorded(profile_memory=False) == {"Memory: cpu/0"}
    assert everything - recorded(profile_api=False) == {"MXImperativeInvokeEx"}


def test_memory_in_use(profiling, device):
    with profiling() as profile:
        nd.empty(1 << 20)
    row = profile.totals["Memory"]["Device Storage"][f"Memory: {track_of(device)}"]
    assert row["Max"] - row["Min"] == pytest.approx((4 << 20) / 1000)


def test_the_file_is_whole_after_every_dump(profiling, tmp_path):
    with profiling(continuous_dump=True):
        for count in (1, 2, 3):
            nd.sqrt(nd.ones(1))
            profiler.dump(finished=False)
            assert len(Profile(tmp_path / "trace.json").slices("sqrt")) == count


def test_a_file_that_is_taken_away_starts_again(profiling):
    with profiling() as profile:
        nd.sqrt(nd.ones(1))
        profiler.dump(finished=False)
        profile.path.unlink()
        nd.exp(nd.ones(1))
    assert [it.track for it in profile.slices("exp")] == ["cpu/0"]


def test_a_failed_dump_names_the_file_and_loses_nothing(tmp_path):
    with profiled(tmp_path / "later/trace.json", continuous_dump=False) as profile:
        nd.sqrt(nd.ones(1))
        with pytest.raises(MXNetError, match="later/trace.json"):
            profiler.dump(finished=False)
        (tmp_path / "later").mkdir()
    assert len(profile.slices("sqrt")) == 1


def test_awkward_names_stay_valid_json(profiling):
    name = 'a "quoted"\\ name\n'
    with profiling() as profile:
        counter = profiler.Domain(name).new_counter(name, 5000)
        counter -= 2000
    assert profile.totals["Time"][name][name] == dict(Count=2, Total=3, Min=3, Max=5, Avg=4)
    assert [it["args"][name] for it in profile.events if it["ph"] == "C"] == [5000, 3000]


def test_a_forked_child_leaves_the_trace_alone(profiling):
    def compute_and_end():
        nd.sqrt(nd.ones(1))
        mx.base._notify_shutdown()

    with profiling() as profile:
        assert_works_in_a_child(compute_and_end)
    assert not profile.slices("sqrt")


def test_the_environment_starts_it_and_exit_saves_it(tmp_path):
    settings = {"MXNET_PROFILER_AUTOSTART": "1", "MXNET_PROFILER_MODE": "1"}
    settings["PYTHONPATH"] = os.pathsep.join([os.environ["PYTHONPATH"], *sys.path])
    program = "from support.frontend import nd; nd.sqrt(nd.ones(1))"
    subprocess.check_call(
        [sys.executable, "-c", program], cwd=tmp_path, env={**os.environ, **settings}
    )
    assert len(Profile(tmp_path / "profile.json").slices("sqrt")) == 1


@pytest.mark.gpu
def test_gpu_times_are_the_devices_own(profiling):
    """The host only queues the products, so on the device they end after its last call does."""
    square = nd.ones((4096, 4096), mx.gpu(), "float64")
    nd.dot(square, square).wait_to_read()
    with profiling() as profile:
        for _ in range(20):
            nd.dot(square, square)
    products, calls = profile.slices("dot"), profile.slices("MXImperativeInvokeEx")
    assert {it.track for it in products} == {"gpu/0"} and len(products) == 20
    assert products[-1].start > calls[-1].start + calls[-1].duration
