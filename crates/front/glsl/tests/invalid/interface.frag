#version 450
in int index; // error: must be `flat`
in bool flag; // error: cannot hold `bool`
out mat2 turn; // error: `mat2` as a fragment output
flat out vec4 color; // error: `flat` does not apply
layout(location = 1, component = 2) in vec3 wide; // error: cannot start at component 2
flat in Whole { vec4 v; }; // error: `flat` does not apply
in Many { layout(location = 3) vec4 m; } many[2]; // error: cannot have a `location`
layout(std140) uniform Crowded { vec4 a; layout(offset = 8) float b; }; // error: overlaps
uniform Handles { sampler2D picture; }; // error: cannot hold `sampler2D`
layout(rgba8) uniform iimage2D wrong; // error: `rgba8` does not apply
uniform atomic_uint counter; // error: needs a `binding`
layout(set = 0) uniform sampler2D set; // error: exists only in Vulkan
layout(rgba8) readonly uniform image2D source;
buffer Sink { writeonly float drain; readonly float tap; };
void touch(image2D image) {}

void main() {
    imageStore(source, ivec2(0), vec4(0)); // error: cannot take a `readonly` image
    touch(source); // error: the parameter must be too
    float x = drain; // error: `writeonly`
    tap = 1.0; // error: `readonly` memory
}
