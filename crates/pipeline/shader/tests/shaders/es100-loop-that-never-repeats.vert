#version 100
// options: O0
attribute vec4 position;

void main() {
    for (int i = 0; i < 5; i++) {
        if (position.x < 0.0) break;
        gl_Position = position;
        return;
    }
}
// lacks: while
