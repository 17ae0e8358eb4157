/* Eight threads serve requests of changing shapes, some of them bad. Half share one CachedOp, and
 * the rest have a predictor each.
 *
 * `serving SECONDS [gpu]` goes on for that long, and also checks that memory stays flat. */
#include "check.h"

#include <dirent.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define INT32 WINDOWS_INT32 /* check.h has that name too. */
#include <windows.h>
#include <psapi.h>
#endif

enum { THREADS = 8, PERIODS = 10, CHANNELS = 3, FILTERS = 8, MOST_ROWS = 4, MOST_SIDE = 48 };

typedef struct {
  uint32_t shape[4], size;
  float pixels[MOST_ROWS * CHANNELS * MOST_SIDE * MOST_SIDE], answer[MOST_ROWS * FILTERS];
} Request;

typedef struct {
  pthread_t thread;
  unsigned seed;
  PredictorHandle predictor;
  long served, refused;
  Request request;
} Server;

static int device = CPU;
static uint32_t longest_side = 6;
static time_t period_end;
static pthread_barrier_t between_periods;
static CachedOpHandle shared_op;
static NDArrayHandle weight;
static Server servers[THREADS];

/* Filter f is f + 1 everywhere, so its total counts each pixel once for each window over it. */
static void draw(Request *request, unsigned *seed) {
  const uint32_t rows = 1 + next_random(seed) % MOST_ROWS;
  const uint32_t height = 2 + next_random(seed) % (longest_side - 1);
  const uint32_t width = 2 + next_random(seed) % (longest_side - 1);
  memcpy(request->shape, LIST(uint32_t, rows, CHANNELS, height, width), sizeof request->shape);
  request->size = 0;
  for (uint32_t row = 0; row < rows; row++) {
    float total = 0;
    for (uint32_t i = 0; i < CHANNELS * height * width; i++) {
      const uint32_t y = i / width % height, x = i % width, level = next_random(seed) % 4;
      request->pixels[request->size++] = level;
      total += level * (y % (height - 1) ? 3 : 2) * (x % (width - 1) ? 3 : 2);
    }
    for (int f = 0; f < FILTERS; f++) request->answer[row * FILTERS + f] = (f + 1) * total;
  }
}

/* These return the status of the first call that fails. */
static int by_cached_op(const Request *request, float *got) {
  NDArrayHandle data, *outputs = NULL;
  int count = 0;
  OK(MXNDArrayCreate(request->shape, 4, device, 0, 0, &data));
  int status = MXNDArraySyncCopyFromCPU(data, request->pixels, request->size);
  if (!status) status = MXInvokeCachedOp(shared_op, INPUTS(data, weight), &count, &outputs);
  if (!status) status = MXNDArraySyncCopyToCPU(outputs[0], got, request->shape[0] * FILTERS);
  free_arrays(count, outputs);
  OK(MXNDArrayFree(data));
  return status;
}

static int by_predictor(PredictorHandle *predictor, const Request *request, float *got) {
  PredictorHandle old = *predictor;
  if (MXPredReshape(NAMES("data"), LIST(uint32_t, 0, 4), request->shape, old, predictor)) return -1;
  OK(MXPredFree(old));
  if (MXPredSetInput(*predictor, "data", request->pixels, request->size)) return -1;
  OK(MXPredForward(*predictor));
  return MXPredGetOutput(*predictor, 0, got, request->shape[0] * FILTERS);
}

static void serve_for_a_period(Server *server) {
  Request *request = &server->request;
  float got[MOST_ROWS * FILTERS];
  do {
    draw(request, &server->seed);
    const int fault = next_random(&server->seed) % 20;
    if (fault == 0) request->size--;
    if (fault == 1) request->shape[1]--, request->size = request->size / CHANNELS * 2;
    const int status = server->predictor ? by_predictor(&server->predictor, request, got)
                                         : by_cached_op(request, got);
    CHECK(status == (fault < 2 ? -1 : 0));
    if (status) CHECK(!strstr(MXGetLastError(), "internal error"));
    for (uint32_t i = 0; !status && i < request->shape[0] * FILTERS; i++) {
      CHECK(fabsf(got[i] - request->answer[i]) <= 1e-5f * request->answer[i]);
    }
    ++*(status ? &server->refused : &server->served);
  } while (time(NULL) < period_end);
}

static void *serve(void *server) {
  for (int period = 0; period < PERIODS; period++) {
    pthread_barrier_wait(&between_periods);
    serve_for_a_period(server);
    pthread_barrier_wait(&between_periods);
  }
  return NULL;
}

static void load_model(void) {
  static char params[2048];
  float values[FILTERS * CHANNELS * 9];
  const char *json;
  PredictorHandle predictors[THREADS / 2];
  SymbolHandle net = layer("Convolution", "conv", variable("data"),
                           NAMES("kernel", "pad", "num_filter", "no_bias"),
                           STRINGS("(3, 3)", "(1, 1)", "8", "True"));
  net = layer("relu", "relu", net, NO_PARAMETERS);
  net = layer("sum", "sum", net, PARAMETER("axis", "(2, 3)"));
  for (int i = 0; i < FILTERS * CHANNELS * 9; i++) values[i] = i / (CHANNELS * 9) + 1;
  OK(MXNDArrayCreate(LIST(uint32_t, FILTERS, CHANNELS, 3, 3), 4, device, 0, 0, &weight));
  OK(MXNDArraySyncCopyFromCPU(weight, values, FILTERS * CHANNELS * 9));
  OK(MXCreateCachedOpEX(net, NO_PARAMETERS, &shared_op, true));
  OK(MXNDArraySave("serving.params", 1, &weight, STRINGS("arg:conv_weight")));
  const int size = (int)take_file("serving.params", params, sizeof params);
  OK(MXSymbolSaveToJSON(net, &json));
  OK(MXPredCreateMultiThread(json, params, size, device, 0, NAMES("data"), LIST(uint32_t, 0, 4),
                             LIST(uint32_t, 1, CHANNELS, 2, 2), THREADS / 2, predictors));
  for (int i = 0; i < THREADS; i++) servers[i].seed = i;
  for (int i = 0; i < THREADS / 2; i++) servers[i].predictor = predictors[i];
  OK(MXSymbolFree(net));
}

#ifdef _WIN32
static int descriptors(void) {
  DWORD count;
  CHECK(GetProcessHandleCount(GetCurrentProcess(), &count));
  return count;
}

static double resident_megabytes(void) {
  PROCESS_MEMORY_COUNTERS counters;
  CHECK(GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters));
  return counters.WorkingSetSize / 1e6;
}
#else
static int descriptors(void) {
  int count = 0;
  DIR *listing = opendir("/proc/self/fd");
  while (readdir(listing)) count++;
  OK(closedir(listing));
  return count;
}

static double resident_megabytes(void) {
  double pages;
  FILE *status = fopen("/proc/self/statm", "r");
  CHECK(fscanf(status, "%*f %lf", &pages) == 1);
  OK(fclose(status));
  return pages * sysconf(_SC_PAGESIZE) / 1e6;
}
#endif

int main(int argc, char **argv) {
  const int seconds = argc > 1 ? atoi(argv[1]) : 0;
  double megabytes[PERIODS];
  int open[PERIODS];
  if (seconds) longest_side = MOST_SIDE;
  if (argc > 2 && equal(argv[2], "gpu")) device = GPU;
  load_model();
  OK(pthread_barrier_init(&between_periods, NULL, THREADS + 1));
  for (Server *s = servers; s < servers + THREADS; s++) {
    OK(pthread_create(&s->thread, NULL, serve, s));
  }
  for (int period = 0; period < PERIODS; period++) {
    long served = 0, refused = 0;
    period_end = time(NULL) + seconds / PERIODS;
    pthread_barrier_wait(&between_periods);
    pthread_barrier_wait(&between_periods);
    for (Server *s = servers; s < servers + THREADS; s++) {
      served += s->served, refused += s->refused;
    }
    megabytes[period] = resident_megabytes(), open[period] = descriptors();
    if (seconds) {
      printf("%ld served, %ld refused, %.1f MB, %d descriptors\n", served, refused,
             megabytes[period], open[period]);
      fflush(stdout);
    }
  }
  /* The caches fill during the first period. */
  CHECK(open[PERIODS - 1] == open[0]);
  CHECK(!seconds || megabytes[PERIODS - 1] < 1.1 * megabytes[1]);
  for (Server *s = servers; s < servers + THREADS; s++) {
    OK(pthread_join(s->thread, NULL));
    OK(MXPredFree(s->predictor));
  }
  return 0;
}
