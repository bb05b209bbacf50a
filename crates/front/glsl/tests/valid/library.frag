#version 130
// Without `main`, all that the shader defines is for others to link with.
// has: @counter
// has: @elsewhere
int counter;
float elsewhere(float);
float helper(float x) { return x; }
float twice(float x) { return elsewhere(x); }
