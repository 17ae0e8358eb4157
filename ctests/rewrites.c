/* Fusing, quantising and calibrating a symbol, and running the result. */
#include "check.h"

static int gives(SymbolHandle symbol, const char *output) {
  uint32_t count;
  const char **names;
  OK(MXSymbolListOutputs(symbol, &count, &names));
  return same_names(count, names, NAMES(output));
}

static void backends(void) {
  SymbolHandle network = small_network(), fused, optimized;
  int new_arguments = -1, new_states = -1;
  OK(MXGenBackendSubgraph(network, "MKLDNN", &fused));
  CHECK(gives(fused, "sg_mkldnn_fully_connected_eltwise_0_output"));
  /* A caller built for MXNet 1.7 leaves rubbish in the later arguments. */
  OK(MXOptimizeForBackend(network, "MKLDNN", 1, &optimized, 0, NULL, 0, NULL, 0, NULL, NULL, ~0u,
                          NULL, NULL, NULL, ~0u, NULL, NULL, ~0u, NULL, NULL, true, &new_arguments,
                          NULL, NULL, &new_states, NULL, NULL));
  CHECK(gives(optimized, "sg_mkldnn_fully_connected_eltwise_0_output"));
  CHECK(new_arguments == -1 && new_states == -1 && gives(network, "act_output"));
  FAILS(MXGenBackendSubgraph(network, "other", &fused), "no backend 'other'");
  free_symbols(INPUTS(network, fused, optimized));
}

static void quantizing(void) {
  SymbolHandle network = small_network(), quantized, calibrated;
  NDArrayHandle arguments[3], *outputs = NULL;
  CachedOpHandle cached;
  const char **names;
  const int cpu = 1;
  uint32_t count;
  int made = 0;
  float got[2], want[] = {7.5f, 0};
  OK(MXQuantizeSymbol(network, &quantized, &cpu, 0, NULL, 0, NULL, 0, NULL, "int8", true, "full",
                      "tensor-wise", &count, &names));
  CHECK(same_names(count, names, NAMES("data", "dense_weight", "dense_bias", "dense_output")));
  OK(MXSetCalibTableToQuantizedSymbol(quantized, NAMES("data", "dense_output"), LIST(float, 0, -8),
                                      LIST(float, 3, 8), &calibrated));
  CHECK(gives(calibrated, "act_dequantize_output"));

  small_arguments(arguments);
  OK(MXCreateCachedOp(calibrated, &cached));
  OK(MXInvokeCachedOp(cached, 3, arguments, &made, &outputs));
  OK(MXNDArraySyncCopyToCPU(outputs[0], got, 2));
  /* Within two steps of the output's range. */
  for (int i = 0; i < 2; i++) CHECK(fabsf(got[i] - want[i]) < 2 * 8.0f / 127);
  free_arrays(1, outputs);
  free_arrays(3, arguments);
  OK(MXFreeCachedOp(cached));
  free_symbols(INPUTS(network, quantized, calibrated));
}

static void mixing_precision(void) {
  SymbolHandle network = small_network(), mixed, plain;
  const int float16 = 2, float32 = FLOAT32;
  for (int wrong = 1; wrong >= 0; wrong--) {
    const int status = MXReducePrecisionSymbol(
        network, &mixed, 1, &float32, 1, LIST(int, 0), wrong ? &float32 : &float16, 0, 1, 0, 0, 0, 0,
        0, STRINGS("FullyConnected"), NULL, NULL, NULL, NULL, NULL, NULL, NULL, STRINGS("data"));
    CHECK(status == -wrong && strstr(MXGetLastError(), "target_dtype"));
  }
  CHECK(gives(mixed, "act_output_amp_cast_float32_output"));
  OK(MXSymbolRemoveAmpCast(mixed, &plain));
  CHECK(gives(plain, "act_output"));
  free_symbols(INPUTS(network, mixed, plain));
}

/* Exported, but outside upstream's three headers. */
int MXSetSubgraphPropertyOpNamesV2(const char *backend, uint32_t count, const char **operators);
int MXRemoveSubgraphPropertyOpNamesV2(const char *backend);

static void choosing_operators(void) {
  SymbolHandle network = small_network(), gathered, untouched;
  OK(MXSetSubgraphPropertyOpNamesV2("default", NAMES("Activation")));
  OK(MXGenBackendSubgraph(network, "default", &gathered));
  OK(MXRemoveSubgraphPropertyOpNamesV2("default"));
  OK(MXGenBackendSubgraph(network, "default", &untouched));
  CHECK(!gives(gathered, "act_output") && gives(untouched, "act_output"));
  free_symbols(INPUTS(network, gathered, untouched));
}

int main(void) {
  backends();
  quantizing();
  mixing_precision();
  choosing_operators();
  return 0;
}
