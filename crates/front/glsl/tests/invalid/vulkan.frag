#version 450
uniform float loose; // error: must be in a block
layout(push_constant) uniform First { int a; };
layout(push_constant) uniform Second { int b; }; // error: only one `push_constant`
layout(constant_id = 1) const int size = 2;
layout(constant_id = 1) const int twin = 2; // error: another constant has the id 1
layout(location = size) out vec4 color; // error: specialisation constant
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler nearest;
vec4 look(sampler2D both) { return texture(both, vec2(0)); }

void main() {
    texture(picture, vec2(0)); // error: no overload
    look(sampler2D(picture, nearest)); // error: combine them where they are used
    gl_FragColor = vec4(0); // error: does not exist in Vulkan
}
