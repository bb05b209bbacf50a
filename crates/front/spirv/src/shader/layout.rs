//! Finds the `layout` words of GLSL that put each member of a block where the module's decorations do.

use cruller_ir::shader::{Packing, Qualifier, Rules};
use cruller_ir::{Space, Type};
use spirv::Decoration;

use crate::Result;
use crate::index::Subject;
use crate::reader::Reader;
use crate::words::Id;

const PACKINGS: [(Packing, Qualifier); 3] =
    [(Packing::Std430, Qualifier::Std430), (Packing::Std140, Qualifier::Std140), (Packing::Scalar, Qualifier::Scalar)];

impl Reader<'_, '_> {
    /// Gives the block's packing, and adds `row_major` and `offset` to the members that need them.
    pub(super) fn find_packing(&mut self, block: Id, space: Space) -> Result<Qualifier> {
        let mut packings = PACKINGS;
        if space == Space::Constant {
            packings.swap(0, 1);
        }
        self.mark_order(block, false)?;
        // The standard packings with offsets are better than the extension without.
        for (may_place, tried) in [(false, 0..2), (true, 0..3)] {
            for (position, &(packing, word)) in packings[tried].iter().enumerate() {
                if self.fits(block, (block, None), Rules { packing, row_major: false }, may_place)? {
                    if packing == Packing::Scalar || space == Space::Constant && position > 0 {
                        self.enable("GL_EXT_scalar_block_layout");
                    }
                    return Ok(word);
                }
            }
        }
        refuse!(
            "the strides in the block `{}` follow none of std140, std430 and scalar",
            self.index.name((block, None))
        )
    }

    /// Whether the first matrix in a member is row-major, if it has one.
    fn first_order(&self, member: Subject, ty: Id) -> Result<Option<bool>> {
        let ty = self.innermost(ty)?;
        let declared = self.declared(ty)?;
        match declared.ir {
            Type::Matrix { .. } => Ok(Some(self.index.has(member, Decoration::RowMajor))),
            Type::Struct(_) => {
                let order = |index| self.part(ty, index).and_then(|part| self.first_order((ty, Some(index)), part.0));
                (0..declared.part_count()).find_map(|index| order(index).transpose()).transpose()
            }
            _ => Ok(None),
        }
    }

    /// GLSL states the order on the block's own members, for all the matrices inside them.
    fn mark_order(&mut self, ty: Id, is_row_major: bool) -> Result<()> {
        let Type::Struct(id) = self.ty(ty)? else { return Ok(()) };
        for index in 0..self.declared(ty)?.part_count() {
            let part = self.part(ty, index)?.0;
            let Some(order) = self.first_order((ty, Some(index)), part)? else { continue };
            if order != is_row_major {
                let word = if order { Qualifier::RowMajor } else { Qualifier::ColumnMajor };
                self.module.types.structs[id].members[index as usize].qualifiers.insert(word);
            }
            self.mark_order(self.innermost(part)?, order)?;
        }
        Ok(())
    }

    /// Whether the rules lay out a member of this type as declared. With `may_place`, offsets are added to make it so.
    fn fits(&mut self, ty: Id, member: Subject, rules: Rules, may_place: bool) -> Result<bool> {
        let ir = self.ty(ty)?;
        let (subject, decoration) = match ir {
            Type::Matrix { .. } => (member, Decoration::MatrixStride),
            Type::Array(_) if !self.fits(self.part(ty, 0)?.0, member, rules, may_place)? => return Ok(false),
            Type::Array(_) => ((ty, None), Decoration::ArrayStride),
            Type::Struct(id) => {
                let count = self.module.types[id].members.len() as u32;
                for index in 0..count {
                    let rules = rules.of_member(&self.module.types[id].members[index as usize].qualifiers);
                    if !self.fits(self.part(ty, index)?.0, (ty, Some(index)), rules, may_place)? {
                        return Ok(false);
                    }
                }
                let offsets = (0..count).map(|index| self.index.number((ty, Some(index)), Decoration::Offset));
                let offsets: Vec<u32> = offsets.collect::<Option<_>>().ok_or("a member of a block has no offset")?;
                let layouts = rules.members(&self.module.types, id);
                if layouts.iter().map(|layout| layout.offset).eq(offsets.iter().copied()) {
                    return Ok(true);
                }
                let can_place =
                    may_place && layouts.iter().zip(&offsets).all(|(it, offset)| offset % it.layout.align == 0);
                if can_place {
                    let members = self.module.types.structs[id].members.iter_mut();
                    members.zip(offsets).for_each(|(member, offset)| member.qualifiers.set(Qualifier::Offset, offset));
                }
                return Ok(can_place);
            }
            _ => return Ok(true),
        };
        Ok(self.index.number(subject, decoration) == Some(rules.layout(&self.module.types, ir).stride))
    }
}
