// Every trip of the outer loop reads the same short row, so it is loaded and transposed before that loop.
// compile: --vectors
// check: shuffle
// check-not-yet: fsub
// check: loop
// check: fsub
kernel void nearest(global float *out, global const float *points, global const float *centres, int count) {
    float least = INFINITY;
    for (int c = 0; c < count; c++) {
        float sum = 0;
        for (int k = 0; k < 48; k++) {
            float d = points[get_global_id(0) * 48 + k] - centres[c * 48 + k];
            sum += d * d;
        }
        least = fmin(least, sum);
    }
    out[get_global_id(0)] = least;
}
