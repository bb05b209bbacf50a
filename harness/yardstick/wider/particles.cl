// A step of particles kept as an array of structs, which bounce off the walls.
typedef struct { float x, y, z, vx, vy, vz, mass; } Particle;

__kernel void advance(__global const Particle *before, __global Particle *after, float dt, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Particle p = before[i];
    p.vy -= 9.8f * dt / p.mass;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    if (p.y < 1.0f) {
        p.y = 2.0f - p.y;
        p.vy = -p.vy;
    }
    after[i] = p;
}
