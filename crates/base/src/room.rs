//! Probes whether the heap could satisfy an allocation of a given size right now.

pub fn has_room(bytes: usize) -> bool {
    let mut room = Vec::<u8>::new();
    let found = room.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(room);
    found
}
