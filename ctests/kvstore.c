/* Stores within one process, with numbers and with names as keys. */
#include "check.h"

static void subtract(int key, NDArrayHandle pushed, NDArrayHandle stored, void *calls) {
  int count = 1;
  NDArrayHandle *outputs = &stored;
  CHECK(key == 7);
  OK(MXImperativeInvoke(op("elemwise_sub"), INPUTS(stored, pushed), &count, &outputs,
                        NO_PARAMETERS));
  free_arrays(INPUTS(pushed, stored));
  ++*(int *)calls;
}

static void subtract_by_name(const char *key, NDArrayHandle pushed, NDArrayHandle stored,
                             void *calls) {
  CHECK(equal(key, "w"));
  subtract(7, pushed, stored, calls);
}

static void numbers_as_keys(void) {
  KVStoreHandle store;
  NDArrayHandle value = array(SHAPE(2), FLOATS(1, 2)), out = array(SHAPE(2), FLOATS(0, 0));
  int calls = 0;
  OK(MXKVStoreCreate("local", &store));
  OK(MXKVStoreInit(store, 1, LIST(int, 7), &value));
  OK(MXKVStorePush(store, 2, LIST(int, 7, 7), HANDLES(value, value), 0));
  OK(MXKVStorePull(store, 1, LIST(int, 7), &out, 0));
  CHECK(holds(out, FLOATS(2, 4)));

  OK(MXKVStoreSetUpdater(store, subtract, &calls));
  OK(MXKVStorePushPull(store, 1, LIST(int, 7), 1, LIST(int, 7), &value, &out, 0));
  CHECK(calls == 1 && holds(out, FLOATS(1, 2)));
  OK(MXKVStoreBroadcast(store, 1, LIST(int, 8), 1, LIST(int, 8), &value, &out, 0));
  FAILS(MXKVStorePullWithSparse(store, 1, LIST(int, 9), &out, 0, true), "key 9");
  free_arrays(INPUTS(value, out));
  OK(MXKVStoreFree(store));
}

static void names_as_keys(void) {
  KVStoreHandle store;
  NDArrayHandle value = array(SHAPE(2), FLOATS(0.25f, 3)), out = array(SHAPE(2), FLOATS(0, 0));
  int calls = 0;
  OK(MXKVStoreCreate("device", &store));
  OK(MXKVStoreSetGradientCompression(store, PARAMETER("type", "2bit")));
  OK(MXKVStoreSetUpdaterEx(store, subtract, subtract_by_name, &calls));
  OK(MXKVStoreInitEx(store, 1, STRINGS("w"), &value));
  OK(MXKVStorePushEx(store, 1, STRINGS("w"), &value, 0));
  OK(MXKVStorePullEx(store, 1, STRINGS("w"), &out, 0));
  CHECK(holds(out, FLOATS(0.25f, 2.5f)));
  OK(MXKVStorePushPullEx(store, 1, STRINGS("w"), 1, STRINGS("w"), &value, &out, 0));
  CHECK(calls == 2 && holds(out, FLOATS(-0.25f, 2)));
  OK(MXKVStoreBroadcastEx(store, 1, STRINGS("v"), 1, STRINGS("v"), &value, &out, 0));
  OK(MXKVStorePullWithSparseEx(store, 1, STRINGS("v"), &out, 0, true));
  CHECK(holds(out, FLOATS(0.25f, 3)));
  free_arrays(INPUTS(value, out));
  OK(MXKVStoreFree(store));
}

static void a_local_store_is_the_only_worker(void) {
  KVStoreHandle store;
  const char *kind;
  int rank, size, dead, server, scheduler;
  OK(MXKVStoreCreate("Local", &store));
  OK(MXKVStoreGetType(store, &kind));
  OK(MXKVStoreGetRank(store, &rank));
  OK(MXKVStoreGetGroupSize(store, &size));
  OK(MXKVStoreGetNumDeadNode(store, 0, &dead, 1));
  OK(MXKVStoreIsServerNode(&server));
  OK(MXKVStoreIsSchedulerNode(&scheduler));
  CHECK(equal(kind, "local") && rank == 0 && size == 1 && !dead && !server && !scheduler);
  OK(MXKVStoreSetBarrierBeforeExit(store, 0));
  OK(MXKVStoreBarrier(store));
  OK(MXKVStoreFree(store));
  OK(MXKVStoreFree(NULL));
}

static void there_are_no_servers(void) {
  KVStoreHandle store;
  int is_worker;
  OK(MXKVStoreCreate("local", &store));
  OK(MXKVStoreRunServer(store, NULL, NULL));
  OK(MXKVStoreSendCommmandToServers(store, 0, "stop"));
  OK(MXKVStoreFree(store));
  OK(MXKVStoreIsWorkerNode(&is_worker));
  CHECK(is_worker);
  OK(MXInitPSEnv(PARAMETER("DMLC_ROLE", "server")));
  OK(MXKVStoreIsWorkerNode(&is_worker));
  CHECK(!is_worker);
}

int main(void) {
  numbers_as_keys();
  names_as_keys();
  a_local_store_is_the_only_worker();
  there_are_no_servers();
  return 0;
}
