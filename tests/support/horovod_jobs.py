"""What the workers of tests/test_horovod.py do. Each function is a whole program."""

import os
import pickle
from pathlib import Path

import horovod.mxnet as hvd
import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise

BATCH, STEPS = 12, 4
SGD = {"learning_rate": 0.1, "momentum": 0.9}
DTYPES = ["float16", "float32", "float64", "int8", "uint8", "int32", "int64"]


def on(device, program, *arguments):
    """NCCL refuses workers that share a GPU, unless each seems to be on a machine of its own."""
    os.environ["NCCL_HOSTID"] = str(os.getpid())
    hvd.init()
    with mx.Context(device):
        globals()[program](*arguments)
    print(f"worker {hvd.rank()} of {hvd.size()} is done", flush=True)


def use_the_collectives():
    assert (hvd.local_rank(), hvd.local_size()) == (hvd.rank(), hvd.size())
    assert (hvd.cross_rank(), hvd.cross_size()) == (0, 1)
    for check in [reduce, broadcast, gather, scatter, use_numpy_arrays, differ]:
        check(hvd.rank(), hvd.size())


def reduce(rank, size):
    for dtype in DTYPES:
        each = np.array([[[worker + 1, 2 * worker + 1]] for worker in range(size)], dtype)
        own = nd.array(each[rank], dtype=dtype)
        ops = {hvd.Sum: np.sum, hvd.Min: np.min, hvd.Max: np.max, hvd.Product: np.prod}
        for op, reference in {**ops, hvd.Average: np.mean}.items():
            result = hvd.allreduce(own, op=op)
            assert (result.dtype, result.context) == (own.dtype, own.context)
            assert_equal(result, reference(each, axis=0).astype(dtype))
        assert_equal(own, each[rank])
        assert hvd.allreduce_(own, False, prescale_factor=2, postscale_factor=0.5) is own
        assert_equal(own, each.sum(axis=0))
    for dtype, large in {"float16": 60000, "uint8": 250, "int64": 2**55 + 1}.items():
        assert_equal(hvd.allreduce(nd.array([large], dtype=dtype)), [large])
    ones, twos = hvd.grouped_allreduce([nd.ones(1), nd.full(3, 2)], average=False, name="pair")
    assert_equal(nd.concat(ones, twos, dim=0), np.array([1, 2, 2, 2]) * size)


def broadcast(rank, size):
    for dtype in DTYPES:
        own = nd.full((2, 3), rank + 1, dtype=dtype)
        assert_equal(hvd.broadcast(own, size - 1), np.full((2, 3), size))
        assert_equal(own, np.full((2, 3), rank + 1))
    awkward = np.array([-0.0, 0.0, np.inf, 1e-45], "float32")
    own = nd.array(awkward if rank == 0 else np.full(4, np.nan))
    assert hvd.broadcast_(own, root_rank=0).asnumpy().tobytes() == awkward.tobytes()
    assert hvd.broadcast_object({"from": rank}, size - 1) == {"from": size - 1}
    with pytest.raises(ValueError, match=f"root_rank is {size}"):
        hvd.broadcast(own, size)


def gather(rank, size):
    for first in (0, 1):
        each = [np.full((first + worker, 2), 2**55 + worker) for worker in range(size)]
        assert_equal(hvd.allgather(nd.array(each[rank], dtype="int64")), np.concatenate(each))
    assert hvd.allgather_object("x" * rank) == ["x" * worker for worker in range(size)]


def scatter(rank, size):
    received = hvd.alltoall(nd.arange(size) + 10 * rank)
    assert_equal(received, np.arange(size) * 10 + rank)
    # Each worker is sent as many rows as its rank.
    splits = list(range(size))
    received, counts = hvd.alltoall(nd.array(np.repeat(splits, splits) + 10 * rank), splits)
    assert_equal(received, np.repeat(np.arange(size) * 10 + rank, rank))
    assert_equal(counts, [rank] * size)
    share = hvd.reducescatter(nd.arange(size + 1), hvd.Sum)
    assert_equal(share, np.array_split(np.arange(size + 1) * size, size)[rank])


@mx.util.use_np
def use_numpy_arrays(rank, size):
    own = mx.np.array(rank + 1.0)
    results = [hvd.allreduce(own), hvd.allreduce(own, op=hvd.Max), hvd.broadcast(own, 0)]
    results += [hvd.allgather(own), hvd.allreduce(mx.np.ones((0, 2)))]
    results += [hvd.broadcast(mx.np.array([rank == 0, rank > 0], dtype=bool), 0)]
    wanted = [(size + 1) / 2, size, 1, np.arange(size) + 1, np.ones((0, 2)), [True, False]]
    for result, want in zip(results, wanted):
        assert isinstance(result, mx.np.ndarray)
        assert_equal(result, want)


def differ(rank, size):
    if size == 1:
        return
    own = nd.ones(rank + 1)
    with pytest.raises(MXNetError, match=r"worker 0 .*loss of shape \(1,\).* 1 .*\(2,\)"):
        hvd.allreduce_(own, name="loss")
    with pytest.raises(MXNetError, match="from worker 0 .* from worker 1"):
        hvd.broadcast(nd.ones(1), rank)
    with pytest.raises(MXNetError, match="float64.*float32"):
        hvd.broadcast_(own[:1] if rank else own.astype("float64"), 0)
    assert_equal(own, np.ones(rank + 1))
    assert_equal(hvd.allreduce(nd.ones(1), average=False), [size])


def share_of(step):
    rows = slice(hvd.rank(), None, hvd.size())
    labels = np.random.RandomState(step).randint(3, size=BATCH)
    return nd.array(noise(BATCH, 5, seed=step)[rows]), nd.array(labels[rows])


def train_gluon(make_trainer, is_sparse=False):
    """One layer's shapes are known at once, and the other's only at the first forward pass."""
    net = mx.gluon.nn.HybridSequential(prefix="net_")
    with net.name_scope():
        if is_sparse:
            net.add(mx.gluon.nn.Embedding(50, 2, sparse_grad=True))
        net.add(mx.gluon.nn.Dense(8, activation="tanh"), mx.gluon.nn.Dense(3, in_units=8))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    hvd.broadcast_parameters(net.collect_params(), root_rank=0)
    trainer = make_trainer(net.collect_params())
    for step in range(STEPS):
        data, labels = share_of(step)
        with mx.autograd.record():
            scores = net(data * 24 + 25 if is_sparse else data)
            loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(scores, labels)
        loss.backward()
        trainer.set_learning_rate(0.1 / (step + 1))
        trainer.step(len(data))
    if hvd.rank() == 0:
        net.collect_params().reset_ctx(mx.cpu())
    return {name: value.data() for name, value in net.collect_params().items()}


def train_module(optimizer):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="scores")
    module = mx.mod.Module(mx.sym.SoftmaxOutput(net, name="softmax"), context=mx.current_context())
    data, labels = (nd.concat(*it, dim=0) for it in zip(*map(share_of, range(STEPS))))
    batches = mx.io.NDArrayIter(data, labels, BATCH // hvd.size())
    module.bind(batches.provide_data, batches.provide_label)
    module.init_params(mx.init.Xavier())
    weights, states = module.get_params()
    hvd.broadcast_parameters(weights)
    module.set_params(weights, states)
    optimizer.rescale_grad = 1 / batches.batch_size
    module.init_optimizer(kvstore=None, optimizer=optimizer)
    for batch in batches:
        module.forward_backward(batch)
        module.update()
    return module.get_params()[0]


def train(folder, is_plain=False):
    """Each worker draws other weights. The plain run, without Horovod's classes, is a check."""
    trainer = mx.gluon.Trainer if is_plain else hvd.DistributedTrainer
    predivided = {} if is_plain else {"gradient_predivide_factor": 4}

    def wrapped(name, **options):
        optimizer = mx.optimizer.create(name, **options)
        if is_plain:
            return optimizer
        return pickle.loads(pickle.dumps(hvd.DistributedOptimizer(optimizer, **predivided)))

    kinds = {
        "trainer": lambda: train_gluon(lambda it: trainer(it, "sgd", SGD)),
        "predivided": lambda: train_gluon(lambda it: trainer(it, "sgd", SGD, **predivided)),
        "sparse": lambda: train_gluon(lambda it: trainer(it, "sgd"), is_sparse=True),
        "optimizer": lambda: train_gluon(lambda it: mx.gluon.Trainer(it, wrapped("nag", **SGD))),
        "module": lambda: train_module(wrapped("sgd", **SGD)),
    }
    Path(folder).mkdir(exist_ok=True)
    for kind, run in kinds.items():
        mx.random.seed(hvd.rank())
        nd.save(f"{folder}/{kind}-{hvd.rank()}", run())
    if not is_plain:
        compress()


def compress():
    weight = mx.gluon.Parameter("weight", shape=(1,), init="zeros")
    weight.initialize(ctx=[mx.cpu(0), mx.cpu(1)])
    trainer = hvd.DistributedTrainer([weight], "sgd", compression=hvd.Compression.fp16)
    for gradient in weight.list_grad():
        gradient[:] = 1 + 2**-12
    trainer.allreduce_grads()
    for gradient in weight.list_grad():
        assert_close(gradient, [2 * hvd.size()])
