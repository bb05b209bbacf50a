// starts: 0 0 1 7 2 5 8 16 3 19 6 14
__attribute__((noinline)) uint collatz(uint n) {
    uint steps = 0;
    for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

uint tangle(uint n) {
    uint trace = 0;
    if (n & 1) goto second;
first:
    trace = trace * 3 + n;
    if (n < 3) return trace;
second:
    switch ((ulong)n-- << 32) {
    case 0: return 77;
    case 5ul << 32: trace ^= 9;
    case 6ul << 32: goto second;
    }
    goto first;
}

kernel void run(global uint *words) {
    size_t i = get_global_id(0);
    uint n = words[i];
    words[i] = collatz(n);
    words[32 + i] = tangle(n);
    words[64 + i] = (n ? 1000 / n : 0) + (1u << (n + 20)) + get_local_size(n % 3) + get_work_dim();
}
