#version 400
subroutine void Shade(float level, out vec4 result);
subroutine uniform Shade shade;
subroutine(Shade) void grey(float level, out vec4 result) { result = vec4(level); }
out vec4 color;

void main() { shade(0.5, color); }
// has: subroutine void Shade(float, out vec4);
// has: subroutine uniform Shade shade;
// has: subroutine(Shade) void grey(float level, out vec4 result) {
// has: shade(0.5,
