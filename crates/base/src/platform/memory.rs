//! Pages of the process's memory.

use std::ops::Range;

use memmap2::MmapMut;
pub use region::Protection;

/// Asks for huge pages in a range of the mapping, or for none. Only Linux takes such advice, and a
/// refusal is ignored, since it only affects speed.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn advise_huge_pages(pages: &MmapMut, range: Range<usize>, are_wanted: bool) {
    #[cfg(target_os = "linux")]
    {
        use memmap2::Advice::{HugePage, NoHugePage};
        let advice = if are_wanted { HugePage } else { NoHugePage };
        let _ = pages.advise_range(advice, range.start, range.len());
    }
}

/// Whether the address is mapped, with at least this access.
pub fn allows(access: Protection, address: usize) -> bool {
    region::query(address as *const u8).is_ok_and(|found| found.protection().contains(access))
}
