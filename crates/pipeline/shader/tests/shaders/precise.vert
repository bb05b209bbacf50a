#version 400
in float big, small;
out float lost;
invariant gl_Position;

void main() {
    precise float error = small - ((big + small) - big) + 0.0;
    lost = error;
    gl_Position = vec4(big);
}
// has: invariant gl_Position;
// has: precise float error = small - (big + small - big) + 0.0;
