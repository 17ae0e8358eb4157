/* Arrays in shared memory. */
#include "check.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static void a_child_writes_the_same_memory(void) {
  NDArrayHandle shared, opened;
  int pid, descriptor, status;
  OK(MXNDArrayCreate(LIST(uint32_t, 2), 1, CPU_SHARED, 0, 0, &shared));
  OK(MXNDArraySyncCopyFromCPU(shared, LIST(float, 1, 2), 2));
  OK(MXNDArrayGetSharedMemHandle(shared, &pid, &descriptor));
  CHECK(pid == getpid());
  if (fork() == 0) {
    OK(MXNDArrayCreateFromSharedMem(pid, dup(descriptor), LIST(uint32_t, 2), 1, FLOAT32, &opened));
    CHECK(holds(opened, FLOATS(1, 2)));
    OK(MXNDArraySyncCopyFromCPU(opened, LIST(float, 3, 4), 2));
    free_arrays(INPUTS(opened, shared));
    _exit(0);
  }
  CHECK(wait(&status) > 0 && status == 0 && holds(shared, FLOATS(3, 4)));
  OK(MXNDArrayFree(shared));
  CHECK(fcntl(descriptor, F_GETFD) == -1);
}

static void any_array_can_be_exported(void) {
  NDArrayHandle plain = array(SHAPE(2), FLOATS(5, 6)), opened;
  int pid, descriptor;
  OK(MXNDArrayGetSharedMemHandle(plain, &pid, &descriptor));
  const int copy = dup(descriptor);
  FAILS(MXNDArrayCreateFromSharedMemEx(pid, copy, LIST(int, 3), 1, FLOAT32, &opened),
        "it holds 8 bytes, but 12 are needed");
  OK(MXNDArrayCreateFromSharedMemEx(pid, copy, LIST(int, 2), 1, FLOAT32, &opened));
  CHECK(holds(opened, FLOATS(5, 6)));
  free_arrays(INPUTS(plain, opened));
  FAILS(MXNDArrayCreateFromSharedMemEx(pid, copy, LIST(int, 2), 1, FLOAT32, &opened), "descriptor");
  FAILS(MXNDArrayCreateFromSharedMemEx(pid, -1, LIST(int, 2), 1, FLOAT32, &opened), "descriptor");
}

int main(void) {
  a_child_writes_the_same_memory();
  any_array_can_be_exported();
  return 0;
}
