//! Numbers in bulk, laid out as a kernel sees them.

use std::fmt::{self, Write};

use cruller_ir::{Scalar, Type};

/// OpenCL C's names for the scalars.
const SCALARS: [(&str, Scalar); 11] = [
    ("char", Scalar::I8),
    ("uchar", Scalar::U8),
    ("short", Scalar::I16),
    ("ushort", Scalar::U16),
    ("int", Scalar::I32),
    ("uint", Scalar::U32),
    ("long", Scalar::I64),
    ("ulong", Scalar::U64),
    ("half", Scalar::F16),
    ("float", Scalar::F32),
    ("double", Scalar::F64),
];

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Element {
    /// Reads `float4`, or `float4*` for what that points to.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_suffix('*').unwrap_or(name).trim_end();
        let (base, lanes) = name.split_at(name.trim_end_matches(|digit: char| digit.is_ascii_digit()).len());
        let &(_, scalar) = SCALARS.iter().find(|(known, _)| *known == base)?;
        let lanes =
            if lanes.is_empty() { 1 } else { lanes.parse().ok().filter(|lanes| matches!(lanes, 2..=4 | 8 | 16))? };
        Some(Self { scalar, lanes })
    }

    /// For a parameter whose type has a name of the program's own. The IR does not say whether it is signed.
    pub fn of(ty: Type) -> Option<Self> {
        Some(Self { scalar: ty.scalar()?, lanes: ty.lanes().into() })
    }

    /// Three lanes take the room of four.
    pub fn bytes(self) -> usize {
        self.scalar.bytes() as usize * self.lanes.next_power_of_two()
    }

    fn packed_bytes(self) -> usize {
        self.scalar.bytes() as usize * self.lanes
    }

    /// The bits of a number in one lane.
    pub fn parse(self, text: &str) -> Option<u64> {
        let scalar = self.scalar;
        match scalar {
            Scalar::F32 => return text.parse().ok().map(|single: f32| single.to_bits().into()),
            Scalar::F16 | Scalar::F64 => return text.parse().ok().map(|double| scalar.float_bits(double)),
            _ => {}
        }
        let number =
            text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?;
        let least = if scalar.is_unsigned() { 0 } else { -i128::from(scalar.sign_bit()) };
        (least..=least + i128::from(scalar.mask())).contains(&number).then_some(number as u64 & scalar.mask())
    }

    fn show(self, text: &mut String, bits: u64) -> fmt::Result {
        match self.scalar {
            Scalar::F16 | Scalar::F32 => write!(text, "{:?}", self.scalar.float(bits) as f32),
            Scalar::F64 => write!(text, "{:?}", self.scalar.float(bits)),
            scalar if scalar.is_unsigned() => write!(text, "{bits}"),
            scalar => write!(text, "{}", scalar.signed(bits)),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        SCALARS.iter().filter(|(_, scalar)| *scalar == self.scalar).try_for_each(|(name, _)| f.write_str(name))?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// The contents of a buffer or image.
pub struct Array {
    pub element: Element,
    /// In elements, the quickest axis first.
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Array {
    /// From lanes with no padding between them.
    pub fn from_packed(element: Element, shape: Vec<usize>, mut bytes: Vec<u8>) -> Self {
        if element.lanes == 3 {
            bytes = restride(&bytes, element.packed_bytes(), element.bytes());
        }
        Self { element, shape, bytes }
    }

    /// The lanes, with no padding between them.
    pub fn into_packed(self) -> Vec<u8> {
        let Self { element, bytes, .. } = self;
        if element.lanes == 3 { restride(&bytes, element.bytes(), element.packed_bytes()) } else { bytes }
    }

    /// A line for each row, with commas between the lanes of a vector.
    pub fn into_text(self) -> String {
        let (element, row) = (self.element, self.shape[0] * self.element.lanes);
        let mut text = String::new();
        for (lane, count) in self.into_packed().chunks_exact(element.scalar.bytes() as usize).zip(1..) {
            let _ = element.show(&mut text, lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            text.push(match (count % row, count % element.lanes) {
                (0, _) => '\n',
                (_, 0) => ' ',
                _ => ',',
            });
        }
        text
    }
}

/// Pads with zeros, or cuts, each item of `from` bytes to `to`.
fn restride(bytes: &[u8], from: usize, to: usize) -> Vec<u8> {
    let mut items = vec![0; bytes.len() / from * to];
    for (item, old) in items.chunks_exact_mut(to).zip(bytes.chunks_exact(from)) {
        item.iter_mut().zip(old).for_each(|(byte, old)| *byte = *old);
    }
    items
}
