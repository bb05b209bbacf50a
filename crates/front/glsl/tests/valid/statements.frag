#version 330
flat in int mode;
out vec4 color;

void main() {
    // has: loop
    // has: block
    int i = 0;
    do {
        if (++i == mode) continue;
        color.xz += vec2(i);
    } while (i < 4);
    // has: switch
    switch (mode) {
    case 0:
        float shared_by_cases = 1.0;
    default:
        shared_by_cases = 2.0;
        color.w = shared_by_cases;
        break;
    case 1:
        // has: glsl.discard
        discard;
    }
    while (bool again = color.x < 1.0) color.x += float(again);
    for (;;) return;
}
