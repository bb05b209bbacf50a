// Small kernels that between them use most of what Intel's compiler emits.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define I get_global_id(0)
kernel void saxpy(global float *y, global const float *x, float a) { y[I] = a * x[I] + y[I]; }
kernel void collatz(global uint *steps, global const uint *start) {
  uint n = start[I], count = 0;
  while (n > 1 && count < 1000) {
    if (n % 7 == 3) { steps[I] = count; n /= 3; continue; }
    n = n & 1 ? 3 * n + 1 : n / 2;
    count++;
  }
  steps[I] = count;
}
kernel void reduce(global int *total, global const int *in, local int *part) {
  uint l = get_local_id(0);
  part[l] = in[I];
  for (uint s = get_local_size(0) / 2; s; s /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < s) part[l] += part[l + s];
  }
  if (l == 0) atomic_add(total, part[0]);
}
#define HISTOGRAM(name, n) kernel void name(global int *out, global const uchar *in) { \
  int bins[n] = {0}; for (int j = 0; j < 16; j++) bins[in[16 * I + j] % n]++; out[I] = bins[in[I] % n]; }
HISTOGRAM(small_array, 8)
HISTOGRAM(large_array, 256)
kernel void blur(write_only image2d_t dst, read_only image2d_t src, sampler_t s) {
  int2 p = (int2)(I, get_global_id(1));
  write_imagef(dst, p, read_imagef(src, s, convert_float2(p) + 1.0f));
}
kernel void hypot64(global double *z, global const double *x) { z[I] = sqrt(x[I] * x[I] + z[I] * z[I]) / x[I]; }
kernel void wave(global float *y, global const float *x) { y[I] = sin(x[I]) * exp(-x[I]) / y[I]; }

// These check what Intel's compiler and Cruller must agree on with the runtime.
kernel void mixed_local(global int *out, local char *bytes, local int4 *quads) {
  local int own[65];
  int l = get_local_id(0);
  own[l] = l; bytes[l] = 2 * l; quads[l] = 3 * l;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[I] = own[63 - l] + 1000 * bytes[63 - l] + 1000000 * quads[63 - l].w;
}
typedef struct { char tag; int items[5]; long wide; } Record;
kernel void by_value(global long *out, char small, Record r) { out[I] = r.items[I % 5] * r.wide + r.tag + small + get_num_groups(0); }
kernel void two_origins(global int *out, global const int *a, global const int *b) { out[I] = (a[I] & 1 ? a : b)[I / 2]; }
