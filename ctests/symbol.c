/* Building, inspecting and saving symbols, through the MX and the NN functions. */
#include "check.h"

typedef int Lister(SymbolHandle, uint32_t *, const char ***);

static int lists(Lister *lister, SymbolHandle symbol, size_t wanted, const char **want) {
  uint32_t count;
  const char **names;
  OK(lister(symbol, &count, &names));
  return same_names(count, names, wanted, want);
}

static int has_pair(uint32_t pairs, const char **entries, const char *key, const char *value) {
  const int at = find(2 * pairs, entries, 2, key);
  return at >= 0 && equal(entries[at + 1], value);
}

static void structure(void) {
  SymbolHandle net = layer("BatchNorm", "norm", small_network(), NO_PARAMETERS);
  CHECK(lists(MXSymbolListArguments, net,
              NAMES("data", "dense_weight", "dense_bias", "norm_gamma", "norm_beta")));
  CHECK(lists(MXSymbolListAuxiliaryStates, net, NAMES("norm_moving_mean", "norm_moving_var")));
  CHECK(lists(MXSymbolListOutputs, net, NAMES("norm_output")));

  SymbolHandle internals, dense, children, group;
  uint32_t count;
  OK(MXSymbolGetInternals(net, &internals));
  OK(MXSymbolGetNumOutputs(internals, &count));
  CHECK(count == 10);
  OK(MXSymbolGetOutput(internals, 3, &dense));
  OK(MXSymbolGetChildren(dense, &children));
  CHECK(lists(MXSymbolListOutputs, children, NAMES("data", "dense_weight", "dense_bias")));
  OK(MXSymbolCreateGroup(INPUTS(net, dense), &group));
  CHECK(lists(MXSymbolListOutputs, group, NAMES("norm_output", "dense_output")));

  const char *text;
  int found;
  OK(MXSymbolGetName(dense, &text, &found));
  CHECK(found && equal(text, "dense"));
  OK(MXSymbolGetName(group, &text, &found));
  CHECK(!found);
  OK(MXSymbolPrint(net, &text));
  CHECK(strstr(text, "FullyConnected") && strstr(text, "dense_weight"));
  free_symbols(INPUTS(net, internals, dense, children, group));
}

static void composing_by_keyword_without_a_name(void) {
  SymbolHandle weight = variable("w"), dense;
  OK(MXSymbolCreateAtomicSymbol(op("FullyConnected"), PARAMETER("num_hidden", "2"), &dense));
  OK(MXSymbolCompose(dense, NULL, 1, STRINGS("weight"), &weight));
  CHECK(lists(MXSymbolListArguments, dense, NAMES("data", "w", "bias")));
  free_symbols(INPUTS(weight, dense));
}

static void attributes(void) {
  SymbolHandle net = small_network(), copy;
  const char *value, **entries;
  int found;
  uint32_t pairs;
  OK(MXSymbolCopy(net, &copy));
  OK(MXSymbolSetAttr(net, "lr_mult", "2"));
  OK(MXSymbolGetAttr(net, "__lr_mult__", &value, &found));
  CHECK(found && equal(value, "2"));
  OK(MXSymbolGetAttr(copy, "__lr_mult__", &value, &found));
  CHECK(!found && value == NULL);
  OK(MXSymbolListAttrShallow(net, &pairs, &entries));
  CHECK(pairs == 3 && has_pair(pairs, entries, "act_type", "relu"));
  OK(MXSymbolListAttr(net, &pairs, &entries));
  CHECK(has_pair(pairs, entries, "act$lr_mult", "2"));
  CHECK(has_pair(pairs, entries, "dense_weight$num_hidden", "2"));
  free_symbols(INPUTS(net, copy));
}

static void json(void) {
  SymbolHandle net = small_network(), from_text, from_file;
  const char *text;
  char saved[4096] = {0};
  OK(MXSymbolSaveToFile(net, "symbol.json"));
  OK(MXSymbolCreateFromFile("symbol.json", &from_file));
  take_file("symbol.json", saved, sizeof saved);
  OK(MXSymbolSaveToJSON(from_file, &text));
  CHECK(equal(text, saved) && strstr(text, "10901"));
  OK(MXSymbolCreateFromJSON(text, &from_text));
  CHECK(lists(MXSymbolListArguments, from_text, NAMES("data", "dense_weight", "dense_bias")));
  free_symbols(INPUTS(net, from_text, from_file));
}

static void nnvm_functions(void) {
  enum { ALL_INPUTS, READ_ONLY_INPUTS, AUXILIARY_INPUTS };
  enum { RECURSIVE, SHALLOW };
  SymbolHandle data, norm, copy, group, internals, children, first, *inputs;
  OK(NNSymbolCreateVariable("x", &data));
  OK(NNSymbolCreateAtomicSymbol(op("BatchNorm"), PARAMETER("eps", "0.5"), &norm));
  OK(NNSymbolCompose(norm, "n", 1, STRINGS("data"), &data));

  nn_uint count;
  const char **names, *text;
  int found;
  OK(NNSymbolListInputNames(norm, READ_ONLY_INPUTS, &count, &names));
  CHECK(same_names(count, names, NAMES("x", "n_gamma", "n_beta")));
  OK(NNSymbolListInputNames(norm, AUXILIARY_INPUTS, &count, &names));
  CHECK(same_names(count, names, NAMES("n_moving_mean", "n_moving_var")));
  OK(NNSymbolListInputVariables(norm, ALL_INPUTS, &count, &inputs));
  CHECK(count == 5 && lists(NNSymbolListOutputNames, inputs[1], NAMES("n_gamma")));
  for (nn_uint i = 0; i < count; i++) OK(NNSymbolFree(inputs[i]));

  OK(NNSymbolSetAttrs(norm, PARAMETER("__mood__", "calm")));
  OK(NNSymbolCopy(norm, &copy));
  OK(NNSymbolGetAttr(copy, "__mood__", &text, &found));
  CHECK(found && equal(text, "calm"));
  OK(NNSymbolListAttrs(copy, SHALLOW, &count, &names));
  CHECK(count == 2 && has_pair(count, names, "eps", "0.5"));
  OK(NNSymbolListAttrs(copy, RECURSIVE, &count, &names));
  CHECK(has_pair(count, names, "n$__mood__", "calm"));
  OK(NNSymbolPrint(norm, &text));
  CHECK(strstr(text, "BatchNorm"));

  OK(NNSymbolCreateGroup(INPUTS(norm, data), &group));
  CHECK(lists(NNSymbolListOutputNames, group, NAMES("n_output", "x")));
  OK(NNSymbolGetInternals(norm, &internals));
  OK(NNSymbolGetNumOutputs(internals, &count));
  CHECK(count == 6);
  OK(NNSymbolGetChildren(norm, &children));
  OK(NNSymbolGetOutput(children, 0, &first));
  CHECK(lists(NNSymbolListOutputNames, first, NAMES("x")));
  free_symbols(INPUTS(data, norm, copy, group, internals, children, first));
}

static void parts_and_copies(void) {
  SymbolHandle network = small_network(), copy, atomic, *inputs;
  int count;
  OK(MXShallowCopySymbol(network, &copy));
  OK(MXSymbolGetInputSymbols(copy, (SymbolHandle **)&inputs, &count));
  CHECK(count == 3 && lists(MXSymbolListOutputs, inputs[1], NAMES("dense_weight")));
  free_symbols(3, inputs);
  OK(MXSymbolCutSubgraph(copy, (SymbolHandle **)&inputs, &count));
  CHECK(count == 0); /* No node is marked as part of a subgraph. */
  OK(MXGenAtomicSymbolFromSymbol(copy, &atomic));
  CHECK(lists(MXSymbolListArguments, atomic, 0, NULL));
  free_symbols(INPUTS(network, copy, atomic));
}

int main(void) {
  structure();
  composing_by_keyword_without_a_name();
  attributes();
  json();
  nnvm_functions();
  parts_and_copies();
  return 0;
}
