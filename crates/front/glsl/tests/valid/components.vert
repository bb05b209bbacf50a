#version 440
// has: @wide
layout(location = 0) out dvec3 wide;
// has: @beside
layout(location = 1, component = 2) out double beside;

void main() { wide = dvec3(beside = 1); }
