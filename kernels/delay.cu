// Keeps the stream busy, so that the host can queue the launches that are to be timed before any starts.
KERNEL delay(int64 cycles) {
  for (const int64 start = clock64(); clock64() - start < cycles;) {}
}
