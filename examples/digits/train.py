"""Trains a small convolutional network on scikit-learn's handwritten digits, and exports it.

    python train.py OUTPUT_FOLDER

This is ordinary Gluon code: only the library underneath has changed. The data is the test set
of "Optical Recognition of Handwritten Digits" (E. Alpaydin and C. Kaynak, UCI, CC BY 4.0).
"""

from __future__ import annotations

import argparse
import sys
import time
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet.gluon import nn
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

EPOCHS = 12
BATCH_SIZE = 32
LEARNING_RATE = 3e-3
REQUIRED_ACCURACY = 0.97


def load_data(device: mx.Context) -> list[mx.nd.NDArray]:
    """Training images, held-out images, training labels and held-out labels."""
    digits = load_digits()
    images = digits.images[:, np.newaxis] / 16
    parts = train_test_split(
        images, digits.target, test_size=0.2, stratify=digits.target, random_state=0
    )
    return [mx.nd.array(part, ctx=device, dtype="float32") for part in parts]


def build_network() -> nn.HybridSequential:
    network = nn.HybridSequential()
    for channels in (16, 32):
        for _ in range(2):
            network.add(
                nn.Conv2D(channels, kernel_size=3, padding=1, use_bias=False),
                nn.BatchNorm(),
                nn.Activation("relu"),
            )
        network.add(nn.MaxPool2D())
    network.add(nn.Dropout(0.25), nn.Dense(10))
    return network


def train_epoch(
    network: nn.HybridSequential,
    trainer: mx.gluon.Trainer,
    images: mx.nd.NDArray,
    labels: mx.nd.NDArray,
) -> float:
    """One pass over the shuffled data. Returns the mean loss."""
    cross_entropy = mx.gluon.loss.SoftmaxCrossEntropyLoss()
    order = mx.nd.array(np.random.permutation(len(images)), ctx=images.context)
    total = mx.nd.zeros(1, ctx=images.context)
    for start in range(0, len(order), BATCH_SIZE):
        batch = order[start : min(start + BATCH_SIZE, len(order))]
        batch_images, batch_labels = images.take(batch), labels.take(batch)
        with mx.autograd.record():
            loss = cross_entropy(network(batch_images), batch_labels)
        loss.backward()
        trainer.step(len(batch))
        total += loss.sum()
    return float(total.asscalar()) / len(images)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train and export a classifier of digits.")
    parser.add_argument("output", type=Path, help="folder for the model and the images")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    print(f"library: {mx.base._LIB._name}")
    device = mx.gpu() if mx.context.num_gpus() else mx.cpu()
    print(f"device: {device}")
    np.random.seed(options.seed)
    mx.random.seed(options.seed)

    images, held_out_images, labels, held_out_labels = load_data(device)
    network = build_network()
    network.initialize(mx.init.Xavier(), ctx=device)
    network.hybridize()
    trainer = mx.gluon.Trainer(network.collect_params(), "adam", kvstore=None)

    for epoch in range(EPOCHS):
        started = time.perf_counter()
        trainer.set_learning_rate(LEARNING_RATE * (1 - epoch / EPOCHS))
        loss = train_epoch(network, trainer, images, labels)
        answers = network(held_out_images).argmax(axis=1)
        accuracy = (answers == held_out_labels).mean().asscalar()
        print(
            f"epoch {epoch + 1:2}/{EPOCHS}  loss {loss:.4f}  held-out accuracy {accuracy:.2%}"
            f"  {time.perf_counter() - started:.2f} s",
            flush=True,
        )
    if accuracy < REQUIRED_ACCURACY:
        sys.exit(f"held-out accuracy is below {REQUIRED_ACCURACY:.0%}")

    options.output.mkdir(parents=True, exist_ok=True)
    network.export(str(options.output / "digits"))
    mx.nd.save(str(options.output / "training.params"), {"images": images, "labels": labels})
    mx.nd.save(
        str(options.output / "held-out.params"),
        {"images": held_out_images, "labels": held_out_labels, "answers": answers},
    )
    print(f"exported the model and {len(answers)} held-out images to {options.output}")


if __name__ == "__main__":
    main()
