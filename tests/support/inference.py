"""What a library infers about a sample's inputs when it is told only part of the truth."""

from support.frontend import MXNetError, mx
from support.harness import input_names, symbol_of


def describe(array, kind):
    return array.shape if kind == "shape" else array.dtype.type


def partial_knowledge(names):
    """The first input alone, the output alone, and everything but one input."""
    choices = [names[:1], ["result"]]
    for unknown in names:
        others = [name for name in names if name != unknown]
        choices += [others, [*others, "result"]]
    return sorted({tuple(known) for known in choices if known})


def rightly_inferred(case, kind, output):
    """The pairs (what was known, input) for which inference gave the input's real `kind`."""
    names = input_names(case.sample)
    truth = {name: describe(array, kind) for name, array in zip(names, case.inputs())}
    truth["result"] = output
    found = set()
    with mx.np_shape(case.sample.numpy):
        # Adding a variable to the output is how a consumer tells the operator about it.
        symbol = mx.sym.elemwise_add(symbol_of(case.sample)[0], mx.sym.var("result"))
        listed = symbol.list_arguments() + symbol.list_auxiliary_states()
        infer = symbol.infer_shape_partial if kind == "shape" else symbol.infer_type_partial
        for known in partial_knowledge(names):
            try:
                arguments, _, auxiliary = infer(**{name: truth[name] for name in known})
            except MXNetError:
                continue
            inferred = dict(zip(listed, (arguments or []) + (auxiliary or [])))
            unknown = set(names) - set(known)
            found |= {(known, name) for name in unknown if inferred.get(name) == truth[name]}
    return found
