"""Programs that grow in one way each. `<<text>>` is repeated, with its number for `@` and the one before for `@-`."""

import re
from dataclasses import dataclass


@dataclass
class Shape:
    body: str
    top: str = ""
    # For a shape that nests, the size that stays below the limits.
    most: int = 1 << 16

    def source(self, frame: str, size: int) -> str:
        def repeat(match: re.Match[str]) -> str:
            return "".join(match[1].replace("@-", str(i - 1)).replace("@", str(i)) for i in range(1, size + 1))

        text = frame.replace("TOP", self.top).replace("BODY", self.body).replace("SIZE", str(size))
        return re.sub(r"<<(.*?)>>", repeat, text, flags=re.DOTALL)


KERNEL = """TOP
kernel void test(global uint *data, uint n) {
local uint tile[64]; uint id = get_local_id(0), x = data[id], y = id;
BODY
data[id] = x + y; }
"""

SHADER = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint n; uint data[]; };
shared uint tile[64];
TOP
void main() { uint id = gl_LocalInvocationIndex, x = data[id], y = id;
BODY
data[id] = x + y; }
"""

# These are valid in both languages.
COMMON = {
    "arithmetic": Shape("<<x = (x ^ @u) * 31u + y; y = (y + x) / 32u;\n>>"),
    "sum": Shape("x = y<< + (x ^ @u)>>;", most=8000),
    "accesses": Shape("<<x += data[id + @u]; data[id + n + @u] = x ^ y;\n>>"),
    "branches": Shape("<<if ((x & @u) != 0u) data[id] = y++; else if (y > @u) x += data[y % n];\n>>"),
    "else-if": Shape("<<if (x * y == @u) data[id + @u] = y++; else\n>> x++;"),
    "conditions": Shape("if (y > n<< && data[@] != x>>) x++;", most=8000),
    "switch": Shape("switch (x) { <<case @u: y += data[@]; break;\n>> }"),
    "fallthrough": Shape("switch (x) { <<case @u: y = y * 3u + data[@];\n>> }"),
    "loops": Shape("<<for (uint j = 0u; j < (x & 3u); j++) y += data[j + @u]; x ^= y;\n>>"),
    "breaks": Shape(
        "while (y < n) { <<x += data[y + @u]; if (x == @u) break; if (x == y) { y++; continue; }\n>> y += 2u; }"
    ),
    "returns": Shape("<<x = x * 3u + data[@]; if (x == 1u) return; data[id + n] = x;\n>>"),
    "locals": Shape(
        "<<uint v@ = data[id + @u];\n>> for (; y < n; y++) { <<v@ += x; x ^= v@;\n>> } <<data[@] = v@;\n>>"
    ),
    "locals-in-branches": Shape("<<uint v@ = y;\n>> <<if (data[@] > x) { v@ = x; data[id] = @u; }\n>> <<x += v@;\n>>"),
    "arrays": Shape("<<uint a@[4]; a@[0] = x; a@[1] = y; a@[2] = n; a@[3] = @u; x += a@[y & 3u];\n>>"),
    "nested-ifs": Shape("<<if (data[y] > @u) { y += data[x];\n>> <<x ^= y; }>>", most=120),
    "nested-loops": Shape("<<for (uint j@ = 0u; j@ < x; j@++) { y += data[j@];\n>> <<}>>", most=120),
    "functions": Shape("<<x = f@(x, y);\n>>", "<<uint f@(uint a, uint b) { return a > b ? a * @u : b / a; }\n>>"),
    "call-chain": Shape(
        "x = fSIZE(x);",
        "uint f0(uint a) { return a; } <<uint f@(uint a) { if (a > @u) a = f@-(a / 3u); return a + 1u; }\n>>",
    ),
    "call-tree": Shape(
        "x = fSIZE(x);", "uint f0(uint a) { return a / 3u; } <<uint f@(uint a) { return f@-(f@-(a)); }\n>>"
    ),
    "parameters": Shape(
        "x = f(y<<, data[@]>>);", "uint f(uint a<<, uint p@>>) { <<a = a * 3u + p@;\n>> return a; }", 8000
    ),
    "members": Shape("struct S { <<uint m@;\n>> } s; <<s.m@ = data[@];\n>> <<x = x * 3u + s.m@;\n>>", most=8000),
    "macros": Shape("<<M@(x);\n>>", "<<#define M@(a) a = a * 3u + @u\n>>"),
    "macro-chain": Shape("x *= MSIZE;", "#define M0 y\n<<#define M@ M@-\n>>"),
    "long-macro": Shape("M(x, y)", "#define M(a, b) <<a = a * @u + b; >>"),
}

KERNELS = COMMON | {
    "barriers": Shape(
        "<<tile[id] = x + @; barrier(CLK_LOCAL_MEM_FENCE); x += tile[id ^ 1]; barrier(CLK_LOCAL_MEM_FENCE);\n>>"
    ),
    "maths": Shape("<<x += (uint)(100 * sin((float)(x + @)));\n>>"),
    "kernels": Shape("", "<<kernel void k@(global uint *p) { uint v@ = get_global_id(0); p[v@] += @; }\n>>"),
    "gotos": Shape("<<if (data[y] == @) goto l@; y += x; l@: x *= 3;\n>>"),
    "gotos-out": Shape("<<y += data[x + @]; if (y == @) goto out;\n>> x++; out:"),
    "gotos-back": Shape("<<l@: y += data[y]; if (y < @) goto l@;\n>>"),
    "states": Shape(
        "next: switch (data[y++]) { <<case @: goto s@;\n>> default: goto end; }"
        " <<s@: x = x * @ + y; goto next;\n>> end:"
    ),
    "table": Shape("x = table[x];", "constant uint table[] = { <<@, 3, 5, 7,\n>> };"),
    "initializer": Shape("uint a[] = { <<x + @,\n>> }; x = a[y];", most=8000),
    "constants": Shape("<<x += c@[x & 1];\n>>", "<<constant uint c@[] = { @, 1 };\n>>"),
    "enumerators": Shape("<<x = x * 3 + E@;\n>>", "enum { <<E@,\n>> };"),
}

SHADERS = COMMON | {
    "barriers": Shape("<<tile[id] = x + @u; barrier(); x += tile[id ^ 1u]; barrier();\n>>"),
    "uniforms": Shape("<<x = x * 3u + u@;\n>>", "<<uniform uint u@;\n>>"),
    "blocks": Shape("<<x = x * 3u + b@.v;\n>>", "<<uniform B@ { uint v; } b@;\n>>"),
    "block-members": Shape("<<x = x * 3u + m@;\n>>", "uniform B { <<uint m@;\n>> };", 8000),
    "samplers": Shape("<<x += texelFetch(s@, int(x), 0).x;\n>>", "<<uniform usampler1D s@;\n>>"),
    "globals": Shape("<<g@ += x; x ^= g@;\n>>", "<<uint g@ = @u;\n>>"),
    "structs": Shape("<<S@ s@ = S@(x, y); x = s@.a * s@.b;\n>>", "<<struct S@ { uint a, b; };\n>>"),
    "overloads": Shape("<<x = f(S@(x));\n>>", "<<struct S@ { uint a; }; uint f(S@ s) { return s.a * @u; }\n>>", 1000),
    "table": Shape("x = table[x];", "const uint table[] = { <<@u, 3u, 5u,\n>> };", 16000),
    "constants": Shape("x += cSIZE;", "const uint c0 = 1u; <<const uint c@ = c@- * 3u;\n>>"),
    "image-tree": Shape(
        "fSIZE(picture);",
        "writeonly uniform image1D picture; void f0(writeonly image1D p) { imageStore(p, 0, vec4(n)); }"
        "<<void f@(writeonly image1D p) { f@-(p); f@-(p); }\n>>",
    ),
}
