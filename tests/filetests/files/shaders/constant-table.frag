#version 330
// check-not: for
// check: 6.0
out float total;
const float weights[3] = float[](1.0, 2.0, 3.0);
void main() {
    float sum = 0.0;
    for (int i = 0; i < 3; i++) sum += weights[i];
    total = sum;
}
