//! Finds declarations that claim the same locations, or the same bytes of a buffer of atomic counters.

use std::ops::Range;

use cruller_ir::shader::{Opaque, Qualifier, Qualifiers, location_count};
use cruller_ir::{Space, Type};
use cruller_syntax::Span;

use super::uniform::COUNTER_BYTES;
use super::{Checked, Checker};
use crate::tree::Variable;

/// What is being shared out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pool {
    Locations { space: Space, is_patch: bool, index: u32 },
    SubroutineLocations,
    CounterBytes { binding: u32 },
}

struct Claim {
    pool: Pool,
    range: Range<u32>,
    /// Of each location.
    components: Range<usize>,
    span: Span,
}

const WHOLE: Range<usize> = 0..4;

impl Checker<'_> {
    pub(super) fn refuse_overlaps(&mut self) -> Checked<()> {
        let mut claims = Vec::new();
        for variable in self.program.variables.values() {
            match variable.space {
                // Desktop OpenGL leaves these to the linker, which lets vertex attributes alias.
                space if self.is_attribute(space) && !self.language.is_es() && !self.language.is_vulkan => {}
                Space::Input | Space::Output => self.claim_varying(variable, &mut claims),
                Space::Constant => claims.extend(self.uniform_claim(variable)),
                _ => {}
            }
        }
        claims.sort_by_key(|claim| (claim.pool, claim.range.start));
        for pool in claims.chunk_by(|a, b| a.pool == b.pool) {
            let mut ends = [0; WHOLE.end];
            for Claim { pool, range, components, span } in pool {
                let unit = if matches!(pool, Pool::CounterBytes { .. }) { "offset" } else { "location" };
                let ends = &mut ends[components.clone()];
                ensure!(
                    self,
                    ends.iter().all(|&end| end <= range.start),
                    *span,
                    "{unit} {} is taken twice",
                    range.start
                );
                ends.fill(range.end);
            }
        }
        Ok(())
    }

    fn uniform_claim(&self, Variable { ty, qualifiers, span, .. }: &Variable) -> Option<Claim> {
        let (types, location) = (&self.program.types, qualifiers.value(Qualifier::Location));
        let (pool, start, unit) = match types.innermost(*ty) {
            Type::Opaque(Opaque::AtomicCounter) => {
                let binding = qualifiers.value(Qualifier::Binding)?;
                (Pool::CounterBytes { binding }, qualifiers.value(Qualifier::Offset)?, COUNTER_BYTES)
            }
            Type::Opaque(Opaque::Subroutine(_)) => (Pool::SubroutineLocations, location?, 1),
            _ => (Pool::Locations { space: Space::Constant, is_patch: false, index: 0 }, location?, 1),
        };
        let range = start..start.saturating_add(types.elements(*ty).saturating_mul(unit));
        Some(Claim { pool, range, components: WHOLE, span: *span })
    }

    fn claim_varying(&self, variable: &Variable, claims: &mut Vec<Claim>) {
        let (types, shared) = (&self.program.types, &variable.qualifiers);
        let pool = Pool::Locations {
            space: variable.space,
            is_patch: shared.has(Qualifier::Patch),
            index: shared.value(Qualifier::Index).unwrap_or(0),
        };
        let mut next = shared.value(Qualifier::Location);
        let mut claim = |ty: Type, qualifiers: &Qualifiers| {
            let Some(start) = qualifiers.value(Qualifier::Location).or(next) else { return };
            let first = qualifiers.value(Qualifier::Component).unwrap_or(0) as usize;
            let components = match types.innermost(ty) {
                // It leaves the upper half of every second location to others.
                Type::Number(scalar, 3) if scalar.bits() == 64 => 0..2,
                // Its second location is half free.
                Type::Number(scalar, 3) if scalar.bits() == 64 => 0..2,
                Type::Number(scalar, lanes) => {
                    first..WHOLE.end.min(first + usize::from(lanes) * scalar.bits().div_ceil(32) as usize)
                }
                _ => WHOLE,
            };
            let end = start.saturating_add(location_count(&types.ir, ty));
            claims.push(Claim { pool, range: start..end, components, span: variable.span });
            next = Some(end);
        };
        match if self.is_per_vertex(variable) { types.part(variable.ty, 0) } else { variable.ty } {
            Type::Struct(id) if shared.has(Qualifier::Block) => {
                types.ir[id].members.iter().for_each(|member| claim(member.ty, &member.qualifiers));
            }
            ty => claim(ty, shared),
        }
    }
}
