"""Piglit's test files: where they are, which concern Cruller, and how to sample them."""

import functools
import os
import random
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tools import Result, give_up, run

# Extensions that became part of GLSL 1.10-4.60 or ES 1.00-3.20, and the Android extension pack's.
EXTENSIONS = frozenset(
    f"GL_{vendor}_{name}"
    for vendor, names in {
        "ARB": """ES2_compatibility ES3_compatibility ES3_1_compatibility arrays_of_arrays compatibility
            compute_shader conservative_depth cull_distance derivative_control draw_buffers draw_instanced
            enhanced_layouts explicit_attrib_location explicit_uniform_location fragment_coord_conventions
            fragment_layer_viewport gpu_shader5 gpu_shader_fp64 sample_shading separate_shader_objects
            shader_atomic_counter_ops shader_atomic_counters shader_bit_encoding shader_draw_parameters
            shader_group_vote shader_image_load_store shader_image_size shader_precision
            shader_storage_buffer_object shader_subroutine shader_texture_image_samples shader_texture_lod
            shading_language_420pack shading_language_packing tessellation_shader texture_cube_map_array
            texture_gather texture_multisample texture_query_levels texture_query_lod texture_rectangle
            texture_rg texture_storage uniform_buffer_object vertex_attrib_64bit viewport_array""",
        "EXT": """geometry_point_size geometry_shader gpu_shader5 primitive_bounding_box separate_shader_objects
            shader_integer_mix shader_io_blocks tessellation_point_size tessellation_shader texture_array
            texture_buffer texture_cube_map_array""",
        "OES": """geometry_point_size geometry_shader gpu_shader5 primitive_bounding_box sample_variables
            shader_image_atomic shader_io_blocks shader_multisample_interpolation standard_derivatives
            tessellation_point_size tessellation_shader texture_3D texture_buffer texture_cube_map_array
            texture_storage_multisample_2d_array""",
        "KHR": "blend_equation_advanced",
        "ANDROID": "extension_pack_es31a",
    }.items()
    for name in names.split()
)
_EXTENSION = re.compile(r"!?\bGL_(?:ARB|EXT|OES|KHR|ANDROID|AMD|INTEL|MESA|NV)_\w+")


def in_scope(requirements: str, source: str) -> bool:
    """False where a test needs an extension outside EXTENSIONS, or needs one to be absent."""
    directives = re.findall(r"^[ \t]*#[ \t]*extension.*", source, re.MULTILINE)
    return EXTENSIONS.issuperset(_EXTENSION.findall(" ".join([requirements, *directives])))


@functools.cache
def root() -> Path:
    for line in run("dpkg", "-L", "piglit").output.splitlines():
        if line.endswith("/bin/shader_runner"):
            return Path(line).parents[1]
    give_up("piglit is missing; run `peers install`")


def name(test: Path) -> str:
    return str(test).removeprefix(f"{root()}/")


def find(suffixes: tuple[str, ...], pattern: str, places: Iterable[Path] = ()) -> list[Path]:
    """The files in `places`, by default piglit's own, whose names match `pattern`."""
    found: list[Path] = []
    for place in list(places) or [root() / "tests", root() / "generated_tests"]:
        found += place.resolve().rglob("*") if place.is_dir() else [place.resolve()]
    return sorted(path for path in found if path.suffix in suffixes and re.search(pattern, name(path)))


def is_generated(test: Path) -> bool:
    return "generated_tests" in test.parts


def shuffled(tests: list[Path], seed: int) -> list[Path]:
    """A seeded order of which every prefix is a stratified sample.

    Two tests in three are hand-written while those last, and within each kind a
    directory's share goes with the square root of its size.
    """
    sizes = Counter(test.parent for test in tests)

    def arrival(test: Path) -> float:
        return random.Random(f"{seed} {name(test)}").expovariate(sizes[test.parent] ** -0.5)

    places: dict[Path, float] = {}
    for generated, step in ((False, 1), (True, 2)):
        kind = sorted((test for test in tests if is_generated(test) == generated), key=arrival)
        places |= {test: step * (rank + 0.5) for rank, test in enumerate(kind)}
    return sorted(tests, key=places.__getitem__)


def run_on_llvmpipe(program: str, *arguments: str | Path) -> tuple[str, Result]:
    """Runs one of piglit's programs headless. Its verdict is pass, fail, skip, warn or crash."""
    os.environ.update(
        PIGLIT_PLATFORM="surfaceless_egl",
        PIGLIT_SOURCE_DIR=str(root()),
        LIBGL_ALWAYS_SOFTWARE="true",
        GALLIUM_DRIVER="llvmpipe",
        LP_NUM_THREADS="0",
        MESA_SHADER_CACHE_DISABLE="true",
    )
    result = run(root() / "bin" / program, *arguments)
    verdict = re.search(r'^PIGLIT: \{"result": "(\w+)"', result.output, re.MULTILINE)
    return verdict[1] if verdict and result.status >= 0 else "crash", result
