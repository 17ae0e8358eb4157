/* RecordIO and the data iterators. */
#include "check.h"

/* A record's header with the label 1 and the id 9, and then an image of two grey pixels. */
static const char IMAGE[] =
    "\0\0\0\0" "\0\0\x80\x3f" "\x09\0\0\0\0\0\0\0" "\0\0\0\0\0\0\0\0" "P5 2 1 255\n\x07\xc8";
/* It has the magic number in it, and so is stored in two pieces. */
static const char SPLIT[] = "left\x0a\x23\xd7\xceright";

static int reads(RecordIOHandle reader, const char *want, size_t wanted) {
  const char *got;
  size_t size;
  OK(MXRecordIOReaderReadRecord(reader, &got, &size));
  return size == wanted && (want ? got && !memcmp(got, want, size) : !got);
}

static void records(void) {
  RecordIOHandle writer, reader;
  size_t second, position;
  OK(MXRecordIOWriterCreate("data.rec", &writer));
  OK(MXRecordIOWriterWriteRecord(writer, NULL, 0));
  OK(MXRecordIOWriterTell(writer, &second));
  OK(MXRecordIOWriterWriteRecord(writer, SPLIT, sizeof SPLIT));
  FAILS(MXRecordIOWriterWriteRecord(writer, NULL, 1), "'buf' is NULL");
  FAILS(MXRecordIOReaderSeek(writer, 0), "not a handle of kind RecordIO reader");
  OK(MXRecordIOWriterFree(writer));

  OK(MXRecordIOReaderCreate("data.rec", &reader));
  CHECK(reads(reader, "", 0));
  OK(MXRecordIOReaderTell(reader, &position));
  CHECK(position == second && second == 8);
  CHECK(reads(reader, SPLIT, sizeof SPLIT) && reads(reader, NULL, 0));
  OK(MXRecordIOReaderSeek(reader, second));
  CHECK(reads(reader, SPLIT, sizeof SPLIT));
  OK(MXRecordIOReaderFree(reader));

  FAILS(MXRecordIOReaderCreate("missing.rec", &reader), "missing.rec");
#ifdef __linux__
  OK(MXRecordIOWriterCreate("/dev/full", &writer));
  FAILS(MXRecordIOWriterWriteRecord(writer, "x", 1), "No space left");
  OK(MXRecordIOWriterFree(writer));
#endif
  OK(MXRecordIOWriterFree(NULL));
  OK(MXRecordIOReaderFree(NULL));
}

static int advances(DataIterHandle iterator) {
  int more;
  OK(MXDataIterNext(iterator, &more));
  return more;
}

static void epochs(void) {
  FILE *file = fopen("data.csv", "w");
  CHECK(file && fputs("1,2\n3,4\n5,6\n", file) >= 0 && !fclose(file));
  const char **keys = STRINGS("data_csv", "data_shape", "batch_size", "unknown");
  const char **values = STRINGS("data.csv", "(2,)", "2", "ignored");
  DataIterHandle iterator;
  NDArrayHandle data[3];
  FAILS(MXDataIterCreateIter(iterator_creator("CSVIter"), 2, keys, values, &iterator), "batch_size");
  FAILS(MXDataIterCreateIter(NULL, 4, keys, values, &iterator), "creator");
  OK(MXDataIterCreateIter(iterator_creator("CSVIter"), 4, keys, values, &iterator));
  FAILS(MXDataIterGetData(iterator, data), "no batch before Next");

  int pad;
  for (int i = 0; i < 2; i++) {
    CHECK(advances(iterator));
    OK(MXDataIterGetData(iterator, &data[i]));
    OK(MXDataIterGetPadNum(iterator, &pad));
    CHECK(pad == i);
  }
  CHECK(!advances(iterator));
  OK(MXDataIterBeforeFirst(iterator));
  CHECK(advances(iterator));
  OK(MXDataIterGetData(iterator, &data[2]));
  OK(MXDataIterFree(iterator));
  OK(MXDataIterFree(NULL));

  CHECK(holds(data[0], FLOATS(1, 2, 3, 4)) && holds(data[1], FLOATS(5, 6, 1, 2)));
  CHECK(holds(data[2], FLOATS(3, 4, 5, 6)));
  free_arrays(3, data);
  OK(remove("data.csv"));
}

static void images(void) {
  RecordIOHandle writer;
  OK(MXRecordIOWriterCreate("data.rec", &writer));
  for (int i = 0; i < 2; i++) OK(MXRecordIOWriterWriteRecord(writer, IMAGE, sizeof IMAGE - 1));
  OK(MXRecordIOWriterFree(writer));

  DataIterHandle iterator;
  OK(MXDataIterCreateIter(iterator_creator("ImageRecordIter"), 4,
                          STRINGS("path_imgrec", "data_shape", "batch_size", "mirror"),
                          STRINGS("data.rec", "(1,1,2)", "2", "true"), &iterator));
  NDArrayHandle data, label;
  uint64_t *index, count;
  CHECK(advances(iterator));
  OK(MXDataIterGetData(iterator, &data));
  OK(MXDataIterGetLabel(iterator, &label));
  OK(MXDataIterGetIndex(iterator, &index, &count));
  CHECK(has_shape(data, SHAPE(2, 1, 1, 2)) && holds(data, FLOATS(200, 7, 200, 7)));
  CHECK(has_shape(label, SHAPE(2)) && holds(label, FLOATS(1, 1)));
  CHECK(count == 2 && index[0] == 9 && index[1] == 9);
  free_arrays(INPUTS(data, label));
  OK(MXDataIterFree(iterator));
  OK(remove("data.rec"));
}

int main(void) {
  records();
  epochs();
  images();
  return 0;
}
