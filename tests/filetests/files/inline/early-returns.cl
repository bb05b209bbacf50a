// check-not: call
// check-not: block
// check: select
// run: signs([-5, 0, 9]) over 3 gives [-1, 0, 1]
int sign_of(int x) {
    if (x < 0) return -1;
    if (x > 0) return 1;
    return 0;
}
kernel void signs(global int *data) { data[get_global_id(0)] = sign_of(data[get_global_id(0)]); }
