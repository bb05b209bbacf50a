#version 330
// options: minify
uniform float a;
uniform float strength;
in vec2 uv;
out vec4 color;

void main() {
    float distance_from_centre = length(uv - 0.5);
    float falloff = distance_from_centre * strength;
    if (falloff > a) discard;
    color = vec4(falloff - -distance_from_centre * 2.0, falloff, 0.0, 1.0);
}
// has: uniform float a,strength;in vec2 uv;out vec4 color;
// has: void main(){float b=length(uv-.5),c=b*strength;if(a<c)discard;
// has: ,c,0,1);}
