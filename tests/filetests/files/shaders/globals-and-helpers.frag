#version 330
// Helpers are inlined, private globals become values, and a uniform is multiplied once.
// check-not: scale(
// check-not: level;
// check-count: 1 gain *
uniform float gain;
in float shade;
out vec2 colour;
float level;
float scale() { return gain * level; }
void main() {
    level = shade;
    colour = vec2(scale(), scale());
}
