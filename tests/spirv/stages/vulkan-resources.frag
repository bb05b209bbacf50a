#version 450
layout(set = 1, binding = 2) uniform texture2D maps[4];
layout(set = 1, binding = 0) uniform sampler plain;
layout(set = 1, binding = 1) uniform samplerShadow comparing;
layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;
layout(push_constant) uniform Push { int map; layout(offset = 16) mat2 turn; } push;
struct Light { vec3 direction; bool is_on; };
layout(binding = 1) uniform Lights { Light lights[3]; };
layout(constant_id = 0) const bool SHADOWS = true;
layout(location = 0) in vec2 at;
layout(location = 0) out mediump vec4 colour;

void main() {
    colour = subpassLoad(earlier);
    for (int i = 0; i < 3; i++) {
        Light light = lights[i];
        if (light.is_on) colour += textureLod(sampler2D(maps[push.map], plain), push.turn * at + light.direction.xy, 0);
    }
    if (SHADOWS) colour *= texture(sampler2DShadow(maps[0], comparing), vec3(at, 0.5));
}
