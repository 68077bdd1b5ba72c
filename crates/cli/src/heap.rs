//! Asking Linux for a heap of huge pages. With small ones, a fifth of a usual run goes to page faults.

const HUGE_PAGE: usize = 2 << 20;

/// Enough for a model of some 20,000 nodes. A larger one goes on in small pages.
const ADVISED: usize = 8 * HUGE_PAGE;

/// Only hints: where the system has no huge pages, nothing changes.
#[allow(unsafe_code)]
pub fn use_huge_pages() {
    // SAFETY: these set how glibc grows and trims its heap, before any other thread starts.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, (ADVISED + 2 * HUGE_PAGE) as libc::c_int);
        libc::mallopt(libc::M_TRIM_THRESHOLD, (2 * ADVISED) as libc::c_int);
    }
    let mut heap = Vec::<u8>::new();
    if heap.try_reserve_exact(ADVISED + HUGE_PAGE).is_err() {
        return;
    }
    let skipped = heap.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    // SAFETY: the range lies in the allocation, and this advice changes no contents.
    unsafe { libc::madvise(heap.as_mut_ptr().add(skipped).cast(), ADVISED, libc::MADV_HUGEPAGE) };
    // What lies before the first huge page stays taken and untouched, so that allocations start in that page.
    heap.shrink_to(skipped);
    std::mem::forget(std::hint::black_box(heap));
}
