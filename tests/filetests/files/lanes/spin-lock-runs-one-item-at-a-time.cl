// compile: --vectors
// check: lanes: 1,
kernel void count(global int *total, global int *lock) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    *(volatile global int *)total += 1;
    atomic_xchg(lock, 0);
}
