#version 330
// options: O0
uniform int count;

void main() {
    float x = 1.0, y = 2.0, old;
    for (int i = 0; i < count; old = x, x = y, y = old, i++) {
        switch (i) {
        case 1: continue;
        case 2: x *= x; continue;
        }
        if (x > 4.0) { y += x; if (y > 9.0) continue; x *= y; }
        x += y;
    }
    gl_Position = vec4(x, y, 0.0, 1.0);
}
// Each `continue` repeats the swap, in the one scope of the switch.
// has: float next =
// has: continue;
// has: float next_2 =
// has: continue;
