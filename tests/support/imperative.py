"""Seeded imperative programs whose steps recur, so that their calls are deferred and compiled.

A program has a few registers, each a square matrix, and repeats one list of statements on them. All
arithmetic is smooth and bounded, so differences in rounding do not grow.
"""

from __future__ import annotations

import random
import threading

import numpy as np

from support.frontend import MXNetError, mx, nd

SIDE = 128
REGISTERS = 5
# On a GPU, a series must recur more often before it gets a plan.
STEPS = {"cpu": 12, "gpu": 20}
SHAPE = (SIDE, SIDE)


def halves(x):
    return x[: SIDE // 2], x[SIDE // 2 :]


def as_image(x):
    return x.reshape((2, 8, 32, 32))


# Each gives a new matrix or a view, from the machine, two matrices and a number.
EXPRESSIONS = {
    "mean": lambda m, a, b, k: (a + b) * 0.5,
    "scale": lambda m, a, b, k: a * (k / (1 + m.step)),
    "product": lambda m, a, b, k: nd.sin(a) * nd.cos(b) * 0.7,
    "clip": lambda m, a, b, k: nd.clip(a.detach(), -k, k),
    "moving clip": lambda m, a, b, k: nd.clip(a.detach(), -k, k + m.step % 2),
    "transpose": lambda m, a, b, k: a.T,
    "view": lambda m, a, b, k: a.reshape((-1,)).reshape(SHAPE),
    "swap": lambda m, a, b, k: nd.concat(halves(a)[1], halves(b)[0], dim=0),
    "row": lambda m, a, b, k: nd.broadcast_add(a, b[m.step % 2 * 3].reshape((1, -1))) * 0.5,
    "centre": lambda m, a, b, k: nd.broadcast_sub(a, b.mean(axis=1, keepdims=True)) * 0.5,
    "softmax": lambda m, a, b, k: nd.softmax(a) * 20,
    "dense": lambda m, a, b, k: nd.tanh(nd.FullyConnected(a, m.weight, m.bias, num_hidden=SIDE)),
    "convolution": lambda m, a, b, k: m.convolution(a),
    "recurrent": lambda m, a, b, k: m.recurrent(a),
    "dropout": lambda m, a, b, k: nd.Dropout(a, 0.25, mode="always") * 0.7,
    "uniform": lambda m, a, b, k: (a + nd.random.uniform(shape=SHAPE)) * 0.5,
    "constant": lambda m, a, b, k: nd.full(SHAPE, k),
    "double": lambda m, a, b, k: a.astype("float64").sin().astype("float32"),
    "copy": lambda m, a, b, k: a.copy(),
    "hybridized": lambda m, a, b, k: m.graph(a, b),
}


class Machine:
    """Most methods are statements, which take three registers, a number and some expressions."""

    def __init__(self, seed):
        numbers = np.random.default_rng(seed)
        draw = lambda *shape: nd.array(numbers.random(shape, "float32") - 0.5)  # noqa: E731
        self.registers = [draw(*SHAPE) for _ in range(REGISTERS)]
        self.weight, self.bias, self.filter = draw(*SHAPE) / 8, draw(SIDE), draw(8, 8, 1, 1)
        self.statistics = [nd.ones(8), draw(8), draw(8), nd.ones(8)]
        self.cell = [draw(size) / 2 for size in (192, 192, 48)]
        self.parameters = [self.weight, self.bias, self.filter]
        for parameter, request in zip(self.parameters, ["write", "add", "write"]):
            parameter.attach_grad(request)
        self.graph = nd.CachedOp(mx.sym.tanh(mx.sym.var("a") - mx.sym.var("b")) * 0.5)
        self.seen, self.step, self.steps = [], 0, STEPS[mx.current_context().device_type]

    def convolution(self, x):
        y = nd.Convolution(as_image(x), self.filter, kernel=(1, 1), num_filter=8, no_bias=True)
        return nd.tanh(nd.BatchNorm(y, *self.statistics, eps=1, fix_gamma=False)).reshape(SHAPE)

    def recurrent(self, x):
        weights = nd._internal._rnn_param_concat(*self.cell, dim=0)
        options = {"mode": "gru", "state_size": 8, "num_layers": 1}
        y = nd.RNN(x.reshape((4, -1, 8)), weights, nd.zeros((1, SIDE * SIDE // 32, 8)), **options)
        return y.reshape(SHAPE)

    def see(self, x):
        values = x.asnumpy().ravel()
        self.seen.append(np.append(values[::1021], values.mean(dtype="float64")))

    def assign(self, to, a, b, k, names):
        r = self.registers
        r[to] = self.evaluate(names, r[a], r[b], k)

    def evaluate(self, names, a, b, k):
        for name in names:
            a, b = EXPRESSIONS[name](self, a, b, k), a
        return a

    def drop(self, to, a, b, k, names):
        self.evaluate(names, self.registers[a], self.registers[b], k)

    def update(self, to, a, b, k, names):
        self.registers[to] += self.registers[a]
        self.registers[to] *= 0.5

    def write(self, to, a, b, k, names):
        nd.sin(self.registers[a], out=self.registers[to])

    def write_half(self, to, a, b, k, names):
        nd.cos(halves(self.registers[a])[b % 2], out=halves(self.registers[to])[0])

    def shift(self, to, a, b, k, names):
        nd.tanh(self.registers[a][1:], out=self.registers[to][:-1])

    def fill(self, to, a, b, k, names):
        self.registers[to][a : a + 9, b::2] = k

    def upload(self, to, a, b, k, names):
        self.registers[to][:] = np.full(SHAPE, k + self.step / 64, "float32")

    def change_weight(self, to, a, b, k, names):
        if self.step % (a + 2) == 0:
            self.weight *= 0.9
            self.cell[b % 3] *= -1

    def read(self, to, a, b, k, names):
        self.see(self.registers[a])

    def read_at_times(self, to, a, b, k, names):
        if self.step == self.steps - 1 - b:
            self.see(self.registers[a])

    def train(self, to, a, b, k, names):
        r = self.registers
        with mx.autograd.record():
            y = self.evaluate(["dense", *names], r[a], r[b], k)
            loss = (y + self.convolution(r[b])).square().mean()
        if to == 0:
            self.see(loss)
        loss.backward()
        for parameter in self.parameters[: 1 + a]:
            nd.sgd_update(parameter, parameter.grad, lr=k / (1 + self.step), out=parameter)
        r[to] = y.detach()

    def fail_at_once(self, to, a, b, k, names):
        try:
            nd.elemwise_add(self.registers[a], self.bias, out=self.registers[to])
        except MXNetError as error:
            self.seen.append(str(error))

    def fail_later(self, to, a, b, k, names):
        """Only what depends on the failed call may be lost."""
        r = self.registers
        spoiled = nd.take(r[a], nd.full(SIDE, SIDE * (self.step > b)), mode="raise") * 2
        r[to] = self.evaluate(names, r[a], r[b], k)
        try:
            self.see(spoiled + r[to])
        except MXNetError as error:
            self.seen.append(str(error))

    def reseed(self, to, a, b, k, names):
        mx.random.seed(a + self.step)

    def on_a_thread(self, to, a, b, k, names):
        work = [self.assign, self.update, self.write][b % 3]
        context = mx.current_context()

        def run():
            with mx.Context(context):
                work(to, a, b, k, names)

        thread = threading.Thread(target=run)
        thread.start()
        thread.join()

    def through_dlpack(self, to, a, b, k, names):
        self.registers[to] = nd.from_dlpack(self.registers[a].to_dlpack_for_write())


FREQUENCIES = {"assign": 12, "update": 3, "write": 2, "train": 2}
HELPERS = {"convolution", "recurrent", "see", "evaluate"}
STATEMENTS = [name for name in vars(Machine) if name[0] != "_" and name not in HELPERS]


def generate(seed):
    draw = random.Random(seed)
    weights = [FREQUENCIES.get(name, 1) for name in STATEMENTS]

    def statement():
        registers = [draw.randrange(REGISTERS) for _ in range(3)]
        names = draw.choices(list(EXPRESSIONS), k=draw.randint(1, 3))
        return draw.choices(STATEMENTS, weights)[0], *registers, draw.randint(1, 8) / 8, names

    ending = [("read", 0, draw.randrange(REGISTERS), 0, 0, [])] * (draw.random() < 0.75)
    return [statement() for _ in range(draw.randint(2, 6))] + ending


def outcome(seed, steps=None):
    """Everything that a program has read, and then what it leaves behind."""
    mx.random.seed(seed)
    machine, program = Machine(seed), generate(seed)
    steps = steps or machine.steps
    for machine.step in range(steps):
        for name, *arguments in program:
            getattr(machine, name)(*arguments)
    gradients = [parameter.grad for parameter in machine.parameters]
    for array in machine.registers + machine.parameters + gradients + machine.statistics:
        machine.see(array)
    return machine.seen
