#version 450
struct Material { sampler2D map; vec4 tint; };
uniform Material materials[2];
uniform sampler2DShadow shadow;
uniform sampler1DShadow thin;
uniform samplerCubeArrayShadow cubes;
uniform isampler2DMS samples;
uniform usamplerBuffer list;
uniform bool flip = true;
layout(r32i) uniform iimage2D counts;
layout(rg16f) readonly uniform image3D volume;
writeonly uniform image2D targets[2][2];
layout(binding = 0, offset = 4) uniform atomic_uint counter;
layout(pixel_center_integer) in vec4 gl_FragCoord;
layout(depth_greater) out float gl_FragDepth;
in vec4 place;
flat in int layer;
out vec4 colour;

vec4 shade(Material material, vec2 at) { return texture(material.map, at, 1.0) * material.tint; }
vec4 edge(sampler2D map) { return textureProjGradOffset(map, place, dFdxFine(place.xy), dFdy(place.xy), ivec2(1, -1)); }

void main() {
    if (place.w < 0 != flip) discard;
    colour = shade(materials[0], place.xy) + shade(materials[1], interpolateAtOffset(place, vec2(0.25)).zw) + edge(materials[1].map);
    colour += textureProj(shadow, place) + texture(thin, place.xyz) + texture(cubes, place, 0.5);
    colour += textureGatherOffset(materials[0].map, place.xy, ivec2(layer), 2) + textureGather(shadow, place.xy, place.z);
    colour += texelFetch(samples, ivec2(gl_FragCoord.xy), gl_SampleID) + texelFetch(list, layer) + imageLoad(volume, ivec3(layer));
    colour.xy += textureQueryLod(shadow, place.xy) + textureSize(cubes, 0).z + textureSamples(samples) + imageSize(volume).xz;
    colour.z += imageAtomicMin(counts, ivec2(layer), 3) + int(atomicCounterDecrement(counter));
    imageStore(targets[1][layer], ivec2(0), colour);
    gl_FragDepth = place.z;
}
