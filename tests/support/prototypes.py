"""The C functions' prototypes, read from the headers, and a way to call them with plain values."""

import ctypes
from typing import NamedTuple

from bindings.header import all_headers, functions

from support.frontend import mx

UNDECLARED = """
int MXGetEnv(const char *name, const char **value);
int MXSetEnv(const char *name, const char *value);
int MXTVMBridge(void *registrar);
int MXBuildSubgraphByOpNames(SymbolHandle sym, const char *prop_name, uint32_t num_ops,
                             const char **op_names, SymbolHandle *out);
int MXSetSubgraphPropertyOpNames(const char *prop_name, uint32_t num_ops, const char **op_names);
int MXSetSubgraphPropertyOpNamesV2(const char *prop_name, uint32_t num_ops, const char **op_names);
int MXRemoveSubgraphPropertyOpNames(const char *prop_name);
int MXRemoveSubgraphPropertyOpNamesV2(const char *prop_name);
int MXNetFuncListGlobalNames(int *out_size, const char ***out_array);
int MXNetFuncGetGlobal(const char *name, void **out);
int MXNetFuncCall(PackedHandle func, int64_t *values, int *type_codes, int num_args,
                  int64_t *ret_val, int *ret_type_code);
int MXNetFuncFree(PackedHandle func);
int MXNetObjectFree(ObjectHandle obj);
"""
NUMBERS = {
    "bool": ctypes.c_bool,
    "float": ctypes.c_float,
    "int": ctypes.c_int,
    **dict.fromkeys(["uint32_t", "unsigned int", "nn_uint"], ctypes.c_uint),
    **dict.fromkeys(["int64_t", "dim_t"], ctypes.c_int64),
    **dict.fromkeys(["uint64_t", "size_t"], ctypes.c_uint64),
}


class Parameter(NamedTuple):
    base: str
    stars: int
    name: str

    @property
    def is_number(self):
        return self.base in NUMBERS and not self.stars

    def convert(self, value):
        """A list becomes an array, and `...` room for results."""
        if self.is_number:
            return NUMBERS[self.base](value)
        if value is ...:
            return (ctypes.c_int64 * 64)()
        if not isinstance(value, list):
            return ctypes.c_void_p(value) if isinstance(value, int) else value
        element = NUMBERS.get(self.base, ctypes.c_void_p) if self.stars == 1 else ctypes.c_char_p
        return (element * len(value))(*value)


PROTOTYPES = {
    function.name: [Parameter(*parameter[:3]) for parameter in function.parameters]
    for function in functions(UNDECLARED + all_headers())
    if function.result.base == "int"
}


def call(function, values):
    """The status, and each argument as it was passed."""
    arguments = {it.name: it.convert(values[it.name]) for it in PROTOTYPES[function]}
    return getattr(mx.base._LIB, function)(*arguments.values()), arguments


def last_error():
    return mx.base._LIB.MXGetLastError().decode()
