"""GLSL to optimised GLSL through glslang, spirv-opt -O and SPIRV-Cross, at their best.

SPIR-V has no room for old GLSL or for linking by name, so this does what a user of these tools
has to: it raises the version, disguises the common compatibility built-ins as ordinary
variables, and takes back out the locations, bindings and block names that were invented on the way.
"""

import re
from pathlib import Path

import spirv
from tools import Result, khronos, run

DISGUISES = {
    ".vert": {
        "gl_Vertex": "in vec4",
        "gl_Color": "in vec4",
        "gl_MultiTexCoord0": "in vec4",
        "gl_FrontColor": "out vec4",
        "gl_ClipVertex": "out vec4",
        "gl_ModelViewMatrix": "uniform mat4",
        "gl_ProjectionMatrix": "uniform mat4",
        "gl_ModelViewProjectionMatrix": "uniform mat4",
    },
    ".frag": {"gl_Color": "in vec4", "gl_FragColor": "out mediump vec4"},
}
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:version|extension).*\n", re.MULTILINE)
VERSION = re.compile(r"^[ \t]*#[ \t]*version[ \t]+(\d+)[ \t]*(\w*).*", re.MULTILINE)


def modernise(source: str, stage: str, version: int, es: bool) -> str:
    source = VERSION.sub(f"#version {max(version, 310)} es" if es else f"#version {max(version, 450)}", source, 1)
    source = source[source.index("#version") :]
    source = re.sub(r"(#\s*extension.*:\s*)require", r"\1enable", source)
    source = re.sub(r"\btexture(?:[123]D|Cube)(?:Rect|Array)?(Proj)?(Lod|Grad)?(?:ARB)?\b", r"texture\1\2", source)
    source = re.sub(r"\battribute\b", "in", source)
    source = re.sub(r"\bvarying\b", "out" if stage == ".vert" else "in", source)
    if stage == ".vert":
        source = source.replace("ftransform()", "(gl_ModelViewProjectionMatrix * gl_Vertex)")
    declarations = ""
    for name, kind in DISGUISES.get(stage, {}).items():
        source, uses = re.subn(rf"\b{name}\b", f"old_{name}", source)
        declarations += f"{kind} old_{name};\n" if uses else ""
    *_, last = DIRECTIVE.finditer(source)
    return source[: last.end()] + declarations + source[last.end() :]


def restore(output: str) -> str:
    for invented in re.findall(r"^\} (_\d+);$", output, re.MULTILINE):
        output = output.replace(f"}} {invented};", "};")
        output = re.sub(rf"\b{invented}\.", "", output)
    if not re.search(r"old_gl_(?!FragColor)", output):
        return output
    output = re.sub(r"^.*\b(?:in|out|uniform) \w+ old_gl_\w+;\n", "", output, flags=re.MULTILINE)
    return VERSION.sub(r"#version \1 compatibility", output.replace("old_gl_", "gl_"), 1)


def roundtrip(shader: Path, target: Path) -> Result:
    source = shader.read_text(errors="replace")
    header = VERSION.search(source)
    if not header:
        return Result(1, "error: no #version", 0)
    version, es = int(header[1]), header[1] == "100" or header[2] == "es"
    modern, module = shader.with_name(f"modern{shader.suffix}"), shader.with_suffix(".spv")
    modern.write_text(modernise(source, shader.suffix, version, es))

    result = run(khronos("glslang"), "-G", "--auto-map-locations", "--auto-map-bindings", modern, "-o", module)
    if result.status == 0:
        keep_interface = ("--preserve-interface", "--preserve-bindings")
        result = run(khronos("spirv-opt"), "-O", "--skip-validation", *keep_interface, module, "-o", module)
    if result.status == 0:
        spirv.filter_layouts(module, lambda word, name: bool(re.search(rf"\b{word}\s*=[^;]*(\b{name}\b|\{{)", source)))
        result = run("spirv-cross", module, *(("--es", "--version", str(version)) if es else ()), "--output", target)
    if result.status == 0:
        target.write_text(restore(target.read_text()))
    elif result.status > 0 or "exception" in result.output:
        result.status = 1
    return result
