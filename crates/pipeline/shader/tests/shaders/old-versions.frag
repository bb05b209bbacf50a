uniform sampler2D image;
uniform sampler2DShadow depths;
uniform int a, b;
varying vec4 uv;

void main() {
    float table[3];
    table[0] = uv.x; table[1] = uv.y; table[2] = uv.z;
    int least = a < b ? a : b;
    gl_FragColor = texture2DProj(image, uv) * shadow2D(depths, uv.xyz) * table[least];
}
// has: #version 110
// has: varying vec4 uv;
// has: a < b ? a : b
// has: texture2DProj(image, uv) * shadow2D(depths, uv.xyz)
// lacks: min(
