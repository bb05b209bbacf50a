#version 120
#extension GL_ARB_shader_storage_buffer_object : enable
// has: @weights
// has: implicit_size
uniform float weights[];
float late[];
float sum(float[2] pair) { return pair[0] + pair[1]; }
float late[] = float[](1, 2);
attribute vec3 tangent;

void main() {
    gl_TexCoord[2] = gl_TextureMatrix[1] * gl_MultiTexCoord0 * weights[3] * weights.length();
    gl_FrontColor = gl_LightSource[0].diffuse * dot(gl_NormalMatrix * gl_Normal, tangent) * sum(late);
    // has: glsl.ftransform
    // lacks: array_length
    gl_Position = ftransform();
}
#extension GL_ARB_shader_storage_buffer_object : disable
/* A comment may end across lines. *\
/
int buffer;
