"""What the workers of tests/test_distributed.py do. Each function is a whole program."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise

BATCH, STEPS = 8, 6
OPTIMIZER = "sgd", {"learning_rate": 0.1, "momentum": 0.9}


def share_of(store, step):
    """This worker's rows of the step's batch."""
    rows = slice(store.rank, None, store.num_workers)
    labels = np.random.RandomState(step).randint(3, size=BATCH)
    return nd.array(noise(BATCH, 20, seed=step)[rows]), nd.array(labels[rows])


def train_gluon(store, kind, folder, last_words=None):
    """Resumes from the folder's checkpoint, and leaves one after each step."""
    net = mx.gluon.nn.HybridSequential(prefix="net_")
    with net.name_scope():
        if kind == "sparse":
            net.add(mx.gluon.nn.Embedding(50, 2, sparse_grad=True))
        # The second layer's weights fill a bucket.
        net.add(*(mx.gluon.nn.Dense(units, activation="tanh") for units in (1100, 1000)))
        net.add(mx.gluon.nn.Dense(3))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    first = max((int(path.stem) + 1 for path in folder.glob("*.params")), default=0)
    if first:
        net.load_parameters(str(folder / f"{first - 1}.params"))
    prepared = (lambda x: x * 24 + 25) if kind == "sparse" else (lambda x: x)
    net(prepared(share_of(store, 0)[0]))
    trainer = mx.gluon.Trainer(
        net.collect_params(), *OPTIMIZER, kvstore=store, update_on_kvstore=kind != "local update"
    )
    if first:
        trainer.load_states(str(folder / f"{first - 1}.states"))
    for step in range(first, STEPS):
        data, labels = share_of(store, step)
        with mx.autograd.record():
            loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(net(prepared(data)), labels)
        loss.backward(nd.ones_like(loss) / BATCH)
        if last_words and step == STEPS // 2 and store.rank == 1:
            last_words()
        trainer.step(1)
        if store.rank == 0:
            trainer.save_states(str(folder / f"{step}.states"))
            net.save_parameters(str(folder / f"{step}.params"))
    return {name: value.data() for name, value in net.collect_params().items()}


def train_module(store):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=30, name="hidden").tanh()
    net = mx.sym.FullyConnected(net, num_hidden=3, name="scores")
    module = mx.mod.Module(mx.sym.SoftmaxOutput(net, name="softmax"), context=mx.current_context())
    data, labels = (
        nd.concat(*it, dim=0) for it in zip(*(share_of(store, n) for n in range(STEPS)))
    )
    batches = mx.io.NDArrayIter(data, labels, BATCH // store.num_workers)
    module.fit(batches, num_epoch=2, kvstore=store, optimizer_params=OPTIMIZER[1])
    return module.get_params()[0]


def train(device, folder, kinds=("store update", "local update", "sparse", "module")):
    """Each worker saves the weights that it ends with."""
    for number, kind in enumerate(kinds):
        store = mx.kv.create(["dist_sync", "dist_device_sync", "dist_sync_device"][number % 3])
        # Module takes worker 0's weights at once, but Gluon only after the first backward pass.
        mx.random.seed(store.rank * (kind == "module"))
        checkpoints = Path(folder, kind)
        checkpoints.mkdir(parents=True, exist_ok=True)
        with mx.Context(device):
            ended = (
                train_module(store) if kind == "module" else train_gluon(store, kind, checkpoints)
            )
        nd.save(f"{checkpoints}-{store.rank}", ended)


def train_until_killed(folder):
    store = mx.kv.create("dist_sync")
    mx.random.seed(0)
    train_gluon(store, "store update", Path(folder), lambda: os.kill(os.getpid(), signal.SIGKILL))


def pulled(store, key, like):
    out = nd.zeros(like.shape, dtype=like.dtype)
    store.pull(key, out)
    return out


def use_a_store():
    store = mx.kv.create("dist_sync")
    rank, total = store.rank, sum(range(1, store.num_workers + 1))
    for key, dtype in enumerate(["float16", "float32", "float64", "int32", "uint8"]):
        own = nd.full((3, 5), rank + 1, dtype=dtype)
        store.init(key, own)
        assert_equal(pulled(store, key, own), np.ones((3, 5)))
        store.push(key, [own, own])
        assert_equal(pulled(store, key, own), np.full((3, 5), 2 * total))

    # More keys than the queue holds, while each worker reads its results at other times.
    keys, arrays = list(range(100, 1200)), [nd.array([rank + 1, key]) for key in range(1100)]
    store.init(keys, arrays)
    for key, array in zip(keys, arrays):
        store.pushpull(key, array)
        if key < 150 and key % (7 + rank) == 0:
            assert array[0] == total
    assert_equal(nd.stack(*arrays), [[total, key * store.num_workers] for key in range(1100)])

    # A push of what a queued pull writes, and a read by another thread.
    array, seen = nd.array([rank + 1, 0]), []
    store.pushpull(100, array)
    store.pushpull(101, array)
    reader = threading.Thread(target=lambda: seen.append(array.asnumpy()[0]))
    reader.start()
    reader.join()
    assert seen == [total * store.num_workers]

    rows = nd.sparse.row_sparse_array(([[1, 2]] * 2, [rank, 9]), shape=(10, 2))
    store.init(7, rows)
    store.push(7, rows)
    store.row_sparse_pull(7, out=rows, row_ids=nd.array([9, 0]))
    assert_equal(rows.data, np.outer([1, store.num_workers], [1, 2]))

    halves, one = mx.kv.create("dist_sync"), nd.ones((1, 1), dtype="float16").tostype("row_sparse")
    halves.set_optimizer(mx.optimizer.SGD(learning_rate=2**-14 / store.num_workers))
    halves.init(0, one)
    for _ in range(16):  # Each step is too small for float16.
        halves.push(0, one)
    assert pulled(halves, 0, one) == 1 - 2**-10

    store.set_gradient_compression({"type": "2bit", "threshold": 2})
    gradient = nd.array([1.5, -3, 0, 9, -1 - rank])
    store.init(8, gradient)
    store.push(8, gradient)
    assert_equal(pulled(store, 8, gradient)[:4], np.array([0, -2, 0, 2]) * store.num_workers)
    assert pulled(store, 8, gradient)[4] == -2 * (store.num_workers - 1)
    store.push(8, gradient)
    assert pulled(store, 8, gradient)[0] == 2 * store.num_workers
    store._barrier()
    print(f"worker {rank} of {store.num_workers} is done", flush=True)


def on_gpus(program, *arguments):
    """NCCL refuses workers that share a GPU, unless each seems to be on a machine of its own."""
    os.environ["NCCL_HOSTID"] = str(os.getpid())
    with mx.gpu():
        globals()[program](*arguments)


def push_during_the_backward_pass():
    """The GPU is far behind the host, so a sum that started too soon would have old gradients."""
    store, net = mx.kv.create("dist_device_sync"), mx.gluon.nn.HybridSequential()
    net.add(*(mx.gluon.nn.Dense(1536, activation="tanh", in_units=1536) for _ in range(6)))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    gradients = [it.grad() for it in net.collect_params().values()]
    keys, results = list(range(len(gradients))), []
    store.init(keys, gradients)
    data = nd.random.normal(shape=(8192, 1536))
    for step in range(8):
        sums = [nd.empty(it.shape) for it in gradients]
        with mx.autograd.record():
            outputs = net(data * (step + 1))
        outputs.backward()
        store.pushpull(keys, gradients, out=sums)
        results.append((sums, [it.copy() for it in gradients]))
    # Sums go through the host if any worker has its term there.
    check = mx.kv.create("dist_sync")
    check.init(keys, gradients)
    for sums, terms in results:
        terms = [it.as_in_context(mx.cpu()) if store.rank else it for it in terms]
        check.pushpull(keys, terms)
        for got, want in zip(sums, terms):
            assert_equal(got, want)


def disagree():
    store = mx.kv.create("dist_sync")
    with pytest.raises(MXNetError, match=r"0 initialises key 0 .*\(1,\).* 1 initialises .*\(2,\)"):
        store.init(0, nd.ones(store.rank + 1))
    store.init([0, 1], [nd.ones(2)] * 2)
    with pytest.raises(MXNetError, match="worker 0 pushes key 0 .* worker 1 pushes key 1"):
        store.push(store.rank, nd.ones(2))
        nd.waitall()
    store.push(0, nd.ones(2))
    assert_equal(pulled(store, 0, nd.ones(2)), [2, 2])
    if store.rank == 0:
        with pytest.raises(MXNetError, match="worker 0 waits at a barrier, but worker 1 has ended"):
            store._barrier()


def wait_for_a_stuck_worker():
    store = mx.kv.create("dist_sync")
    time.sleep(600 * store.rank)
    store._barrier()


def sum_halves():
    """Rounded after each term, 2048 + 1 + 1 would stay 2048; and 60000 + 60000 would overflow."""
    store = mx.kv.create("dist_device_sync")
    for key, dtype in enumerate(["float16", mx.contrib.amp.amp.bfloat16]):
        own = nd.amp_cast(nd.arange(5000) % 128 * (store.rank + 1), dtype=dtype)
        store.init(key, own)
        store.pushpull(key, own)
        want = nd.amp_cast(nd.arange(5000) % 128 * 6, dtype=dtype)
        assert_equal(*(nd.amp_cast(it, dtype="float32") for it in (own, want)))
    terms = [[2048, 1, 1], [1, 2048, 1], [1, 1, 2048], [6e4, 6e4, -6e4], [6e4, -6e4, 6e4]]
    own = nd.array(np.array(terms * 999)[:, store.rank], dtype="float16")
    store.init(9, own)
    store.pushpull(9, own)
    assert_equal(own, [2050, 2050, 2050, 6e4, 6e4] * 999)


def lose_a_worker_during_a_sum():
    """A stopped worker is as silent as one behind a failed network."""
    store, array = mx.kv.create("dist_device_sync"), nd.ones(1 << 27)
    store.init(0, nd.ones(1))
    store.pushpull(0, nd.ones(1))
    store.init(1, array)
    (array * 2).wait_to_read()  # Or loading its kernel would wait for the sum.
    store.pushpull(1, array)
    doubled = array * 2
    if store.rank:
        os.kill(os.getpid(), signal.SIGSTOP)
    for read in (doubled, array):
        with pytest.raises(MXNetError, match="a sum over the workers failed"):
            read.asnumpy()
    sys.exit("the sum was given up")
