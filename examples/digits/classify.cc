// Classifies the held-out digits with the model that train.py exported, and compares with Python.

#include <mxnet/c_api.h>
#include <nnvm/c_api.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

using Array = std::shared_ptr<void>;

void check(int status) {
  if (status != 0) throw std::runtime_error(MXGetLastError());
}

// By name, without the "arg:" or "aux:" before that of a parameter.
std::map<std::string, Array> load(const std::string &path) {
  uint32_t count, named;
  NDArrayHandle *handles;
  const char **keys;
  check(MXNDArrayLoad(path.c_str(), &count, &handles, &named, &keys));
  std::map<std::string, Array> arrays;
  for (uint32_t i = 0; i < named; i++) {
    const std::string key = keys[i];
    arrays[key.substr(key.find(':') + 1)] = Array(handles[i], MXNDArrayFree);
  }
  return arrays;
}

Array run(SymbolHandle symbol, const std::map<std::string, Array> &arrays) {
  uint32_t count;
  const char **names;
  check(NNSymbolListInputNames(symbol, 0, &count, &names));
  std::vector<NDArrayHandle> inputs;
  for (uint32_t i = 0; i < count; i++) inputs.push_back(arrays.at(names[i]).get());

  CachedOpHandle graph;
  check(MXCreateCachedOp(symbol, &graph));
  const std::shared_ptr<void> owner(graph, MXFreeCachedOp);
  int made = 0;
  NDArrayHandle *outputs = nullptr;
  check(MXInvokeCachedOp(graph, count, inputs.data(), &made, &outputs));
  return Array(outputs[0], MXNDArrayFree);
}

std::vector<float> values(const Array &array) {
  int rank;
  const int *shape;
  check(MXNDArrayGetShapeEx(array.get(), &rank, &shape));
  std::vector<float> copy(std::accumulate(shape, shape + rank, 1, std::multiplies<int>()));
  check(MXNDArraySyncCopyToCPU(array.get(), copy.data(), copy.size()));
  return copy;
}

int main(int argc, char **argv) try {
  if (argc != 2) throw std::runtime_error("usage: classify FOLDER");
  const std::string folder = argv[1];
  SymbolHandle symbol;
  check(MXSymbolCreateFromFile((folder + "/digits-symbol.json").c_str(), &symbol));
  const std::shared_ptr<void> owner(symbol, MXSymbolFree);
  auto arrays = load(folder + "/digits-0000.params"), held_out = load(folder + "/held-out.params");
  arrays["data"] = held_out.at("images");

  const auto scores = values(run(symbol, arrays)), answers = values(held_out.at("answers"));
  size_t same = 0;
  for (size_t i = 0; i < answers.size(); i++) {
    const float *row = &scores[10 * i];
    same += std::max_element(row, row + 10) - row == answers[i];
  }
  std::cout << "C++: " << same << " of " << answers.size() << " answers equal Python's\n";
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
