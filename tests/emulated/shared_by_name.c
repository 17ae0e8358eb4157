/* Arrays in shared memory on Windows, where two numbers name one. */
#include "check.h"

#include <process.h>

static int open_pair(int pid, int id, int size, NDArrayHandle *opened) {
  return MXNDArrayCreateFromSharedMemEx(pid, id, &size, 1, FLOAT32, opened);
}

static void a_child_writes_the_same_memory(const char *program) {
  NDArrayHandle shared, opened;
  int pid, id;
  char numbers[2][16];
  OK(MXNDArrayCreate(LIST(uint32_t, 2), 1, CPU_SHARED, 0, 0, &shared));
  OK(MXNDArraySyncCopyFromCPU(shared, LIST(float, 1, 2), 2));
  OK(MXNDArrayGetSharedMemHandle(shared, &pid, &id));
  sprintf(numbers[0], "%d", pid), sprintf(numbers[1], "%d", id);
  OK(_spawnl(_P_WAIT, program, "child", numbers[0], numbers[1], NULL));
  CHECK(holds(shared, FLOATS(3, 4)));
  OK(MXNDArrayFree(shared));
  /* The sender lets go of what has been received when it next allocates. */
  OK(MXNDArrayCreate(LIST(uint32_t, 2), 1, CPU_SHARED, 0, 0, &shared));
  FAILS(open_pair(pid, id, 2, &opened), "cannot map the shared memory");
  OK(MXNDArrayFree(shared));
}

static void the_child(int pid, int id) {
  NDArrayHandle opened;
  OK(open_pair(pid, id, 2, &opened));
  CHECK(holds(opened, FLOATS(1, 2)));
  OK(MXNDArraySyncCopyFromCPU(opened, LIST(float, 3, 4), 2));
  OK(MXNDArrayFree(opened));
}

static void an_export_lasts_until_it_is_opened(void) {
  NDArrayHandle first = array(SHAPE(2), FLOATS(5, 6)), second = array(SHAPE(1), FLOATS(7)), opened;
  int pid, id, other;
  OK(MXNDArrayGetSharedMemHandle(first, &pid, &id));
  OK(MXNDArrayGetSharedMemHandle(second, &pid, &other));
  free_arrays(INPUTS(first, second));
  FAILS(open_pair(pid, id, 3, &opened), "it holds 8 bytes, but 12 are needed");
  OK(open_pair(pid, id, 2, &opened));
  CHECK(holds(opened, FLOATS(5, 6)));
  OK(MXNDArrayFree(opened));
  FAILS(open_pair(pid, id, 2, &opened), "cannot map the shared memory");
  FAILS(open_pair(pid, -1, 2, &opened), "cannot map the shared memory");
}

int main(int argc, char **argv) {
  if (argc == 3) {
    the_child(atoi(argv[1]), atoi(argv[2]));
    return 0;
  }
  a_child_writes_the_same_memory(argv[0]);
  an_export_lasts_until_it_is_opened();
  return 0;
}
