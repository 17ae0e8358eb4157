// Hopper's copy engine (TMA), and the barriers in shared memory that its copies arrive at.

// The driver's description of an array, and of the box that one copy takes from it.
struct alignas(64) TensorMap { uint64 words[16]; };

// It passes through phases. Each ends once it has had its arrivals, and the bytes that they announced.
struct Barrier {
  unsigned address;

  INLINE void expect_arrivals(int count) const { asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(count) : "memory"); }

  INLINE void arrive() const { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory"); }

  INLINE void arrive_before(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }

  // Waits for the end of a phase, which must be the current one or the one before.
  INLINE void await(unsigned phase) const {
    asm volatile("{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1; @!over bra again; }"
                 ::"r"(address), "r"(phase % 2) : "memory");
  }
};

INLINE void prefetch(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

// Copies the box that starts at these positions, innermost first. What lies outside the array is zero.
INLINE void copy_box(unsigned to, const TensorMap& from, int first, int second, int third, Barrier arrived) {
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, %5}], [%2];"
               ::"r"(to), "l"(&from), "r"(arrived.address), "r"(first), "r"(second), "r"(third) : "memory");
}

INLINE void copy_box(unsigned to, const TensorMap& from, int first, int second, int third, int fourth, Barrier arrived) {
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, %5, %6}], [%2];"
               ::"r"(to), "l"(&from), "r"(arrived.address), "r"(first), "r"(second), "r"(third), "r"(fourth) : "memory");
}

// Copies one tap of consecutive windows. The first has its corner at `x` and `y`, and the tap lies `across` and `down` from it.
INLINE void copy_tap(unsigned to, const TensorMap& from, int channel, int x, int y, int image, int across, int down, Barrier arrived) {
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};"
               ::"r"(to), "l"(&from), "r"(arrived.address), "r"(channel), "r"(x), "r"(y), "r"(image),
                 "h"((unsigned short)across), "h"((unsigned short)down) : "memory");
}
