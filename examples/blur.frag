// Blurs a texture along one direction.
//
//     cruller compile examples/blur.frag --target glsl
#version 450

layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform Blur { vec2 direction; };
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

float weight(int tap) { return exp(-0.5 * float(tap * tap)); }

void main() {
    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int tap = -1; tap <= 1; tap++) {
        sum += weight(tap) * texture(picture, place + float(tap) * direction);
        total += weight(tap);
    }
    colour = sum / total;
}
