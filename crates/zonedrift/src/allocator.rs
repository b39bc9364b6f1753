//! An estate is millions of small values, which mimalloc holds more tightly than the system's allocator.

use libmimalloc_sys::{mi_option_set_default, mi_option_t, mi_option_use_numa_nodes};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, of which the bindings name only the neighbour.
const PURGE_DELAY: mi_option_t = mi_option_use_numa_nodes - 1;

/// For the daemon, which is sized by its memory. Call it before any thread is started.
pub fn prefer_memory_to_speed() {
    // A huge page stays whole for one value in it. A kernel that refuses only costs memory.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_thp_disable(true);
    // Freed pages otherwise stay for a second, so a busy daemon always holds a second's garbage.
    #[expect(unsafe_code, reason = "mimalloc has no safe way to set an option")]
    // SAFETY: it stores a number, which no other thread is there to read.
    unsafe {
        mi_option_set_default(PURGE_DELAY, 0);
    }
}
