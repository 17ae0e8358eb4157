/* A write that fails is an error, and not the signal that would end a C program. */
#include "check.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static char record[1 << 17];

/* A failed check prints, so the limit holds only during the call. */
static int status;
#define LIMITED(call) (limit_files(100), status = (call), limit_files(RLIM_INFINITY), status)

static void limit_files(rlim_t bytes) {
  struct rlimit limit;
  OK(getrlimit(RLIMIT_FSIZE, &limit));
  limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
  OK(setrlimit(RLIMIT_FSIZE, &limit));
}

static void past_the_limit_on_size(void) {
  NDArrayHandle zeros = invoke("_zeros", 0, NULL, PARAMETER("shape", "1000")), shared;
  SymbolHandle net = small_network();
  RecordIOHandle writer;
  FAILS(LIMITED(MXSymbolSaveToFile(net, "large.json")), "large.json");
  FAILS(LIMITED(MXNDArraySave("large.params", 1, &zeros, NULL)), "large.params");
  CHECK(access("large.json", F_OK) && access("large.params", F_OK));
  FAILS(LIMITED(MXNDArrayCreate(LIST(uint32_t, 1000), 1, CPU_SHARED, 0, 0, &shared)), "shared");
  OK(MXRecordIOWriterCreate("large.rec", &writer));
  FAILS(LIMITED(MXRecordIOWriterWriteRecord(writer, record, 1000)), "large.rec");
  OK(MXRecordIOWriterFree(writer));
  OK(remove("large.rec"));
  OK(MXNDArrayFree(zeros));
  OK(MXSymbolFree(net));
}

static void a_mean_image_past_the_limit(void) {
  char image[128] = {0}; /* A header of zeros, and a black image. */
  strcpy(image + 24, "P5 8 8 255\n");
  RecordIOHandle writer;
  DataIterHandle iterator;
  OK(MXRecordIOWriterCreate("mean.rec", &writer));
  OK(MXRecordIOWriterWriteRecord(writer, image, sizeof image));
  OK(MXRecordIOWriterFree(writer));
  DataIterCreator images = iterator_creator("ImageRecordIter");
  FAILS(LIMITED(MXDataIterCreateIter(images, 4,
                                     STRINGS("path_imgrec", "data_shape", "batch_size", "mean_img"),
                                     STRINGS("mean.rec", "(1,8,8)", "1", "mean.params"), &iterator)),
        "cannot save 'mean.params'");
  OK(remove("mean.rec"));
}

static void a_profile_past_the_limit_at_shutdown(void) {
  OK(MXSetProfilerConfig(NAMES("filename", "continuous_dump"), STRINGS("large.profile", "0")));
  OK(MXSetProfilerState(1));
  OK(MXNDArrayFree(invoke("_zeros", 0, NULL, PARAMETER("shape", "1"))));
  FAILS(LIMITED(MXDumpProfile(1)), "large.profile");
  OK(LIMITED(MXNotifyShutdown())); /* It can only warn. */
  OK(MXSetProfilerConfig(PARAMETER("filename", "")));
  OK(remove("large.profile"));
}

static void a_warning_that_nobody_reads(void) {
  SymbolHandle net = small_network(), copy;
  int ends[2];
  const int kept = dup(STDERR_FILENO);
  OK(pipe(ends));
  OK(close(ends[0]));
  dup2(ends[1], STDERR_FILENO);
  status = MXOptimizeForBackend(net, "unknown", CPU, &copy, 0, NULL, 0, NULL, 0, NULL, NULL, 0, NULL,
                                NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, true, NULL, NULL, NULL,
                                NULL, NULL, NULL);
  dup2(kept, STDERR_FILENO);
  OK(status);
  free_symbols(INPUTS(net, copy));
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
  a_mean_image_past_the_limit();
  to_a_pipe_without_a_reader();
  a_warning_that_nobody_reads();
  a_profile_past_the_limit_at_shutdown();
  OK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
  CHECK(!sigismember(&blocked, SIGPIPE) && !sigismember(&blocked, SIGXFSZ));
  return 0;
}
