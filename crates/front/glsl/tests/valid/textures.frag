#version 450 compatibility
#extension GL_EXT_texture_shadow_lod : require
uniform sampler2DShadow depth;
uniform samplerCubeArrayShadow cubes;
uniform isampler2DMS samples;
struct Layer { sampler2D picture; float weight; };
uniform Layer layers[2];
layout(r32ui) uniform coherent uimageCube counts;
layout(binding = 1, offset = 4) uniform atomic_uint first, second;
in vec4 p;

vec4 look(Layer layer) { return textureProj(layer.picture, p.xyz, layer.weight); }

void main() {
    // has: texture.project_bias
    // has: texture.sample_compare_lod
    // has: texture.gather_compare_offsets
    // has: texture.fetch_sample
    gl_FragColor = look(layers[1]) + textureLod(cubes, p, 0.5, 0) + shadow2D(depth, p.xyz)
        + textureGatherOffsets(depth, p.xy, 1, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)))
        + texelFetch(samples, textureSize(samples) - 1, 0) + interpolateAtSample(p.zw, 1).xyxy;
    // has: imageAtomicCompSwap
    imageAtomicCompSwap(counts, ivec3(p), atomicCounter(first), atomicCounterIncrement(second));
}
