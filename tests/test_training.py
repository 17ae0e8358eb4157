"""Whole training runs: their losses follow the original's, in no more memory."""

import re
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import classifier_block, nn, noise
from support.oracle import ORIGINAL, in_new_process, original_as_shipped

STEPS, WORDS, BATCH = 50, 30, 8
# Rounding differences grow from step to step.
LOSS_TOLERANCE = 1e-4


class Seeded(mx.init.Initializer):
    """The same values in either library."""

    def __call__(self, name, array):
        array[:] = 0.3 * noise(*array.shape, seed=array.size)


def sentences(step, length):
    """Each word mostly follows from the one before. The shape is (batch, length + 1)."""
    generator = np.random.RandomState(step)
    strides = generator.choice([1, 1, 1, 2], (BATCH, length + 1))
    return nd.array((generator.randint(WORDS, size=(BATCH, 1)) + strides.cumsum(1)) % WORDS)


def language_model():
    embedding, decoder = nn.Embedding(WORDS, 16), nn.Dense(WORDS, flatten=False, in_units=24)
    lstm = mx.gluon.rnn.LSTM(24, num_layers=2, layout="NTC", input_size=16)
    model = nn.HybridSequential()
    model.add(embedding, lstm, decoder)
    model.initialize(ctx=mx.current_context())
    model.hybridize()
    parameters = model.collect_params()
    for seed, parameter in enumerate(parameters.values()):
        parameter.set_data(nd.array(0.3 * noise(*parameter.shape, seed=seed)))
    trainer = mx.gluon.Trainer(parameters, "adam", {"learning_rate": 0.02})
    state = lstm.begin_state(BATCH, ctx=mx.current_context())
    for step in range(STEPS):
        text = sentences(step, 12)
        with mx.autograd.record():
            hidden, state = lstm(embedding(text[:, :-1]), [part.detach() for part in state])
            loss = mx.gluon.loss.SoftmaxCELoss()(decoder(hidden), text[:, 1:]).mean()
        loss.backward()
        mx.gluon.utils.clip_global_norm([p.grad() for p in parameters.values()], 0.25)
        trainer.step(1)
        yield loss.asscalar()


def fit_batch(module, batch):
    module.forward_backward(batch)
    module.update()
    metric = mx.metric.CrossEntropy()
    module.update_metric(metric, batch.label)
    return metric.get()[1]


def bucketing_module():
    cell = mx.rnn.GRUCell(24, prefix="gru_")

    def unrolled(length):
        words = mx.sym.Embedding(mx.sym.var("data"), input_dim=WORDS, output_dim=16, name="words")
        hidden, _ = cell.unroll(length, words, merge_outputs=True)
        scores = mx.sym.FullyConnected(hidden.reshape((-1, 24)), num_hidden=WORDS, name="scores")
        output = mx.sym.SoftmaxOutput(scores, mx.sym.var("label").reshape((-1,)))
        return output, ["data"], ["label"]

    def shapes(length):
        return [("data", (BATCH, length))], [("label", (BATCH, length))]

    module = mx.mod.BucketingModule(unrolled, 9, context=mx.current_context())
    module.bind(*shapes(9))
    module.init_params(Seeded())
    module.init_optimizer(optimizer_params={"learning_rate": 0.1, "momentum": 0.9})
    for step in range(STEPS):
        length = [4, 9, 6][step % 3]
        text, (data, label) = sentences(step, length), shapes(length)
        batch = mx.io.DataBatch([text[:, :-1]], [text[:, 1:]], 0, None, length, data, label)
        yield fit_batch(module, batch)


def sparse_linear_model():
    features, batch = 500, 64
    weight = mx.sym.var("weight", stype="row_sparse", shape=(features, 2))
    scores = mx.sym.sparse.dot(mx.sym.var("data", stype="csr"), weight)
    scores = mx.sym.broadcast_add(scores, mx.sym.var("bias", shape=(2,)))
    module = mx.mod.Module(
        mx.sym.SoftmaxOutput(scores, name="softmax"), context=mx.current_context()
    )
    module.bind([("data", (batch, features))], [("softmax_label", (batch,))])
    module.init_params(arg_params={
        "weight": nd.array(0.1 * noise(features, 2)).tostype("row_sparse"), "bias": nd.zeros(2)
    })  # fmt: skip
    module.init_optimizer(mx.kv.create("local"), "adam", {"learning_rate": 0.05, "wd": 1e-3})
    for step in range(STEPS):
        rows = (noise(batch, features, seed=step) > 0.96).astype("float32")
        labels = nd.array(rows @ noise(features, seed=99) > 0)
        examples = mx.io.DataBatch([nd.array(rows).tostype("csr")], [labels])
        module.prepare(examples, lambda examples: {"weight": examples.data[0].indices})
        yield fit_batch(module, examples)


RUNS = [language_model, bucketing_module, sparse_linear_model]


def losses(run, device="cpu"):
    with mx.Context(device):
        return np.array(list(run()))


def check_curve(got, want, record_property):
    error = np.abs(got / want - 1).max()
    record_property("loss", f"{got[0]:.3f} to {got[-1]:.3f}, within {error:.1e}")
    assert got[-5:].mean() < 0.7 * got[0], "it does not learn"
    assert error <= LOSS_TOLERANCE


@pytest.mark.original
@pytest.mark.parametrize("run", RUNS)
def test_the_loss_follows_the_originals(run, record_property):
    check_curve(losses(run), original_as_shipped(losses, run), record_property)


@pytest.mark.gpu
@pytest.mark.parametrize("run", RUNS)
def test_the_gpu_loss_follows_the_cpus(run, record_property):
    check_curve(losses(run, "gpu"), losses(run), record_property)


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def train(network, hybridized, steps, images_of_step):
    network.hybridize(hybridized)
    trainer = mx.gluon.Trainer(network.collect_params(), "sgd", {"momentum": 0.9})
    for step in range(steps):
        trainer.set_learning_rate(1e-3 / (1 + step))
        images = images_of_step(step)
        with mx.autograd.record():
            loss = mx.gluon.loss.SoftmaxCELoss()(network(images), nd.zeros(len(images)))
        loss.backward()
        trainer.step(len(images))
        nd.waitall()
        yield


def resnet_peak(hybridized):
    network = mx.gluon.model_zoo.vision.resnet50_v1()
    network.initialize()
    list(train(network, hybridized, 3, lambda _: nd.ones((8, 3, 224, 224))))
    return megabytes("VmHWM")


def small_model_sizes(hybridized):
    steps = train(
        classifier_block(), hybridized, 1000, lambda step: nd.ones((1 + step % 4, 3, 9, 9))
    )
    return [megabytes("VmRSS") for _ in steps]


each_mode = pytest.mark.parametrize("hybridized", [False, True], ids=["imperative", "hybridized"])


@pytest.mark.long
@pytest.mark.original
@each_mode
def test_resnet_trains_in_no_more_memory_than_the_original(hybridized, record_property):
    ours = in_new_process(resnet_peak, hybridized)
    theirs = in_new_process(resnet_peak, hybridized, MXNET_LIBRARY_PATH=str(ORIGINAL))
    record_property("peak", f"{ours:.0f} MB (the original: {theirs:.0f} MB)")
    assert ours <= theirs


@each_mode
def test_memory_stays_flat(hybridized, record_property):
    sizes = in_new_process(small_model_sizes, hybridized)
    growth = sizes[-1] - sizes[100]
    record_property("growth from step 100 to 1,000", f"{growth:.2f} MB")
    assert growth < 1


@pytest.mark.parametrize("hybridized", [False, True])
@pytest.mark.parametrize("kind", ["GRU", "RNN", "LSTM"])
def test_a_recurrent_layer_stops_at_each_sequences_length(kind, hybridized, device):
    layer = getattr(mx.gluon.rnn, kind)(3, bidirectional=True, use_sequence_length=True)
    layer.initialize(mx.init.Uniform(1))
    layer.hybridize(hybridized)
    data = nd.random.uniform(shape=(4, 2, 5))
    padded = layer(data, sequence_length=nd.array([2, 4], dtype="int32"))
    alone = layer(data[:2, :1], sequence_length=nd.array([2], dtype="int32"))
    assert_close(padded[:2, :1], alone)


def unseeded_draws():
    return nd.random.uniform(shape=5).asnumpy()


def test_unseeded_runs_repeat():
    assert_equal(in_new_process(unseeded_draws), in_new_process(unseeded_draws))
