/* NNVM's graphs and passes, and control dependencies. */
#include "check.h"

static int has_attribute(GraphHandle graph, const char *key, const char *want) {
  const char *json;
  int found;
  OK(NNGraphGetJSONAttr(graph, key, &json, &found));
  return want ? found && equal(json, want) : !found && !json;
}

static int has_arguments(SymbolHandle symbol, size_t wanted, const char **want) {
  uint32_t count;
  const char **names;
  OK(MXSymbolListArguments(symbol, &count, &names));
  return same_names(count, names, wanted, want);
}

static void passes(void) {
  SymbolHandle network = small_network(), loaded;
  GraphHandle graph, inferred, copy;
  const char *json;
  int found;
  OK(NNGraphCreate(network, &graph));
  OK(NNGraphSetJSONAttr(graph, "shape_inputs", "[\"list_shape\", [[1, 3]]]"));
  OK(NNGraphSetJSONAttr(graph, "dtype_inputs", "[\"list_int\", [1]]"));
  OK(NNGraphApplyPasses(graph, NAMES("InferShape", "InferType"), &inferred));
  CHECK(has_attribute(inferred, "shape", "[\"list_shape\",[[1,3],[2,3],[2],[1,2],[1,2]]]"));
  CHECK(has_attribute(inferred, "dtype", "[\"list_int\",[1,1,1,1,1]]"));
  CHECK(has_attribute(inferred, "shape_num_unknown_nodes", "[\"size_t\",0]"));
  CHECK(has_attribute(graph, "shape", NULL));

  OK(NNGraphApplyPasses(graph, NAMES("SaveJSON", "LoadJSON"), &copy));
  CHECK(has_attribute(copy, "dtype_inputs", "[\"list_int\",[1]]"));
  OK(NNGraphGetSymbol(copy, &loaded));
  CHECK(has_arguments(loaded, NAMES("data", "dense_weight", "dense_bias")));

  OK(NNGraphSetNodeEntryListAttr_(graph, "heads", network));
  FAILS(NNGraphGetJSONAttr(graph, "heads", &json, &found), "'heads' has no form as JSON");
  FAILS(NNGraphSetJSONAttr(graph, "bare", "3"), "attribute 'bare'");
  FAILS(NNGraphApplyPasses(graph, NAMES("LoadJSON"), &copy), "attribute 'json'");
  FAILS(NNGraphApplyPasses(graph, NAMES("Polish"), &copy), "pass Polish");
  OK(NNGraphFree(graph));
  OK(NNGraphFree(inferred));
  OK(NNGraphFree(copy));
  free_symbols(INPUTS(network, loaded));
}

static void a_dependency_updates_its_state(void) {
  SymbolHandle norm = layer("BatchNorm", "norm", variable("other"), PARAMETER("momentum", "0"));
  SymbolHandle relu = layer("relu", "relu", variable("data"), NO_PARAMETERS), loaded, fused;
  const char *json;
  OK(NNAddControlDeps(relu, norm));
  FAILS(NNAddControlDeps(norm, relu), "its own input");
  FAILS(MXGenBackendSubgraph(relu, "MKLDNN", &fused), "control dependencies");
  OK(MXSymbolSaveToJSON(relu, &json));
  OK(MXSymbolCreateFromJSON(json, &loaded));
  CHECK(has_arguments(loaded, NAMES("data", "other", "norm_gamma", "norm_beta")));

  NDArrayHandle inputs[6] = {array(SHAPE(1), FLOATS(-1)), array(SHAPE(2, 1), FLOATS(2, 4))};
  NDArrayHandle *outputs = NULL;
  CachedOpHandle cached;
  int count = 0, previous;
  for (int i = 2; i < 6; i++) inputs[i] = array(SHAPE(1), FLOATS(1));
  OK(MXCreateCachedOp(loaded, &cached));
  OK(MXAutogradSetIsTraining(1, &previous));
  OK(MXAutogradSetIsRecording(1, &previous));
  OK(MXInvokeCachedOp(cached, 6, inputs, &count, &outputs));
  OK(MXAutogradSetIsRecording(0, &previous));
  CHECK(count == 1 && holds(outputs[0], FLOATS(0)) && holds(inputs[4], FLOATS(3)));
  free_arrays(1, outputs);
  free_arrays(6, inputs);
  OK(MXFreeCachedOp(cached));
  free_symbols(INPUTS(norm, relu, loaded));
}

int main(void) {
  passes();
  a_dependency_updates_its_state();
  return 0;
}
