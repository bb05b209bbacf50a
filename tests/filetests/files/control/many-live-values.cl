// A thousand values live across a thousand branches, which is enough for the CPU to keep them in the frame.
// run: total([0, 0, 0], [5]) over 3 gives [0, 5000, 5000]
#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define TENS(each, n) TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4)
#define HUNDRED(each, n) TENS(each, n##0) TENS(each, n##1)
#define HUNDREDS(each, n) HUNDRED(each, n##0) HUNDRED(each, n##1) HUNDRED(each, n##2) HUNDRED(each, n##3) HUNDRED(each, n##4)
#define SET(n) int v##n = 0; if (*in > 0 && get_global_id(0) > 0) v##n = *in;
#define ADD(n) + v##n

kernel void total(global int *out, global volatile int *in) {
    HUNDREDS(SET, 1) HUNDREDS(SET, 2)
    out[get_global_id(0)] = HUNDREDS(ADD, 1) HUNDREDS(ADD, 2);
}
