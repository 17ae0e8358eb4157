/* The profiler, and what programs add to it. */
#include "check.h"

static const char *const PATH = "profiler_test.json";

static void compute(const char *name) {
  NDArrayHandle input = array(SHAPE(2), FLOATS(1, 4));
  free_arrays(INPUTS(invoke(name, INPUTS(input), NO_PARAMETERS), input));
}

static void user_objects(void) {
  ProfileHandle domain, spans[3], counter;
  OK(MXProfileCreateDomain("mine", &domain));
  OK(MXProfileCreateTask(domain, "task", &spans[0]));
  OK(MXProfileCreateFrame(domain, "frame", &spans[1]));
  OK(MXProfileCreateEvent("happening", &spans[2]));
  OK(MXProfileCreateCounter(domain, "tally", &counter));
  OK(MXProfileSetMarker(domain, "here", "process"));
  FAILS(MXProfileSetMarker(domain, "here", "galaxy"), "galaxy");
  FAILS(MXProfileCreateTask(counter, "task", &spans[0]), "'tally' is not a domain");
  FAILS(MXProfileDurationStart(counter), "'tally' has no duration");
  FAILS(MXProfileSetCounter(domain, 1), "'mine' is not a counter");
  OK(MXProfileDestroyHandle(domain)); /* Its members outlive it. */
  OK(MXProfileSetCounter(counter, 40));
  OK(MXProfileAdjustCounter(counter, 2));
  OK(MXProfileDestroyHandle(counter));
  for (int i = 0; i < 3; i++) {
    OK(MXProfileDurationStart(spans[i]));
    OK(MXProfileDurationStop(spans[i]));
    OK(MXProfileDestroyHandle(spans[i]));
  }
}

static void mistakes(void) {
  const char *text;
  FAILS(MXDumpProfile(1), "has not been run");
  FAILS(MXSetProfilerConfig(PARAMETER("colour", "red")), "colour");
  FAILS(MXSetProfilerConfig(PARAMETER("dump_period", "0")), "dump_period");
  FAILS(MXSetProcessProfilerConfig(PARAMETER("profile_process", "server"), NULL), "no server");
  FAILS(MXSetProcessProfilerState(1, 1, NULL), "no server");
  FAILS(MXProcessProfilePause(1, 1, NULL), "no server");
  FAILS(MXDumpProcessProfile(1, 1, NULL), "no server");
  FAILS(MXSetProfilerState(2), "state");
  FAILS(MXAggregateProfileStatsPrintEx(&text, 0, 0, 5, 0), "sort_by");
}

int main(void) {
  static char trace[1 << 16];
  const char *text;
  mistakes();
  OK(MXSetProfilerConfig(2, STRINGS("filename", "aggregate_stats"), STRINGS(PATH, "1")));
  OK(MXSetProfilerState(1));
  compute("sqrt");
  OK(MXProfilePause(1));
  compute("square");
  OK(MXProfilePause(0));
  user_objects();
  OK(MXDumpProfile(1));
  compute("exp");

  take_file(PATH, trace, sizeof trace);
  CHECK(strstr(trace, "\"sqrt\"") && !strstr(trace, "\"square\"") && !strstr(trace, "\"exp\""));
  CHECK(strstr(trace, "\"task\"") && strstr(trace, "\"frame\"") && strstr(trace, "\"happening\""));
  CHECK(strstr(trace, "{\"tally\":42}") && strstr(trace, "\"here\""));
  OK(MXAggregateProfileStatsPrintEx(&text, 0, 1, 0, 0));
  CHECK(strstr(text, "\"sqrt\": {\"Count\": 1,"));
  OK(MXAggregateProfileStatsPrint(&text, 1));
  CHECK(strstr(text, "\nsqrt ") && strstr(text, "\nMXImperativeInvokeEx "));
  OK(MXAggregateProfileStatsPrint(&text, 0));
  CHECK(!strstr(text, "sqrt"));
  return 0;
}
