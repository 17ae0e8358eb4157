"""A program for any frontend from 1.4 on, which calls all that has changed since."""

import sys

import mxnet as mx
import numpy as np
from mxnet import nd
from mxnet.contrib import quantization

assert mx.__version__ == sys.argv[1] and hasattr(mx.base._LIB, "mxrs_report")

IMAGES = np.random.RandomState(0).uniform(-1, 1, (32, 4, 4, 4)).astype("float32")
LABELS = (IMAGES[:, 0].sum((1, 2)) > 0).astype("float32")


def gluon_trains():
    network = mx.gluon.nn.HybridSequential()
    network.add(mx.gluon.nn.Conv2D(4, 3), mx.gluon.nn.BatchNorm(), mx.gluon.nn.Dense(2))
    network.initialize(mx.init.Xavier())
    network.hybridize()
    trainer = mx.gluon.Trainer(network.collect_params(), "adam", {"learning_rate": 0.05})
    loader = mx.gluon.data.DataLoader(mx.gluon.data.ArrayDataset(IMAGES, LABELS), 32)
    for _ in range(30):
        for images, labels in loader:
            with mx.autograd.record():
                loss = mx.gluon.loss.SoftmaxCELoss()(network(images), labels)
            loss.backward()
            trainer.step(32)
    assert loss.mean().asscalar() < 0.05


def trained_module():
    symbol = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    symbol = mx.sym.FullyConnected(symbol, num_hidden=2, name="dense")
    module = mx.mod.Module(mx.sym.SoftmaxOutput(symbol, name="softmax"))
    data = mx.io.NDArrayIter(IMAGES, LABELS, 32)
    module.fit(data, optimizer="adam", optimizer_params={"learning_rate": 0.05}, num_epoch=40)
    assert module.score(data, "acc")[0][1] == 1
    return module, data


def quantizes(module, data):
    data.reset()
    symbol, *parameters = quantization.quantize_model(
        module.symbol,
        *module.get_params(),
        excluded_sym_names=["dense"],
        calib_mode="naive",
        calib_data=data,
    )
    text = symbol.tojson()
    assert "quantized_conv" in text and "quantized_fully" not in text and "max_calib_range" in text
    quantized = mx.mod.Module(symbol)
    quantized.bind(data.provide_data, data.provide_label, for_training=False)
    quantized.set_params(*parameters)
    assert np.abs((quantized.predict(data) - module.predict(data)).asnumpy()).max() < 0.1


def positions_keep_their_meaning():
    x = nd.array([[0, 3], [0, 4]])
    if mx.__version__ < "1.6":
        assert nd.softmax(x, 0).asnumpy()[0, 0] == 0.5
    if mx.__version__ < "1.5":
        assert nd.norm(x, 2, 0, True).asnumpy().tolist() == [[0, 5]]
        assert nd.contrib.BilinearResize2D(x.reshape(1, 1, 2, 2), 3, 4).shape == (1, 1, 3, 4)


def mx_np_works():
    mx.npx.set_np()
    x = mx.np.arange(3)
    x.attach_grad()
    with mx.autograd.record():
        y = mx.np.broadcast_to(x, (2, 3)) + mx.np.ones_like(x) + mx.np.zeros_like(x)
    y.backward()
    assert np.array(y).tolist() == [[1, 2, 3]] * 2 and np.array(x.grad).tolist() == [2, 2, 2]
    x = mx.np.arange(100)
    # That of 1.6 returns its result, and later ones work in place.
    if (shuffled := mx.np.random.shuffle(x)) is not None:
        x = shuffled
    assert sorted(x.tolist()) == list(range(100)) != x.tolist()


mx.random.seed(0)
gluon_trains()
module, data = trained_module()
quantizes(module, data)
positions_keep_their_meaning()
if mx.__version__ >= "1.6":
    assert "_sg_mkldnn_conv" in module.symbol.optimize_for("MKLDNN", option="unused").tojson()
    mx_np_works()
