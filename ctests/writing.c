/* A write that fails is an error, and not the signal that would end a C program. */
#include "check.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static char record[1 << 17];

static void past_the_limit_on_size(void) {
  NDArrayHandle zeros = invoke("_zeros", 0, NULL, PARAMETER("shape", "1000"));
  SymbolHandle net = small_network();
  struct rlimit limit;
  OK(getrlimit(RLIMIT_FSIZE, &limit));
  OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max}));
  const int statuses[] = {MXSymbolSaveToFile(net, "large.json"),
                          MXNDArraySave("large.params", 1, &zeros, NULL)};
  OK(setrlimit(RLIMIT_FSIZE, &limit));
  FAILS(statuses[0] & statuses[1], "large.params");
  CHECK(access("large.json", F_OK) && access("large.params", F_OK));
  OK(MXNDArrayFree(zeros));
  OK(MXSymbolFree(net));
}

static void to_a_pipe_without_a_reader(void) {
  int ends[2];
  char path[32];
  RecordIOHandle writer;
  OK(pipe(ends));
  snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
  OK(MXRecordIOWriterCreate(path, &writer));
  OK(close(ends[0]));
  FAILS(MXRecordIOWriterWriteRecord(writer, record, sizeof record), "pipe");
  CHECK(MXRecordIOWriterFree(writer) == 0 || MXRecordIOWriterFree(writer) == 0);
}

int main(void) {
  sigset_t blocked;
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
  past_the_limit_on_size();
  to_a_pipe_without_a_reader();
  OK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
  CHECK(!sigismember(&blocked, SIGPIPE) && !sigismember(&blocked, SIGXFSZ));
  return 0;
}
