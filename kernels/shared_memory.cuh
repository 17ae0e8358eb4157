// Moving the factors of tensor cores into shared memory and out of it, from sm_80 on.

template <class A, class B> constexpr bool IS_SAME = false;
template <class A> constexpr bool IS_SAME<A, A> = true;

INLINE unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Four blocks of 8 rows and 4 words, for which the threads give the rows in turn.
template <bool IS_TRANSPOSED> INLINE uint4 load_blocks(const unsigned* row) {
  uint4 to;
  if constexpr (IS_TRANSPOSED) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w) : "r"(shared_address(row)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w) : "r"(shared_address(row)));
  }
  return to;
}

// Starts a copy of 16 bytes to shared memory, or of zeros unless `is_inside`.
INLINE void start_copy(void* to, const void* from, bool is_inside) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(is_inside ? 16 : 0));
}

// Makes a group of the copies that this thread has started since the last.
INLINE void close_copies() { asm volatile("cp.async.commit_group;"); }

template <int GROUPS_LEFT> INLINE void await_copies() { asm volatile("cp.async.wait_group %0;" ::"n"(GROUPS_LEFT) : "memory"); }
