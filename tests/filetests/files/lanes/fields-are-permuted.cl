// compile: --vectors
// check: PermutedLoad
// check: PermutedStore
// check: shuffle
typedef struct { float x, y, z; } Point;
kernel void turn(global Point *out, global Point *in) {
    Point p = in[get_global_id(0)];
    out[get_global_id(0)] = (Point){p.y, -p.x, p.z};
}
