//! The IR's types, and what the rules of GLSL need to know about them.

use cruller_ir::shader::{Opaque, Qualifier, Qualifiers, numeric_name};
use cruller_ir::{ArrayType, Member, Names, Op, Scalar, SecondaryMap, StructId, StructType, Type, Types};
use cruller_syntax::Name;
use rustc_hash::FxHashMap;

bitflags::bitflags! {
    /// What a type is, or holds at any depth.
    #[derive(Clone, Copy, Default)]
    pub struct Holds: u16 {
        const BOOL = 1 << 0;
        const INTEGER = 1 << 1;
        /// Or an integer as wide.
        const DOUBLE = 1 << 2;
        const MATRIX = 1 << 3;
        const OPAQUE = 1 << 4;
        const COUNTER = 1 << 5;
        const ARRAY = 1 << 6;
        const STRUCT = 1 << 7;
        /// An array declared with `[]`.
        const UNSIZED = 1 << 8;
        /// An array whose length depends on a specialisation constant.
        const SPECIALIZED = 1 << 9;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub holds: Holds,
    /// The number of scalars, which saturates. An array of unknown length counts one element.
    pub components: u32,
    /// Of arrays and structures inside each other.
    pub depth: u32,
    /// Of a structure, and of those inside it each time that they are named. It saturates.
    pub members: u32,
}

#[derive(Default)]
pub struct TypeTable {
    pub ir: Types,
    /// The names of the module to be.
    pub names: Names,
    facts: SecondaryMap<StructId, Facts>,
    members: FxHashMap<(StructId, Name), u32>,
}

/// A member of a structure or block that is being declared.
pub struct Field {
    pub name: Name,
    pub span: cruller_syntax::Span,
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl TypeTable {
    pub fn add_struct(&mut self, name: &str, fields: &[Field], spellings: &cruller_syntax::Names) -> StructId {
        let id = self.ir.structs.push(StructType { name: self.names.intern(name), members: Vec::new() });
        let mut facts = Facts { holds: Holds::STRUCT, components: 0, depth: 1, members: 0 };
        for (field, index) in fields.iter().zip(0..) {
            let inner = self.facts(field.ty);
            facts.holds |= inner.holds;
            facts.components = facts.components.saturating_add(inner.components);
            facts.depth = facts.depth.max(inner.depth + 1);
            facts.members = facts.members.saturating_add(inner.members).saturating_add(1);
            self.members.insert((id, field.name), index);
            let name = self.names.intern(&spellings[field.name]);
            self.ir.structs[id].members.push(Member { name, ty: field.ty, qualifiers: field.qualifiers.clone() });
        }
        self.facts[id] = facts;
        id
    }

    pub fn member_index(&self, id: StructId, name: Name) -> Option<u32> {
        self.members.get(&(id, name)).copied()
    }

    pub fn member(&self, id: StructId, index: u32) -> &Member {
        &self.ir[id].members[index as usize]
    }

    pub fn facts(&self, ty: Type) -> Facts {
        let leaf = |holds, components: u8| Facts { holds, components: components.into(), ..Facts::default() };
        let of_scalar = |scalar: Scalar| match scalar {
            Scalar::Bool => Holds::BOOL,
            Scalar::F64 => Holds::DOUBLE,
            Scalar::I64 | Scalar::U64 => Holds::INTEGER | Holds::DOUBLE,
            _ if scalar.is_int() => Holds::INTEGER,
            _ => Holds::empty(),
        };
        match ty {
            Type::Number(scalar, lanes) => leaf(of_scalar(scalar), lanes),
            Type::Matrix { scalar, columns, rows } => leaf(of_scalar(scalar) | Holds::MATRIX, columns * rows),
            Type::Opaque(Opaque::AtomicCounter) => leaf(Holds::OPAQUE | Holds::COUNTER, 1),
            Type::Opaque(_) => leaf(Holds::OPAQUE, 1),
            Type::Struct(id) => self.facts[id],
            Type::Array(id) => {
                let ArrayType { element, length, formula } = self.ir[id];
                let inner = self.facts(element);
                let mut holds = inner.holds | Holds::ARRAY;
                if length.is_none() {
                    holds |= if formula.is_some() { Holds::SPECIALIZED } else { Holds::UNSIZED };
                }
                Facts {
                    holds,
                    components: inner.components.saturating_mul(length.unwrap_or(1)),
                    depth: inner.depth + 1,
                    members: inner.members,
                }
            }
            _ => Facts::default(),
        }
    }

    pub fn holds(&self, ty: Type, any_of: Holds) -> bool {
        self.facts(ty).holds.intersects(any_of)
    }

    /// Whether an `in` parameter of this type refers to the caller's uniform, as arrays and structures of handles do.
    pub fn is_passed_by_reference(&self, ty: Type) -> bool {
        matches!(ty, Type::Array(_) | Type::Struct(_)) && self.holds(ty, Holds::OPAQUE)
    }

    pub fn components(&self, ty: Type) -> usize {
        self.facts(ty).components as usize
    }

    /// The product of the lengths of its array dimensions, or 1.
    pub fn elements(&self, ty: Type) -> u32 {
        self.as_array(ty).map_or(1, |array| array.length.unwrap_or(1).saturating_mul(self.elements(array.element)))
    }

    /// How many scalars come before a lane, column, element or member.
    pub fn components_before(&self, whole: Type, index: u32) -> usize {
        match whole {
            Type::Struct(id) => self.ir[id].members[..index as usize].iter().map(|it| self.components(it.ty)).sum(),
            _ => index as usize * self.components(self.part(whole, 0)),
        }
    }

    /// The type of a lane, column, element or member that is known to exist.
    pub fn part(&self, whole: Type, index: u32) -> Type {
        self.ir.part(whole, index).expect("the type has such a part")
    }

    pub fn as_array(&self, ty: Type) -> Option<ArrayType> {
        if let Type::Array(id) = ty { Some(self.ir[id]) } else { None }
    }

    /// Whether the outermost dimension was declared with `[]`.
    pub fn is_unsized(&self, ty: Type) -> bool {
        self.as_array(ty).is_some_and(|array| array.length.is_none() && array.formula.is_none())
    }

    /// The type without any of its array dimensions.
    pub fn innermost(&self, ty: Type) -> Type {
        self.ir.innermost(ty)
    }

    /// Gives a length to an array that was declared without.
    pub fn settle_length(&mut self, ty: &mut Type, qualifiers: &mut Qualifiers, length: u32) {
        *ty = self.ir.array(self.part(*ty, 0), Some(length));
        qualifiers.insert(Qualifier::ImplicitSize);
    }

    /// The type as GLSL writes it.
    pub fn spell(&self, ty: Type) -> String {
        match ty {
            Type::Number(..) | Type::Matrix { .. } => numeric_name(ty).into(),
            Type::Opaque(Opaque::Subroutine(_)) => "subroutine".into(),
            Type::Opaque(opaque) => opaque.to_string(),
            Type::Struct(id) if self.ir[id].name == cruller_ir::Name::NONE => "struct".into(),
            Type::Struct(id) => self.names[self.ir[id].name].into(),
            Type::Array(_) => {
                let arrays = std::iter::successors(self.as_array(ty), |array| self.as_array(array.element));
                let lengths = arrays.map(|array| array.length.map_or("[]".into(), |length| format!("[{length}]")));
                self.spell(self.innermost(ty)) + &lengths.collect::<String>()
            }
            _ => "void".into(),
        }
    }
}

/// The scalar of a scalar, vector or matrix.
pub fn scalar_of(ty: Type) -> Option<Scalar> {
    match ty {
        Type::Number(scalar, _) | Type::Matrix { scalar, .. } => Some(scalar),
        _ => None,
    }
}

/// The same shape of another scalar. Other types stay as they are.
pub fn with_scalar(ty: Type, scalar: Scalar) -> Type {
    match ty {
        Type::Number(_, lanes) => Type::Number(scalar, lanes),
        Type::Matrix { columns, rows, .. } => Type::Matrix { scalar, columns, rows },
        other => other,
    }
}

/// Chooses among the ops for floats, for signed integers, and for unsigned integers and `bool`.
pub fn by_class(scalar: Scalar, [float, signed, unsigned]: [Op; 3]) -> Op {
    match scalar {
        _ if scalar.is_float() => float,
        _ if scalar.is_int() && !scalar.is_unsigned() => signed,
        _ => unsigned,
    }
}
