// compile: --gpu
// check: `rare` (64 bytes) is in registers: local memory has no room
// check: `busy` (48 bytes) is in local memory
// check: `large` (400 bytes) is in private memory: it fits neither
kernel void count(global int *data, int n) {
    int rare[16] = {0};
    int busy[12] = {0};
    int large[100];
    rare[data[0]] = large[data[1]] = n;
    for (int i = 0; i < n; i++) busy[data[i]]++;
    data[0] = rare[n] + busy[n] + large[n];
}
