#version 330
uniform int count;
uniform float weights[64];
out vec4 color;

void main() {
    float sum = 0.0;
    for (int i = 0; i < count; i++) {
        if (weights[i] < 0.0) break;
        sum += weights[i + 1];
    }
    int left = count;
    do {
        sum *= weights[left];
        left >>= 1;
    } while (left > 3);
    for (int i = count; i >= 0; i -= 2) {
        if (i > 8) {
            if (weights[i] > sum) continue;
            sum -= weights[i - 8];
        }
        sum *= weights[i - 1];
    }
    color = vec4(sum);
}
// has: float sum = 0.0;
// has: for (int i = 0; i < count; i++) {
// has: break;
// has: sum += weights[i + 1];
// has: do {
// has: left >>= 1;
// has: } while (left > 3);
// has: for (int i = count; i >= 0; i -= 2) {
// has: continue;
// lacks: while (true)
