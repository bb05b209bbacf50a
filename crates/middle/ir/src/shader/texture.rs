//! Reading a texture. GLSL's hundreds of overloads are one op with a set of optional operands.

use std::fmt;

use crate::{Properties, keywords};

/// Its arguments are exactly those of the GLSL call: the sampler, the coordinate, and then [`Self::operands`].
///
/// The coordinate is packed as GLSL packs it, with the layer, the depth reference of a shadow sampler (unless that is
/// [`Operand::Compare`]) and the divisor. `shadow2D` and its like are shadow samples whose result is a `vec4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureOp {
    pub read: Read,
    operands: u16,
}

keywords! {
    pub enum Read {
        Sample = "sample",
        /// Divides the coordinate by its last component first.
        Project = "project",
        Fetch = "fetch",
        Gather = "gather",
    }
}

keywords! {
    /// An optional argument. They follow the coordinate in this order.
    pub enum Operand {
        Compare = "compare",
        Lod = "lod",
        GradientX = "dx",
        GradientY = "dy",
        Sample = "sample",
        Offset = "offset",
        /// A constant array of four offsets.
        Offsets = "offsets",
        Bias = "bias",
        Component = "component",
    }
}

impl TextureOp {
    pub const fn new(read: Read) -> Self {
        Self { read, operands: 0 }
    }

    #[must_use]
    pub const fn with(self, operand: Operand) -> Self {
        Self { operands: self.operands | 1 << operand as u16, ..self }
    }

    pub fn has(self, operand: Operand) -> bool {
        self.operands >> operand as u16 & 1 != 0
    }

    pub fn operands(self) -> impl Iterator<Item = Operand> {
        Operand::ALL.iter().copied().filter(move |&operand| self.has(operand))
    }

    /// The index of this operand among the op's arguments.
    pub fn position(self, operand: Operand) -> Option<usize> {
        self.operands().position(|present| present == operand).map(|index| index + 2)
    }

    /// Whether the level of detail comes from derivatives of the coordinate.
    pub fn has_implicit_lod(self) -> bool {
        matches!(self.read, Read::Sample | Read::Project) && !self.has(Operand::Lod) && !self.has(Operand::GradientX)
    }

    pub fn properties(self) -> Properties {
        if self.has_implicit_lod() { Properties::DERIVATIVES } else { Properties::empty() }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let mut words = name.split('_');
        let plain = Self::new(Read::from_name(words.next()?)?);
        words.try_fold(plain, |op, word| Some(op.with(Operand::from_name(word)?)))
    }
}

/// As in `sample_lod_offset`.
impl fmt::Display for TextureOp {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.read.name())?;
        self.operands().try_for_each(|operand| write!(out, "_{}", operand.name()))
    }
}
