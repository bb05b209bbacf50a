//! What a shader says about itself as a whole.

use super::{Keyword, KeywordSet, Qualifiers};
use crate::{Op, Scalar, Space, Type, keywords};

#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    pub stage: Stage,
    /// As in `#version 450`.
    pub version: u16,
    pub profile: Profile,
    pub is_vulkan: bool,
    /// Each `#extension`, in the order of the source.
    pub extensions: Vec<(String, Behavior)>,
    pub modes: Modes,
    /// Each `layout(xfb_buffer = n, xfb_stride = m) out;`, which holds even if no variable uses the buffer.
    pub feedback_buffers: Vec<Qualifiers>,
    pub subroutine_types: Vec<SubroutineType>,
    pub subroutines: Vec<Subroutine>,
    /// The array lengths that depend on specialisation constants; see [`ArrayType`](crate::ArrayType).
    pub lengths: Vec<Formula>,
}

impl Shader {
    pub fn new(stage: Stage, version: u16, profile: Profile) -> Self {
        Self {
            stage,
            version,
            profile,
            is_vulkan: false,
            extensions: Vec::new(),
            modes: Modes::default(),
            feedback_buffers: Vec::new(),
            subroutine_types: Vec::new(),
            subroutines: Vec::new(),
            lengths: Vec::new(),
        }
    }

    pub fn is_es(&self) -> bool {
        self.profile == Profile::Es
    }

    /// Whether the version is at least `desktop` or, in GLSL ES, at least `es`.
    pub fn since(&self, desktop: u16, es: u16) -> bool {
        self.version >= if self.is_es() { es } else { desktop }
    }

    /// Whether some `#extension` turns this one on.
    pub fn enables(&self, extension: &str) -> bool {
        self.extensions.iter().any(|(name, behavior)| name == extension && *behavior != Behavior::Disable)
    }
}

keywords! {
    /// Each is spelled as its files' names end.
    pub enum Stage {
        Vertex = "vert",
        TessControl = "tesc",
        TessEvaluation = "tese",
        Geometry = "geom",
        Fragment = "frag",
        Compute = "comp",
    }
}

impl Stage {
    /// Whether its inputs or outputs, other than `patch` ones, are arrays with an element for each vertex.
    pub fn has_vertex_arrays(self, space: Space) -> bool {
        matches!(
            (self, space),
            (Self::TessControl | Self::TessEvaluation | Self::Geometry, Space::Input)
                | (Self::TessControl, Space::Output)
        )
    }
}

keywords! {
    pub enum Profile {
        /// Desktop GLSL with no word after the version.
        Unstated = "unstated",
        Core = "core",
        Compatibility = "compatibility",
        /// Version 100 too, which does not say so.
        Es = "es",
    }
}

keywords! {
    pub enum Behavior {
        Require = "require",
        Enable = "enable",
        Warn = "warn",
        Disable = "disable",
    }
}

pub type Modes = KeywordSet<Mode>;

keywords! {
    /// A word of `layout(...) in;` or `layout(...) out;`. Those for `in` come first.
    pub enum Mode {
        Points = "points",
        Lines = "lines",
        LinesAdjacency = "lines_adjacency",
        Triangles = "triangles",
        TrianglesAdjacency = "triangles_adjacency",
        Quads = "quads",
        Isolines = "isolines",
        EqualSpacing = "equal_spacing",
        FractionalEvenSpacing = "fractional_even_spacing",
        FractionalOddSpacing = "fractional_odd_spacing",
        Cw = "cw",
        Ccw = "ccw",
        PointMode = "point_mode",
        EarlyFragmentTests = "early_fragment_tests",
        PostDepthCoverage = "post_depth_coverage",
        Invocations = "invocations",
        LocalSizeX = "local_size_x",
        LocalSizeY = "local_size_y",
        LocalSizeZ = "local_size_z",
        LocalSizeXId = "local_size_x_id",
        LocalSizeYId = "local_size_y_id",
        LocalSizeZId = "local_size_z_id",

        /// `layout(points) out;`
        OutputPoints = "output_points",
        LineStrip = "line_strip",
        TriangleStrip = "triangle_strip",
        MaxVertices = "max_vertices",
        Vertices = "vertices",
        BlendMultiply = "blend_support_multiply",
        BlendScreen = "blend_support_screen",
        BlendOverlay = "blend_support_overlay",
        BlendDarken = "blend_support_darken",
        BlendLighten = "blend_support_lighten",
        BlendColorDodge = "blend_support_colordodge",
        BlendColorBurn = "blend_support_colorburn",
        BlendHardLight = "blend_support_hardlight",
        BlendSoftLight = "blend_support_softlight",
        BlendDifference = "blend_support_difference",
        BlendExclusion = "blend_support_exclusion",
        BlendHslHue = "blend_support_hsl_hue",
        BlendHslSaturation = "blend_support_hsl_saturation",
        BlendHslColor = "blend_support_hsl_color",
        BlendHslLuminosity = "blend_support_hsl_luminosity",
        BlendAllEquations = "blend_support_all_equations",

        /// `#pragma STDGL invariant(all)`
        InvariantAll = "invariant_all",
        /// As in HLSL, the control stage says how to tessellate, so the evaluation stage has no defaults.
        SplitTessellation = "split_tessellation",
    }
}

impl Keyword for Mode {
    const ALL: &[Self] = Self::ALL;

    fn index(self) -> usize {
        self as usize
    }
}

impl Mode {
    pub const SPACINGS: [Self; 3] = [Self::EqualSpacing, Self::FractionalEvenSpacing, Self::FractionalOddSpacing];
    pub const LOCAL_SIZE: [Self; 3] = [Self::LocalSizeX, Self::LocalSizeY, Self::LocalSizeZ];
    pub const LOCAL_SIZE_ID: [Self; 3] = [Self::LocalSizeXId, Self::LocalSizeYId, Self::LocalSizeZId];

    /// Whether it belongs in `layout(...) in;`.
    pub fn is_for_input(self) -> bool {
        self < Self::OutputPoints
    }

    /// Whether it is written `word = number`.
    pub fn is_numbered(self) -> bool {
        (Self::Invocations..=Self::LocalSizeZId).contains(&self) || matches!(self, Self::MaxVertices | Self::Vertices)
    }
}

/// `subroutine result name(params);` An `out` or `inout` parameter is a reference.
#[derive(Clone, Debug, PartialEq)]
pub struct SubroutineType {
    pub name: String,
    pub params: Vec<Type>,
    pub result: Type,
}

/// A function that the application may choose. It is exported, so it keeps its name and signature.
#[derive(Clone, Debug, PartialEq)]
pub struct Subroutine {
    pub function: String,
    /// Indices into [`Shader::subroutine_types`].
    pub types: Vec<u8>,
    /// `layout(index = n)`
    pub index: Option<u32>,
}

/// A scalar that is known once the specialisation constants are.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Literal(Scalar, u64),
    /// The constant with this `constant_id`, or the `uint` that has it as its `local_size_*_id`.
    Constant(u32),
    /// A lanewise op, `Select` or `Bitcast`, with the type of its result.
    Apply(Op, Scalar, Vec<Formula>),
}
