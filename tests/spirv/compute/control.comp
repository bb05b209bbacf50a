// starts: 0 0 1 7 2 5 8 16 3 19 6 14
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };

uint collatz(uint n) {
    uint steps = 0;
    while (n > 1) {
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        steps++;
    }
    return steps;
}

uint search(uint target) {
    for (uint a = 1; a < 8; a++)
        for (uint b = a; b < 8; b++) {
            if (b == 5) continue;
            if (a * b == target) return a * 100 + b;
            if (a * b > target) break;
        }
    return 9999;
}

uint machine(uint state) {
    uint trace = 0;
    do {
        switch (state % 7) {
        case 0: trace += 1;
        case 1: trace *= 3; break;
        default: trace ^= state;
        case 4: if (trace > 40) break; trace += 7; continue;
        case 5: if (state == 12) return trace + 1000; break;
        case 6: break;
        }
        trace++;
    } while (state-- > 3);
    return trace;
}

void main() {
    uint i = gl_LocalInvocationIndex, n = words[i], a = 0, b = 1;
    words[i] = collatz(n);
    words[32 + i] = search(n) + search(n + 7);
    words[64 + i] = machine(n);
    for (uint k = 0; k < n; k++) {
        uint sum = a + b;
        a = b;
        b = sum;
    }
    words[96 + i] = a;
}
