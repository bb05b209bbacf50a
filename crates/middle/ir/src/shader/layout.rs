//! Where the members of a block lie in memory (OpenGL 4.6, section 7.6.2.2), and how many locations a type takes.

use super::{Qualifier, Qualifiers};
use crate::{Scalar, Space, StructId, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// It also stands in for `shared` and `packed`, whose layouts are the driver's to choose.
    Std140,
    Std430,
    Scalar,
}

/// How to lay out one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules {
    pub packing: Packing,
    pub row_major: bool,
}

/// In bytes. Sizes saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// An array whose length is known only at run time has none.
    pub size: u32,
    pub align: u32,
    /// From one element of an array, or one column (or row) of a matrix, to the next. Otherwise zero.
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberLayout {
    pub offset: u32,
    pub layout: Layout,
    /// Those for the member's own type.
    pub rules: Rules,
}

fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

impl Rules {
    /// The rules of a block with these qualifiers.
    pub fn of_block(qualifiers: &Qualifiers, space: Space) -> Self {
        let packing = match qualifiers.first_of(&[Qualifier::Std140, Qualifier::Std430, Qualifier::Scalar]) {
            Some(Qualifier::Std140) => Packing::Std140,
            Some(Qualifier::Scalar) => Packing::Scalar,
            None if space == Space::Constant => Packing::Std140,
            _ => Packing::Std430,
        };
        Self { packing, row_major: qualifiers.has(Qualifier::RowMajor) }
    }

    /// The rules for a member with these qualifiers.
    pub fn of_member(self, qualifiers: &Qualifiers) -> Self {
        let order = qualifiers.first_of(&[Qualifier::RowMajor, Qualifier::ColumnMajor]);
        Self { row_major: order.map_or(self.row_major, |order| order == Qualifier::RowMajor), ..self }
    }

    pub fn layout(self, types: &Types, ty: Type) -> Layout {
        match ty {
            Type::Number(scalar, lanes) => self.vector(scalar, lanes),
            Type::Matrix { scalar, columns, rows } => {
                let (count, lanes) = if self.row_major { (rows, columns) } else { (columns, rows) };
                self.repeat(self.vector(scalar, lanes), count.into())
            }
            Type::Array(id) => self.repeat(self.layout(types, types[id].element), types[id].length.unwrap_or(0)),
            Type::Struct(id) => {
                let members = self.members(types, id);
                let align = self.aggregate_align(members.iter().map(|member| member.layout.align).max().unwrap_or(1));
                let end = members.iter().map(|member| member.offset.saturating_add(member.layout.size)).max();
                Layout { size: round_up(end.unwrap_or(0), align), align, stride: 0 }
            }
            _ => self.vector(Scalar::U32, 1),
        }
    }

    /// Honours each member's own `offset`, `align`, `row_major` and `column_major`.
    pub fn members(self, types: &Types, id: StructId) -> Vec<MemberLayout> {
        let mut end = 0;
        let place = |member: &crate::Member| {
            let qualifiers = &member.qualifiers;
            let rules = self.of_member(qualifiers);
            let layout = rules.layout(types, member.ty);
            let align = qualifiers.value(Qualifier::Align).unwrap_or(1).max(1);
            let offset = round_up(qualifiers.value(Qualifier::Offset).unwrap_or(round_up(end, layout.align)), align);
            end = offset.saturating_add(layout.size);
            MemberLayout { offset, layout, rules }
        };
        types[id].members.iter().map(place).collect()
    }

    fn vector(self, scalar: Scalar, lanes: u8) -> Layout {
        let bytes = if scalar == Scalar::Bool { 4 } else { scalar.bytes() };
        let aligned_lanes = if self.packing == Packing::Scalar { 1 } else { lanes.next_power_of_two() };
        Layout { size: bytes * u32::from(lanes), align: bytes * u32::from(aligned_lanes), stride: 0 }
    }

    fn repeat(self, element: Layout, count: u32) -> Layout {
        let align = self.aggregate_align(element.align);
        let stride = round_up(element.size, align);
        Layout { size: stride.saturating_mul(count), align, stride }
    }

    fn aggregate_align(self, align: u32) -> u32 {
        if self.packing == Packing::Std140 { align.max(16) } else { align }
    }
}

/// How many locations an input or output of this type takes.
pub fn location_count(types: &Types, ty: Type) -> u32 {
    match ty {
        Type::Number(scalar, 3..) if scalar.bits() == 64 => 2,
        Type::Matrix { scalar, columns, rows } => {
            u32::from(columns) * location_count(types, Type::Number(scalar, rows))
        }
        Type::Array(id) => types[id].length.unwrap_or(1).saturating_mul(location_count(types, types[id].element)),
        Type::Struct(id) => {
            types[id].members.iter().map(|member| location_count(types, member.ty)).fold(0, u32::saturating_add)
        }
        _ => 1,
    }
}
