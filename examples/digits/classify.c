/* Classifies the held-out digits with the model that train.py exported, through the predict API,
 * and checks that every answer equals Python's.
 *
 *     classify FOLDER
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mxnet/c_api.h"
#include "mxnet/c_predict_api.h"

enum { CPU = 1, GPU = 2, CLASSES = 10, SHOWN = 8 };

typedef struct {
  char *bytes; /* followed by a zero */
  int size;
} File;

typedef struct {
  const float *data;
  const uint32_t *shape;
  uint32_t ndim;
} Array;

static void fail(const char *what, const char *why) {
  fprintf(stderr, "classify: %s: %s\n", what, why);
  exit(EXIT_FAILURE);
}

#define CHECK(call) ((call) == 0 ? (void)0 : fail(#call, MXGetLastError()))

static File read_file(const char *folder, const char *name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *stream = fopen(path, "rb");
  if (!stream || fseek(stream, 0, SEEK_END) != 0) fail(path, "cannot open it; run train.py first");
  File file = {NULL, (int)ftell(stream)};
  rewind(stream);
  file.bytes = calloc(file.size + 1, 1);
  if (!file.bytes || fread(file.bytes, file.size, 1, stream) != 1) fail(path, "cannot read it");
  fclose(stream);
  return file;
}

static Array find_array(NDListHandle list, uint32_t length, const char *name) {
  Array array = {NULL, NULL, 0};
  for (uint32_t i = 0; i < length; i++) {
    const char *key;
    CHECK(MXNDListGet(list, i, &key, &array.data, &array.shape, &array.ndim));
    if (strcmp(key, name) == 0) return array;
  }
  fail(name, "no such array in held-out.params");
  return array;
}

static PredictorHandle load_model(const char *folder, int device, Array input) {
  File symbol = read_file(folder, "digits-symbol.json");
  File params = read_file(folder, "digits-0000.params");
  const char *keys[] = {"data"};
  const uint32_t shape_bounds[] = {0, input.ndim};
  PredictorHandle predictor;
  CHECK(MXPredCreate(symbol.bytes, params.bytes, params.size, device, 0, 1, keys, shape_bounds,
                     input.shape, &predictor));
  free(symbol.bytes);
  free(params.bytes);
  return predictor;
}

static int best_class(const float *scores) {
  int best = 0;
  for (int i = 1; i < CLASSES; i++) {
    if (scores[i] > scores[best]) best = i;
  }
  return best;
}

/* Draws the first few images side by side, each above its answer. */
static void show(Array images, const float *scores) {
  static const char shades[] = " .:+#";
  const uint32_t height = images.shape[2], width = images.shape[3];
  const uint32_t count = images.shape[0] < SHOWN ? images.shape[0] : SHOWN;
  for (uint32_t row = 0; row < height; row++) {
    for (uint32_t i = 0; i < count; i++) {
      const float *pixels = images.data + (i * height + row) * width;
      for (uint32_t at = 0; at < width; at++) putchar(shades[(int)(pixels[at] * 4)]);
      putchar(' ');
    }
    putchar('\n');
  }
  for (uint32_t i = 0; i < count; i++) printf("   [%d]   ", best_class(scores + i * CLASSES));
  putchar('\n');
}

int main(int argc, char **argv) {
  if (argc != 2) fail("usage", "classify FOLDER");

  File held_out = read_file(argv[1], "held-out.params");
  NDListHandle list;
  uint32_t length;
  CHECK(MXNDListCreate(held_out.bytes, held_out.size, &list, &length));
  const Array images = find_array(list, length, "images");
  const Array labels = find_array(list, length, "labels");
  const Array answers = find_array(list, length, "answers");
  const uint32_t count = images.shape[0];

  int gpus;
  CHECK(MXGetGPUCount(&gpus));
  PredictorHandle predictor = load_model(argv[1], gpus ? GPU : CPU, images);
  float *scores = malloc(count * CLASSES * sizeof *scores);
  if (!scores) fail("scores", "out of memory");
  CHECK(MXPredSetInput(predictor, "data", images.data, count * images.shape[2] * images.shape[3]));
  CHECK(MXPredForward(predictor));
  CHECK(MXPredGetOutput(predictor, 0, scores, count * CLASSES));

  uint32_t right = 0, same = 0;
  for (uint32_t i = 0; i < count; i++) {
    const int answer = best_class(scores + i * CLASSES);
    right += answer == (int)labels.data[i];
    same += answer == (int)answers.data[i];
  }
  show(images, scores);
  printf("C on the %s: %u of %u right (%.2f%%); %u of %u answers equal Python's\n",
         gpus ? "GPU" : "CPU", right, count, 100.0 * right / count, same, count);

  free(scores);
  CHECK(MXPredFree(predictor));
  CHECK(MXNDListFree(list));
  free(held_out.bytes);
  return same == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
