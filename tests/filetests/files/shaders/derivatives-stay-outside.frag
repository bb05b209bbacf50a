#version 330
// Only one arm needs the sample, but it must be taken where the whole quad runs.
// check: texture(
// check: if
uniform sampler2D map;
in vec2 place;
out vec4 colour;
void main() {
    vec4 texel = texture(map, place);
    if (place.x > 0.5) colour = texel; else discard;
}
