"""Seeded autograd programs, what they should give in float64, and running them in either library.

Every value is a vector of one length. The gradients are windows on one buffer, so that they can be
the same array or overlap. A program alternates between recording steps and differentiating.
"""

from __future__ import annotations

import random
from typing import NamedTuple

import numpy as np

from support.frontend import MXNetError, mx, nd

LENGTH = 4
REFUSED = "refused"

# Each operator as MXNet spells it and as NumPy does, with its gradients from (head, *operands).
OPERATORS = {
    "add": (lambda F, a, b: a + b, lambda a, b: a + b, lambda g, a, b: [g, g]),
    "subtract": (lambda F, a, b: a - b, lambda a, b: a - b, lambda g, a, b: [g, -g]),
    "multiply": (lambda F, a, b: a * b, lambda a, b: a * b, lambda g, a, b: [g * b, g * a]),
    "halve": (lambda F, a: a * 0.5, lambda a: a / 2, lambda g, a: [g / 2]),
    "sin": (lambda F, a: F.sin(a), np.sin, lambda g, a: [g * np.cos(a)]),
    "reverse": (lambda F, a: F.reverse(a, axis=0), lambda a: a[::-1], lambda g, a: [g[::-1]]),
    "view": (lambda F, a: a.reshape((2, -1)).reshape((-1,)), lambda a: a, lambda g, a: [g]),
    "block": (lambda F, a: F.BlockGrad(a), lambda a: a, lambda g, a: [0 * g]),
    "centre": (
        lambda F, a, b: F.broadcast_sub(a, F.mean(b)),
        lambda a, b: a - b.mean(),
        lambda g, a, b: [g, np.full(LENGTH, -g.mean())],
    ),
}
BINARY = {"add", "subtract", "multiply", "centre"}
PASSING = {"add", "subtract"}


class Leaf(NamedTuple):
    """A variable has a request, and the start of its gradient. Without one it is a constant, which
    is a window on the gradients if it has a start."""

    values: list
    request: str | None
    start: int | None


class Step(NamedTuple):
    """One node of the tape: one operator, or several in a hybridized block. Each is a name and the
    numbers of its operands; values are numbered in the order in which they appear."""

    operators: list
    is_hybridized: bool


class Backward(NamedTuple):
    """Each head is None for ones, its values, or the start of a window on the gradients."""

    outputs: list
    heads: list
    retains: bool


class Program(NamedTuple):
    """One that is bound has a single step, and differentiates all of its values each time."""

    leaves: list
    gradients: list
    actions: list
    is_bound: bool


def generate(seed, is_plain=False):
    """A plain one avoids what the original gets wrong: aliased arrays, requests to add, and
    graphs in which an input's gradient is an output's unchanged."""
    draw = random.Random(seed)
    numbers = lambda count: [draw.randint(-8, 8) / 8 for _ in range(count)]  # noqa: E731
    is_aliased, is_bound = draw.random() < 0.5 and not is_plain, draw.random() < 0.25
    variables, passes = draw.randint(1, 4), draw.randint(1, 4)
    window = lambda: draw.randrange(2 * variables - 1) * LENGTH // 2  # noqa: E731
    leaves = [
        Leaf(
            numbers(LENGTH),
            draw.choice(["write", "write" if is_plain else "add", "null"][: 3 if at else 2]),
            window() if is_aliased else at * LENGTH,
        )
        for at in range(variables)
    ]
    # A later pass would find such a constant changed, whether or not its graph had kept a copy.
    leaves.append(Leaf(numbers(LENGTH), None, window() if is_aliased and passes == 1 else None))
    needs_gradient = [leaf.request in ("write", "add") for leaf in leaves]

    def step(is_hybridized):
        operators = []
        for _ in range(draw.randint(1, 5) if is_hybridized else 1):
            avoided = PASSING if is_plain and is_hybridized else []
            name = draw.choice([name for name in OPERATORS if name not in avoided])
            known = range(len(needs_gradient))
            # The first operand leads to a variable, so that every step can be differentiated.
            operands = [draw.choice([at for at in known if needs_gradient[at]][-5:])]
            operands += [draw.choice(known)] * (name in BINARY)
            draw.shuffle(operands)
            operators.append((name, operands))
            needs_gradient.append(True)
        return Step(operators, is_hybridized)

    def head():
        kinds = [None, numbers(LENGTH)][is_bound:] + [window()] * is_aliased
        return draw.choice(kinds)

    actions = [step(True)] if is_bound else []
    for number in range(passes):
        made = range(len(leaves), len(needs_gradient))
        if not is_bound:
            count = draw.randint(1, 5) if number == 0 else draw.choice([0, 0, 1, 3])
            actions += [step(draw.random() < 0.3) for _ in range(count)]
            made = range(len(leaves), len(needs_gradient))[-5:]
        outputs = made if is_bound else draw.sample(made, draw.randint(1, min(3, len(made))))
        retains = is_bound or draw.random() < 0.6
        actions.append(Backward(list(outputs), [head() for _ in outputs], retains))
    return Program(leaves, numbers(variables * LENGTH), actions, is_bound)


def window_on(buffer, start):
    return buffer[start : start + LENGTH]


def inputs_of(step, first):
    """The earlier values that a step reads, where its own are numbered from `first`."""
    return sorted({at for _, operands in step.operators for at in operands if at < first})


class Reference:
    """Reverse-mode differentiation in float64, with a tape whose steps can be freed."""

    def __init__(self, program):
        self.leaves, self.gradients = program.leaves, np.array(program.gradients)
        self.values = [
            window_on(self.gradients, leaf.start).copy()
            if leaf.request is None and leaf.start is not None
            else np.array(leaf.values)
            for leaf in self.leaves
        ]
        # A step is known by its first value. It has the inputs that needed a gradient when it read
        # them. It is freed from the start unless it read a variable, or a step that was not.
        self.step_of, self.steps, self.freed = {}, {}, set()

    def is_in_a_graph(self, value):
        if value < len(self.leaves):
            return self.leaves[value].request is not None
        return self.step_of[value] not in self.freed

    def needs_gradient(self, value):
        if value < len(self.leaves):
            return self.leaves[value].request in ("write", "add")
        return self.is_in_a_graph(value) and bool(self.steps[self.step_of[value]][1])

    def record(self, step):
        first = len(self.values)
        live = list(filter(self.needs_gradient, inputs_of(step, first)))
        self.steps[first] = step, live
        for name, operands in step.operators:
            self.step_of[len(self.values)] = first
            self.values.append(OPERATORS[name][1](*(self.values[at] for at in operands)))
        if not any(map(self.is_in_a_graph, inputs_of(step, first))):
            self.freed.add(first)

    def backward(self, call):
        reached, variables, pending = set(), set(), list(call.outputs)
        while pending:
            if (value := pending.pop()) < len(self.leaves):
                variables.add(value)
            elif self.step_of[value] not in reached:
                reached.add(self.step_of[value])
                pending += self.steps[self.step_of[value]][1]
        if reached & self.freed or not variables:
            return REFUSED
        totals = np.zeros((len(self.values), LENGTH))
        for output, head in zip(call.outputs, call.heads):
            is_window = isinstance(head, int)
            totals[output] += window_on(self.gradients, head) if is_window else head or 1
        for first in sorted(reached, reverse=True):
            step, live = self.steps[first]
            for value, (name, operands) in reversed(list(enumerate(step.operators, first))):
                shares = OPERATORS[name][2](totals[value], *(self.values[at] for at in operands))
                for at, share in zip(operands, shares):
                    totals[at] += share if at >= first or at in live else 0
        self.freed |= set() if call.retains else reached
        for at in variables:
            window_on(self.gradients, self.leaves[at].start)[:] *= self.leaves[at].request == "add"
        for at in variables:
            window_on(self.gradients, self.leaves[at].start)[:] += totals[at]
        return self.gradients.copy()


class Run:
    """The same, in the library that this process has loaded."""

    def __init__(self, program):
        self.leaves, self.gradients = program.leaves, nd.array(program.gradients)
        self.is_bound, self.executor, self.values = program.is_bound, None, []
        for leaf in self.leaves:
            is_window = leaf.request is None and leaf.start is not None
            array = window_on(self.gradients, leaf.start) if is_window else nd.array(leaf.values)
            if leaf.request and not self.is_bound:
                gradient = window_on(self.gradients, leaf.start)
                mx.autograd.mark_variables([array], [gradient], leaf.request)
            self.values.append(array)

    def record(self, step):
        first = len(self.values)
        F = mx.sym if step.is_hybridized else nd
        known = {
            at: mx.sym.var(str(at)) if step.is_hybridized else self.values[at]
            for at in inputs_of(step, first)
        }
        with mx.autograd.record():
            for value, (name, operands) in enumerate(step.operators, first):
                known[value] = OPERATORS[name][0](F, *(known[at] for at in operands))
            made = [value for at, value in known.items() if at >= first]
            self.values += self.call(mx.sym.Group(made)) if step.is_hybridized else made

    def call(self, symbol):
        numbers = list(map(int, symbol.list_arguments()))
        arguments = [self.values[at] for at in numbers]
        if not self.is_bound:
            # The original would put a small graph on the tape operator by operator.
            outputs = nd.CachedOp(symbol, [("inline_limit", 0)])(*arguments)
            return outputs if isinstance(outputs, list) else [outputs]
        variables = {str(at): self.leaves[at] for at in numbers if self.leaves[at].request}
        gradients = {name: window_on(self.gradients, it.start) for name, it in variables.items()}
        requests = {name: leaf.request for name, leaf in variables.items()}
        with mx.autograd.pause():
            self.executor = symbol.bind(mx.current_context(), arguments, gradients, requests)
            return self.executor.forward(is_train=True)

    def backward(self, call):
        heads = [
            window_on(self.gradients, it) if isinstance(it, int) else it and nd.array(it)
            for it in call.heads
        ]
        try:
            if self.is_bound:
                self.executor.forward(is_train=True)
                self.executor.backward(heads)
            else:
                outputs = [self.values[at] for at in call.outputs]
                mx.autograd.backward(outputs, heads, retain_graph=call.retains)
        except MXNetError:
            return REFUSED
        return self.gradients.asnumpy()


def outcomes(programs, kind=Run):
    """For each program, the gradients after each of its backward passes."""

    def of(program):
        run = kind(program)
        for action in program.actions:
            if isinstance(action, Step):
                run.record(action)
            else:
                yield run.backward(action)

    return [list(of(program)) for program in programs]
