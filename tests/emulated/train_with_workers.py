"""An ordinary Gluon script, whose batches come from two worker processes."""

import mxnet as mx
import numpy as np
from mxnet import gluon


def add_noise(image):
    return image + mx.nd.random.normal(scale=0.5, shape=image.shape)


def main():
    """Each class is a bright row of its own."""
    mx.random.seed(0)
    labels = np.arange(400) % 8
    images = mx.nd.array(np.eye(8)[labels]).reshape(-1, 1, 8, 1).tile((1, 1, 1, 8))
    data = gluon.data.ArrayDataset(images, labels.astype("float32")).transform_first(add_noise)
    loader = gluon.data.DataLoader(data, batch_size=20, shuffle=True, num_workers=2)

    network = gluon.nn.HybridSequential()
    network.add(gluon.nn.Conv2D(8, 3, padding=1, activation="relu"), gluon.nn.Dense(8))
    network.initialize(mx.init.Xavier())
    network.hybridize()
    trainer = gluon.Trainer(network.collect_params(), "adam", {"learning_rate": 0.01})
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    for _ in range(3):
        accuracy = mx.metric.Accuracy()
        for batch, truth in loader:
            with mx.autograd.record():
                scores = network(batch)
                loss = cross_entropy(scores, truth)
            loss.backward()
            trainer.step(len(batch))
            accuracy.update(truth, scores)
    print(accuracy.num_inst, accuracy.get()[1])


if __name__ == "__main__":
    main()
