// Tells the host whether a condition held, through a word of its memory: 1 if so, 2 if not.
KERNEL check(const boolean* ok, volatile unsigned* flag) { *flag = widen(*ok) ? 1 : 2; }
