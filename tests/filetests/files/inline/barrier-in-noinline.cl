// check-not: call
// run: reverse([1, 2, 3]) over 3 gives [3, 2, 1]
__attribute__((noinline)) void wait(void) { barrier(CLK_GLOBAL_MEM_FENCE); }
kernel void reverse(global int *data) {
    int x = data[2 - get_local_id(0)];
    wait();
    data[get_local_id(0)] = x;
}
