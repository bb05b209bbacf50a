#version 330
float never(int x) {} // error: never returns
int again(int n) { return 1; }
int again(int n) { return 2; } // error: already has a body

void main() {
    int n = gl_VertexID;
    break; // error: outside any loop
    discard; // error: only a fragment shader
    for (int i = 0; i < 2; i++) { int i; } // error: already declared
    switch (n) { case 1: case 1: break; } // error: has this label already
    switch (n) { case n: break; } // error: must be a constant integer
    float list[n]; // error: must be a constant integer
    float pair[(1, 2)]; // error: comma operator
    n = (1 + ; // error: expected an expression
    return n; // error: cannot return a value
}
