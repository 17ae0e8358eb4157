/* C's calling convention lets a mock leave out the last arguments, if it ignores them. */
enum { SUCCESS = 0 };

#define SUCCEEDS(function) int function() { return SUCCESS; }
