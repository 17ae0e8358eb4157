// C++ clients leave out trailing arguments, which the header must then supply.
#include "check.h"

struct Info {
  const char *name, *description, **names, **types, **helps;
  mx_uint count;
};

static void operator_info() {
  OpHandle relu;
  Info info;
  const char *variadic;
  OK(NNGetOpHandle("relu", &relu));
  OK(MXSymbolGetAtomicSymbolInfo(relu, &info.name, &info.description, &info.count, &info.names,
                                 &info.types, &info.helps, &variadic));
  CHECK(!strcmp(info.name, "relu") && info.count == 1);
}

static void function_info() {
  mx_uint count;
  FunctionHandle *functions;
  OK(MXListFunctions(&count, &functions));
  for (mx_uint i = 0; i < count; i++) {
    Info info;
    OK(MXFuncGetInfo(functions[i], &info.name, &info.description, &info.count, &info.names,
                     &info.types, &info.helps));
    CHECK(info.name[0]);
  }
}

static void cached_op() {
  SymbolHandle symbol;
  CachedOpHandle cached = nullptr;
  OK(MXSymbolCreateVariable("x", &symbol));
  OK(MXCreateCachedOpEX(symbol, 0, nullptr, nullptr, &cached));
  CHECK(cached);
  OK(MXFreeCachedOp(cached));
  OK(MXSymbolFree(symbol));
}

int main() {
  operator_info();
  function_info();
  cached_op();
}
