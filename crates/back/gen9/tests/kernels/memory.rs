//! Each way to reach memory.

use cruller_gen9::Options;

use crate::harness::{agrees, agrees_with};

#[test]
fn vectors_of_every_size_and_alignment() {
    for ty in ["char", "short", "int", "long"] {
        for lanes in [2, 3, 4, 16] {
            agrees(&format!(
                "kernel void k(global {ty}{lanes} *out, global {ty} *loose, global {ty}{lanes} *in) {{
                    out[I] = in[I] + in[1];
                    vstore{lanes}(vload{lanes}(I, (global {ty} *)in + 1), I, loose + 1);
                }}"
            ));
        }
    }
}

#[test]
fn accesses_keep_their_order() {
    agrees(
        "kernel void k(global int *p, global uint *in) {
            global int *own = p + 8 * I, *other = own + in[I] % 4;
            int a = own[0];
            other[0] = 5;
            int b = own[1];
            own[2] = a;
            own[4] = other[0];
            own[3] = b;
            ((global char *)own)[9] = 1;
        }",
    );
}

#[test]
fn a_value_that_is_its_own_address() {
    agrees("kernel void k(global int *a, global int2 *b) { a[I] = 4 * I; b[I] = (int2)(8 * I, 1); }");
}

#[test]
fn a_pointer_with_several_origins() {
    agrees(
        "kernel void k(global int *a, global int *b, global uint *in) {
            global int *p = a, *q = b;
            for (uint i = 0; i < in[I] % 4; i++) { global int *t = p; p = q; q = t; }
            p[I] = q[I + 64] + (p == a);
        }",
    );
}

#[test]
fn generic_pointers() {
    agrees(
        "kernel void k(global int *out, global uint *in, local int *shared) {
            int own[3] = {1, 2, 3};
            shared[L] = 4;
            int *choices[] = {out + I, shared + L, own + in[I] % 3}, *p = choices[in[I + 64] % 3];
            *p += 10;
            out[I + 64] = own[0] + own[1] * own[2] + shared[L] + 100 * !!to_local(p) + 200 * !!to_global(p);
        }",
    );
}

#[test]
fn more_buffers_than_the_table_holds() {
    let parameters: Vec<String> = (0..260).map(|index| format!("global int *p{index}")).collect();
    let statements: String = (1..260).map(|index| format!("p{index}[I] = p{}[I] + 1;", index - 1)).collect();
    agrees_with(&format!("kernel void k({}) {{ {statements} }}", parameters.join(", ")), &[Options::default()]);
}

#[test]
fn undefined_lanes_leave_the_others() {
    agrees("kernel void k(global int4 *out) { int4 v; v.y = I; v.w = 3; out[I] = v; out[I].xz = 0; }");
}

#[test]
fn arguments_by_value() {
    agrees(
        "typedef struct __attribute__((packed)) { char tag; int loose; short parts[5]; long wide; } Packed;
        typedef struct { long wide; int items[6]; char bytes[4]; } Plain;
        kernel void k(global long *out, char c, Packed p, short3 s, Plain q, ulong2 l, uchar4 u) {
            out[I] = c + p.tag + p.loose + p.parts[I % 5] + p.wide + s.z + l.y + u.y * u.w;
            out[I + 64] = q.wide + q.items[I % 6] + q.items[get_group_id(0)] + q.bytes[I % 4];
        }",
    );
}

#[test]
fn private_constant_and_global_arrays() {
    agrees(
        "constant short table[] = {3, 1, 4, 1, 5, 9, 2, 6};
        global int counter[64];
        kernel void k(global int *out, global uchar *in) {
            int large[200] = {0}, small[6] = {1, 2, 3};
            for (int i = 0; i < in[I] % 20; i++) { large[in[I + i] % 200] += table[in[i] % 8]; small[in[I + i] % 6] += small[i % 6]; }
            counter[I] += large[in[I] % 200];
            out[I] = counter[I] + large[0] + small[in[I + 1] % 6] + small[2];
        }",
    );
}

#[test]
fn atomics() {
    agrees(
        "kernel void k(global int *p, global long *wide, global uint *in, local uint *shared) {
            shared[L] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_add(p + I % 3, in[I]); atomic_inc(p + 3); atomic_min(p + 4, in[I]); atomic_xor(p + 5, in[I]);
            atomic_max(shared + L % 2, in[I]);
            p[I + 64] = atomic_cmpxchg(p + I + 128, 0, I) + atomic_xchg(p + I + 192, 3);
            atom_add(wide, (long)in[I] << 9);
            wide[I + 64] = atom_cmpxchg(wide + I + 128, 0, I);
            barrier(CLK_LOCAL_MEM_FENCE);
            in[I] = shared[L % 2];
        }",
    );
}

#[test]
fn images_among_buffers() {
    agrees(
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t plane, global uint4 *out, read_only image1d_array_t rows, sampler_t border,
                      read_only image3d_t cube, write_only image2d_array_t layers, read_write image1d_array_t both) {
            int4 at = (int4)(I % 8, I / 8, I % 3, 0);
            out[I] = read_imageui(plane, border, at.xy - 1) + read_imageui(rows, edge, 2 * at.xy) + read_imageui(cube, at);
            out[I + 64] = read_imageui(plane, edge, (float2)(2.5f, get_group_id(0))) + (uint)get_image_array_size(rows);
            write_imageui(layers, at, out[I]);
            write_imageui(both, at.xy, read_imageui(both, at.xy).wzyx);
        }",
    );
}
