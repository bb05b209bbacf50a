// Generic pointers, program-scope variables and C11 atomics.

int counter = 3, zeros[4];
global int *global aim = &counter;
static float2 history[2] = {[1] = (float2)(1, 2)};
extern int later;
int later = 8;
atomic_int tickets = ATOMIC_VAR_INIT(5);

int next(void) {
    static int calls;
    return ++calls;
}

kernel void program_scope(void) {
    ++*aim;
    CHECK(counter == 4 && zeros[3] == 0 && history[1].y == 2 && later == 8);
    CHECK(next() == 1 && next() == 2);
    CHECK(atomic_fetch_add(&tickets, 2) == 5 && atomic_load_explicit(&tickets, memory_order_relaxed) == 7);
    int expected = 7;
    CHECK(atomic_compare_exchange_strong(&tickets, &expected, 1) && atomic_exchange(&tickets, 0) == 1);
}

void set(int *p, int value) { *p = value; }
int space(int *p) { return to_global(p) ? 1 : to_local(p) ? 2 : to_private(p) ? 3 : 0; }

kernel void generic_pointers(void) {
    local int shared;
    int own, *pointers[] = {&zeros[0], &shared, &own};
    for (int i = 0; i < 3; i++) {
        set(pointers[i], i + 10);
        CHECK(space(pointers[i]) == i + 1);
    }
    CHECK(zeros[0] == 10 && shared == 11 && own == 12 && space(NULL) == 0);
    CHECK(*(local int *)pointers[1] == 11 && pointers[1] == &shared && get_fence(pointers[1]) == CLK_LOCAL_MEM_FENCE);
    float whole, *out = &whole;
    CHECK(fract(2.5f, out) == 0.5f && whole == 2 && (float4)(1, 2, 3, 4).b == 3);
}
