// A small extension library, for tests/test_extensions.py.
#include <mxnet/lib_api.h>

#include <algorithm>
#include <cstdlib>

using namespace mxnet::ext;
using Attributes = const std::unordered_map<std::string, std::string> &;
using Arrays = std::vector<MXTensor> *;
using Codes = std::vector<int> *;
using Shapes = std::vector<std::vector<unsigned>> *;

template <int INPUTS, int OUTPUTS>
MXReturnValue arity(Attributes, int *inputs, int *outputs) {
  *inputs = INPUTS;
  *outputs = OUTPUTS;
  return MX_SUCCESS;
}

template <typename T>
MXReturnValue like_the_first(Attributes, std::vector<T> *inputs, std::vector<T> *outputs) {
  const T first = inputs->at(0);
  inputs->assign(inputs->size(), first);
  outputs->assign(outputs->size(), first);
  return MX_SUCCESS;
}

MXReturnValue only_float32(Attributes attributes, Codes inputs, Codes outputs) {
  if (inputs->at(0) == kFloat32) return like_the_first(attributes, inputs, outputs);
  MX_ERROR_MSG << "only float32 will do";
  return MX_FAIL;
}

float *floats(Arrays arrays, int position) { return arrays->at(position).data<float>(); }

// Gives scale * a * b, and a + b. Without a scale, it throws.
MXReturnValue mix(Attributes attributes, Arrays in, Arrays out, const OpResource &resource) {
  const float scale = std::stof(attributes.at("scale"));
  const int count = in->at(0).size();
  auto products = static_cast<float *>(resource.alloc_cpu(scale < 0 ? -1 : count * sizeof(float)));
  for (int i = 0; i < count; ++i) {
    products[i] = floats(in, 0)[i] * floats(in, 1)[i];
    floats(out, 0)[i] = scale * products[i];
    floats(out, 1)[i] = floats(in, 0)[i] + floats(in, 1)[i];
  }
  return MX_SUCCESS;
}

MXReturnValue mix_back(Attributes attributes, Arrays in, Arrays out, const OpResource &) {
  const float scale = std::stof(attributes.at("scale"));
  for (int side : {0, 1}) {
    for (int i = 0; i < in->at(0).size(); ++i) {
      floats(out, side)[i] = scale * floats(in, 0)[i] * floats(in, 3 - side)[i] + floats(in, 1)[i];
    }
  }
  return MX_SUCCESS;
}

// Multiplies by the number of its own forward passes.
int live_counters = 0;

struct Counter : CustomStatefulOp {
  int passes = 0;
  Counter() { ++live_counters; }
  ~Counter() { --live_counters; }

  MXReturnValue Forward(Arrays in, Arrays out, const OpResource &resource) override {
    ++passes;
    return Backward(in, out, resource);
  }

  MXReturnValue Backward(Arrays in, Arrays out, const OpResource &) override {
    for (int i = 0; i < in->at(0).size(); ++i) floats(out, 0)[i] = passes * floats(in, 0)[i];
    return MX_SUCCESS;
  }
};

extern "C" int count_counters() { return live_counters; }

MXReturnValue new_counter(Attributes, const MXContext &, const std::vector<std::vector<unsigned>> &,
                          const std::vector<int>, CustomStatefulOp **state) {
  *state = CustomStatefulOp::create<Counter>();
  return MX_SUCCESS;
}

// Adds its first input to its second, and returns the new total.
MXReturnValue tally(Attributes, Arrays in, Arrays out, const OpResource &) {
  for (int i = 0; i < in->at(0).size(); ++i) floats(out, 0)[i] = floats(in, 1)[i] += floats(in, 0)[i];
  return MX_SUCCESS;
}

MXReturnValue the_second(Attributes, Codes mutated) {
  mutated->push_back(1);
  return MX_SUCCESS;
}

// Negates a sparse array. `shift` is added to its indices.
MXReturnValue negate(Attributes attributes, Arrays in, Arrays out, const OpResource &resource) {
  MXSparse &from = *in->at(0).data<MXSparse>(), &to = *out->at(0).data<MXSparse>();
  const bool is_csr = in->at(0).stype == kCSRStorage;
  resource.alloc_sparse(&to, 0, from.indices_len, is_csr ? from.indptr_len : 0);
  for (int i = 0; i < from.indices_len * (is_csr ? 1 : in->at(0).shape[1]); ++i) {
    static_cast<float *>(to.data)[i] = -static_cast<float *>(from.data)[i];
  }
  for (int i = 0; i < from.indices_len; ++i) {
    to.indices[i] = from.indices[i] + std::stoi(attributes.at("shift"));
  }
  if (is_csr) std::copy_n(from.indptr, from.indptr_len, to.indptr);
  return MX_SUCCESS;
}

// Draws uniform numbers, from each generator in turn.
MXReturnValue noise(Attributes, Arrays, Arrays out, const OpResource &resource) {
  for (int i = 0; i < out->at(0).size(); ++i) {
    mx_cpu_rand_t &generator = resource.get_cpu_rand_states()[i % MX_NUM_CPU_RANDOM_STATES];
    floats(out, 0)[i] = std::uniform_real_distribution<float>()(generator);
  }
  return MX_SUCCESS;
}

MXReturnValue leave_alone(Graph *, Attributes) { return MX_SUCCESS; }

#define OPERATOR(name, inputs, outputs)                               \
  REGISTER_OP(name).setParseAttrs(arity<inputs, outputs>).setInferType(only_float32) \
      .setInferShape(like_the_first<std::vector<unsigned>>)

OPERATOR(ext_mix, 2, 2).setForward(mix, "cpu").setBackward(mix_back, "cpu");
OPERATOR(ext_counter, 1, 1).setCreateOpState(new_counter, "cpu");
OPERATOR(ext_tally, 2, 1).setForward(tally, "cpu").setMutateInputs(the_second);
OPERATOR(ext_negate, 1, 1).setForward(negate, "cpu").setInferSType(like_the_first<int>);
OPERATOR(ext_noise, 1, 1).setForward(noise, "cpu");
REGISTER_PASS(ext_pass).setBody(leave_alone);

MXReturnValue initialize(int version) {
  if (version >= 10900 && !std::getenv("EXTENSION_REFUSES")) return MX_SUCCESS;
  MX_ERROR_MSG << "not today";
  return MX_FAIL;
}
