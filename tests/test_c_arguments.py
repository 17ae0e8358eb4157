"""Each C function is given a valid call, and then that call with one argument spoilt at a time."""

import ctypes
import os
import re
from functools import cached_property

import pytest

from support import registry
from support.frontend import mx, nd
from support.networks import classifier_symbol
from support.processes import assert_works_in_a_child
from support.prototypes import NUMBERS, PROTOTYPES, call, last_error

COUNT = re.compile(r"^num|len$|size$|^[vo]num$|^ndim$|^thread_num$")
# The functions that fail whatever they are given, on a machine without a GPU at least.
REFUSING = re.compile("Rtc|GPUMemory|EnginePush|MXSymbolGrad|MXLoadLib|MXTVMBridge|RunServer")

# Arguments that are optional or never read, by a pattern for their functions.
LENIENT = {
    "": "return_type|out_stypes|kvstore|shared_exec|.*(callback|updater|controller)(_handle)?",
    "Free|DestroyHandle|Deleter": ".*",
    "Backward": "ograd_handles|head_grads",
    "Bind": "arg_grad_store|aux_states|req_names|req_types|buffer_len",
    "Compose|Infer|NDArraySave": "name|keys",
    "CreateSparse": "aux_ndims|aux_shape",
    "ExecutorReshape": "map_.*",
    "FuncInvoke": "use_vars|param_keys|param_vals",
    "OptimizeForBackend": "in_.*|(num_)?input_.*|new_.*|keys|vals",
    "QuantizeSymbol": "dev_type",
    "SendCommmand": "cmd_body",
    "SetBulkSize|SetEnv": "bulk_size|value",
}
# Only the caller knows how long a buffer of bytes is.
BUFFER_SIZE = re.compile(r"(LoadFrom|WriteRecord).* size|.* (param|nd_file)_size")


class Scene:
    """Makes the objects that a call needs, and keeps them alive."""

    def __init__(self, folder):
        self.folder, self.kept = folder, []

    def keep(self, owner):
        self.kept.append(owner)
        return owner.handle.value

    def made(self, function, result="out", **values):
        status, arguments = call(function, {**self.valid(function), **values})
        assert status == 0, f"{function}: {last_error()}"
        return arguments[result][0]

    def file(self, name, content):
        (self.folder / name).write_bytes(content)
        return bytes(self.folder / name)

    def array(self):
        return self.made("MXNDArrayCreateEx")

    def sparse(self):
        return self.keep(nd.ones((2,)).tostype("row_sparse"))

    def recorded(self):
        x = nd.ones(2)
        x.attach_grad()
        with mx.autograd.record():
            return self.keep(x * x), self.keep(x)

    def symbol(self):
        return self.made("MXSymbolCreateFromJSON")

    def store(self, key):
        store = self.made("MXKVStoreCreate")
        function = "MXKVStoreInitEx" if isinstance(key, bytes) else "MXKVStoreInit"
        assert call(function, dict(handle=store, num=1, keys=[key], vals=[self.sparse()]))[0] == 0
        return store

    def executor(self):
        return self.made("MXExecutorBind")

    def iterator(self):
        iterator = self.made("MXDataIterCreateIter")
        assert call("MXDataIterNext", {"handle": iterator, "out": ...})[0] == 0
        return iterator

    @cached_property
    def json(self):
        return mx.sym.relu(mx.sym.var("data"), name="relu").tojson().encode()

    @cached_property
    def params(self):
        nd.save(str(self.folder / "made.params"), {"arg:w": nd.ones(2)})
        return (self.folder / "made.params").read_bytes()

    def handle(self, function, kind):
        makers = {
            "NDArrayHandle": self.array,
            "SymbolHandle": self.symbol,
            "ExecutorHandle": self.executor,
            "DataIterHandle": self.iterator,
            "DataIterCreator": csv_creator,
            "KVStoreHandle": lambda: self.store(b"data" if function.endswith("Ex") else 2),
            "CachedOpHandle": lambda: self.made("MXCreateCachedOp"),
            "PredictorHandle": lambda: self.made("MXPredCreate"),
            "NDListHandle": lambda: self.made("MXNDListCreate"),
            "GraphHandle": lambda: self.made("NNGraphCreate", "graph"),
            "ProfileHandle": lambda: self.made("MXProfileCreateDomain"),
            "FunctionHandle": lambda: self.made("MXGetFunction", name=b"_set_value"),
            "PackedHandle": lambda: self.made("MXNetFuncGetGlobal", name=b"_Integer"),
            "ObjectHandle": lambda: self.made("MXNetFuncCall", "ret_val"),
            "DLManagedTensorHandle": lambda: self.made("MXNDArrayToDLPack", "out_dlpack"),
            "RecordIOHandle": lambda: self.made(re.sub("(?<=Writer|Reader).*", "Create", function)),
            "AtomicSymbolCreator": lambda: registry.handle("relu").value,
            "OpHandle": lambda: registry.handle("relu").value,
        }
        return makers[kind]() if kind in makers else None

    def usual(self, function, parameter):
        """Every list has one element, every array two, and every name is `data`."""
        base, stars, name = parameter
        if parameter.is_number:
            return 1 if COUNT.search(name) or name == "dev_type" else 0
        if re.match("(out|ret|new)(_|$)|in_(shape|type)|aux_(shape|type)_", name) or stars > 2:
            return ...
        if (
            name in ("op_out", "json_out", "dst")
            or stars == 2
            and re.search("Info|GetType|SymbolName|Read", function)
        ):
            return ...
        if base == "char":
            return b"data" if stars == 1 else [b"data"]
        if re.search("_idx|ind_?ptr", name):
            return [0, 1]
        if re.search("shape(_data)?$|^dims$|keys$", name) and stars == 1:
            return [2]
        if name.endswith("dev_types"):
            return [1]
        if base in NUMBERS or base == "void" or stars == 2:
            return ...
        handle = self.handle(function, base)
        return [handle] if stars else handle

    def valid(self, function):
        values = {}
        for pattern, special in SPECIAL.items():
            values.update(special(self) if re.search(pattern, function) else {})
        parameters = PROTOTYPES[function]
        usual = {it.name: self.usual(function, it) for it in parameters if it.name not in values}
        return {**usual, **values}


def csv_creator():
    _, listed = call("MXListDataIters", {"out_size": ..., "out_array": ...})
    creators = (ctypes.c_void_p * listed["out_size"][0]).from_address(listed["out_array"][0])
    results = {parameter.name: ... for parameter in PROTOTYPES["MXDataIterGetIterInfo"]}
    infos = {it: call("MXDataIterGetIterInfo", {**results, "creator": it})[1] for it in creators}
    return next(it for it in creators if ctypes.string_at(infos[it]["name"][0]) == b"CSVIter")


def differentiating(scene):
    output, variable = scene.recorded()
    return dict(output_handles=[output], var_handles=[variable], handle=output)


def recording_a_function(scene):
    mx.autograd.set_recording(True)
    scene.kept.append(nothing := (ctypes.c_void_p * 2)())
    address = ctypes.addressof(nothing)
    return dict(outputs=[scene.array()], callbacks=(ctypes.c_int64 * 3)(2, address, address))


def raw_bytes(scene):
    return dict(buf=scene.params[24:], size=len(scene.params) - 24)


def shared(scene):
    array = scene.keep(nd.ones(2, ctx=mx.Context("cpu_shared")))
    descriptor = scene.made("MXNDArrayGetSharedMemHandle", "shared_id", handle=array)
    return dict(shared_id=os.dup(descriptor))


def csv_options(scene):
    values = [scene.file("t.csv", b"1,2\n"), b"(2,)", b"1"]
    return dict(num_param=3, keys=[b"data_csv", b"data_shape", b"batch_size"], vals=values)


def profiled(scene):
    mx.profiler.set_config(filename=str(scene.folder / "profile.json"))
    mx.profiler.set_state("run")
    mx.profiler.set_state("stop")
    return {}


CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)

# Where the usual values will not do, by a pattern for the functions.
SPECIAL = {
    "Autograd(Comp|Back|GetSym)": differentiating,
    "GradState": lambda s: dict(handle=s.recorded()[1]),
    "MarkVariables": lambda s: dict(reqs_array=[1]),
    "ExecutorBind": lambda s: dict(aux_states_len=0, grad_req_type=[1]),
    "SimpleBind": lambda s: dict(req_types=[b"write"], shared_exec=None, buffer_len=[1]),
    "CreateCachedOpE": lambda s: dict(keys=[b"static_alloc"], vals=[b"1"]),
    "Invoke(CachedOp)?(Ex)?$": lambda s: dict(outputs=...),
    "CustomFunctionRecord": recording_a_function,
    "CustomOpRegister": lambda s: dict(creator=CALLBACK),
    "NDArraySave$|SaveToFile": lambda s: dict(fname=s.file("saved", b"")),
    "NDArrayLoad$": lambda s: dict(fname=s.file("t.params", s.params)),
    "LoadFromBuffer": lambda s: dict(ndarray_buffer=s.params, size=len(s.params)),
    "LoadFromRawBytes": raw_bytes,
    "NDListCreate": lambda s: dict(nd_file_bytes=s.params, nd_file_size=len(s.params)),
    "PredCreate": lambda s: dict(
        symbol_json_str=s.json, param_bytes=s.params, param_size=len(s.params)
    ),
    "SyncCopy.*CPU|PredSetInput|PredGetOutput$": lambda s: dict(size=2),
    "SyncCopyFromNDArray": lambda s: dict(i=-1),
    "CreateSparse": lambda s: dict(storage_type=1, aux_type=[6]),
    "GetAux": lambda s: dict(handle=s.sparse()),
    "CreateFromSharedMem": shared,
    "DataIterCreateIter": csv_options,
    "KVStoreCreate": lambda s: dict(kind=b"local"),
    "KVStoreInit|Broadcast": lambda s: dict(handle=s.made("MXKVStoreCreate")),
    "PullRowSparse": lambda s: dict(vals=[s.sparse()], row_ids=[s.keep(nd.zeros(1))]),
    "GradientCompression": lambda s: dict(keys=[b"type"], vals=[b"2bit"]),
    "KVStoreSetUpdater": lambda s: dict(updater=CALLBACK, str_updater=CALLBACK),
    "ProfilerConfig": lambda s: dict(keys=[b"filename"], vals=[s.file("profile.json", b"")]),
    "NNGraphCreate": lambda s: dict(graph=...),
    "NNGraphGetSymbol": lambda s: dict(symbol=...),
    "Dump.*Profile": profiled,
    "ProfileDuration": lambda s: dict(handle=s.made("MXProfileCreateTask")),
    "Profile(Set|Adjust)Counter": lambda s: dict(handle=s.made("MXProfileCreateCounter")),
    "SetMarker": lambda s: dict(scope=b"process"),
    "RecordIO.*Create": lambda s: dict(uri=s.file("t.rec", b"")),
    "QuantizeSymbol": lambda s: dict(
        sym_handle=s.keep(classifier_symbol()),
        quantized_dtype=b"int8",
        quantize_mode=b"full",
        quantize_granularity=b"tensor-wise",
    ),
    "ReducePrecision": lambda s: dict(num_ind_ptr=2, target_dtype=[2]),
    "Backend|Subgraph": lambda s: dict.fromkeys(
        ["backend", "backend_name", "prop_name"], b"default"
    ),
    "SymbolCompose": lambda s: dict(sym=s.made("MXSymbolCreateAtomicSymbol")),
    "CreateFromJSON": lambda s: dict(json=s.json),
    "CreateFromFile": lambda s: dict(fname=s.file("t.json", s.json)),
    "GetOpHandle": lambda s: dict(op_name=b"relu"),
    "SetJSONAttr": lambda s: dict(json_value=b'["int", 1]'),
    "ApplyPasses": lambda s: dict(pass_names=[b"SaveJSON"]),
    "NetFuncCall": lambda s: dict(values=[1], type_codes=[0]),
    "MXGetEnv": lambda s: dict(value=...),
}


def spoilt_values(function, parameter, valid):
    if parameter.base in ("bool", "float") and parameter.is_number:
        return []
    if parameter.is_number:
        is_wide = ctypes.sizeof(NUMBERS[parameter.base]) == 8
        large = [] if BUFFER_SIZE.search(f"{function} {parameter.name}") else [2**24, 2**31 - 1]
        return [-1, -(2**31), *large] + [2**62, 2**63 - 1, -(2**63)] * is_wide
    holds_pointers = isinstance(valid, list) and parameter.base not in NUMBERS
    return [None, [None] * len(valid)] if holds_pointers else [None]


def is_lenient(function, name):
    patterns = LENIENT.items()
    return any(re.search(f, function) and re.fullmatch(names, name) for f, names in patterns)


def spoil_each_argument(function, scene):
    status, _ = call(function, scene.valid(function))
    assert status == 0 or REFUSING.search(function), last_error()
    accepted = []
    for parameter in PROTOTYPES[function]:
        must_fail = not parameter.is_number or COUNT.search(parameter.name)
        for value in spoilt_values(function, parameter, scene.valid(function)[parameter.name]):
            status, _ = call(function, {**scene.valid(function), parameter.name: value})
            assert status in (0, -1)
            assert status == 0 or "internal error" not in last_error(), (parameter.name, value)
            if status == 0 and must_fail and not is_lenient(function, parameter.name):
                accepted.append((parameter.name, value))
    assert not accepted


@pytest.mark.parametrize("function", PROTOTYPES)
def test_a_spoilt_argument_is_an_error(function, tmp_path, monkeypatch):
    """In a child, since many of the functions change the state of the process."""
    monkeypatch.chdir(tmp_path)
    assert_works_in_a_child(lambda: spoil_each_argument(function, Scene(tmp_path)))
