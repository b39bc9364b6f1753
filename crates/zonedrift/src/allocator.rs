//! Uses mimalloc, which needs less memory than the system allocator for millions of small values.

use std::time::Duration;

use libmimalloc_sys::{mi_option_set_default, mi_option_t, mi_option_use_numa_nodes};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An idle thread keeps the pages that it allocated, even once other threads have freed their
/// contents. They are returned when it exits.
pub const IDLE_THREAD_LIFETIME: Duration = Duration::from_millis(100);

/// `mi_option_purge_delay`. The bindings do not export it, so it is derived from the next option.
const PURGE_DELAY: mi_option_t = mi_option_use_numa_nodes - 1;

/// Tunes the allocator for the daemon, where memory matters more than speed. Call it before any
/// thread is started.
pub fn prefer_memory_to_speed() {
    // One live value keeps a whole huge page resident, so disable them. If this fails, it only
    // costs memory.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_thp_disable(true);
    // Return freed pages to the OS at once. By default mimalloc keeps them for a second.
    #[expect(unsafe_code, reason = "mimalloc has no safe way to set an option")]
    // SAFETY: this only stores a number, and no other thread exists yet to read it.
    unsafe {
        mi_option_set_default(PURGE_DELAY, 0);
    }
}
