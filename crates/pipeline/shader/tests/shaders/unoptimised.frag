#version 110
// options: O0
struct Layer { sampler2D image; float weight; };
uniform Layer layers[2];
varying vec4 uv;

vec4 blend(Layer all[2], out float total) {
    total = all[0].weight + all[1].weight;
    return texture2D(all[1].image, uv.xy);
}

void main() {
    vec2 corner = vec2(-1.0, 3.0);
    vec3 axis = normalize(corner.xyy);
    float total;
    gl_FragColor = blend(layers, total) * axis.xyzx * axis.x;
    if (total < 0.0) gl_FragColor.x = uv[int(corner.x)];
}
// has: (Layer all_2[2], out float total) {
// has: blend(layers, 
// lacks: const
// lacks: uv[
