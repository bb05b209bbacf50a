//! Channels that part ways and meet again.

use crate::harness::agrees;

#[test]
fn exits_from_several_levels() {
    agrees(
        "kernel void k(global int *out, global uint *in) {
            int sum = 0;
            for (int i = 0; i < 6; i++) {
                for (uint j = in[I] % 5; j < 7; j++) {
                    if (in[I + j] % 11 == 3) goto done;
                    if (in[I + i] % 13 == 2) { out[I] = -sum; return; }
                    if (in[j + i] & 1) continue;
                    if (in[I + 2 * j] % 3 == 0) { out[I + 64] = j; break; }
                    sum += i * j;
                }
                if (in[i] == 33) break;
            }
            sum *= 3;
        done:
            out[I] = sum;
        }",
    );
}

#[test]
fn a_loop_that_ends_the_kernel() {
    agrees("kernel void k(global int *out) { uint i = I; do out[i] = i; while ((i += 64) < 300); }");
}

#[test]
fn parameters_that_swap() {
    agrees(
        "kernel void k(global float *out, global uchar *in) {
            float a = I, b = 1, c = 2;
            for (int i = 0; i < in[I] % 7; i++) { float t = a; a = -b; b = c; c = t; }
            out[I] = a + 10 * b + 100 * c;
        }",
    );
}

#[test]
fn a_uniform_value_outlives_the_other_arm() {
    agrees(
        "kernel void k(global int *out, global uchar *in) {
            int start = in[0] % 4, end = in[1] % 4 + 6;
            if (in[I] & 1) for (int i = start; i < end; i++) out[I] += i;
            else for (int i = start; i < end; i += 2) out[I] ^= i;
        }",
    );
}

#[test]
fn switches() {
    agrees(
        "kernel void k(global int *out, global long *in) {
            switch (in[I] % 5) { case 0: out[I] = 1; case 1: out[I] += 2; break; case -2: case 3: return; default: out[I] = 9; }
            switch (in[get_group_id(0)] & 3) { case 1: out[I] *= 3; break; case 2: out[I + 64] = 0; }
        }",
    );
}

#[test]
fn barriers_and_local_memory() {
    agrees(
        "kernel void k(global int *out, global int *in, local int *given) {
            local short own[27];
            given[L] = in[I];
            for (int step = 1; step < 27; step *= 2) {
                own[L] = given[L];
                barrier(CLK_LOCAL_MEM_FENCE);
                if (L >= step) given[L] += own[L - step];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            out[I] = given[26 - L];
        }",
    );
}

#[test]
fn sub_groups() {
    agrees(
        "kernel void k(global long *out, global int *in) {
            out[I] = sub_group_scan_inclusive_add((long)in[I]) + sub_group_broadcast((char)in[I], 2);
            if (in[I] & 1) out[I + 64] = sub_group_ballot(in[I] < 0).x;
            out[I + 128] = as_long(sub_group_shuffle((double)in[I], in[I] & 7)) + get_sub_group_size();
        }",
    );
}
