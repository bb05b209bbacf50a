// Work-item functions and barriers.

ulong get_global_id(uint dimension) = global_id;
void barrier(uint flags) { __op(barrier, void); }

@each T = number, N = vector
$T$N clamp($T$N x, $T low, $T high) { return clamp(x, ($T$N)low, ($T$N)high); }
@each IMAGE = image2d_t, ACCESS = read_only
int get_image_width($ACCESS $IMAGE image) = image.width;
float sincos(float x, private float *c) { return x; }
