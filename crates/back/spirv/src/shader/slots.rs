//! Gives a location or a binding to each variable that SPIR-V wants one for, in the order of declaration, from the
//! lowest that nothing has taken.

use std::ops::Range;

use cruller_ir::shader::{BuiltIn, Opaque, Qualifier, Shader, is_built_in, location_count};
use cruller_ir::{Global, GlobalId, Module, Space, Type, Types};
use rustc_hash::FxHashMap;

/// A set of numbers that variables share out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pool {
    Locations(Space),
    DescriptorSet(u32),
    /// OpenGL counts each kind of resource apart.
    Blocks(Space),
    Textures,
    Images,
    Counters,
}

impl Pool {
    fn qualifier(self) -> Qualifier {
        if matches!(self, Self::Locations(_)) { Qualifier::Location } else { Qualifier::Binding }
    }
}

/// The ranges that the source took, and the lowest number that may still be free.
#[derive(Default)]
struct Taken {
    ranges: Vec<Range<u32>>,
    next: u32,
}

impl Taken {
    /// The ranges must be sorted from the highest down.
    fn take(&mut self, count: u32) -> u32 {
        while let Some(range) = self.ranges.pop_if(|range| range.start < self.next.saturating_add(count)) {
            self.next = self.next.max(range.end);
        }
        let first = self.next;
        self.next = first.saturating_add(count);
        first
    }
}

pub fn assign(module: &mut Module) {
    let Some(shader) = module.shader.as_deref() else { return };
    let mut pools: FxHashMap<Pool, Taken> = FxHashMap::default();
    let mut wanted: Vec<(GlobalId, Pool, u32)> = Vec::new();
    for (id, global) in &mut module.globals {
        let (types, qualifiers) = (&mut module.types, &mut global.qualifiers);
        if matches!(BuiltIn::of(&global.name), Some(BuiltIn::FragColor | BuiltIn::FragData)) {
            qualifiers.set(Qualifier::Location, 0);
        }
        if let (Type::Struct(block), Some(space @ (Space::Input | Space::Output))) =
            (types.innermost(types.pointee(global.ty).unwrap_or_default()), types.space(global.ty))
        {
            let members = &types[block].members;
            if members.first().is_some_and(|first| is_built_in(&module.names[first.name])) {
                continue;
            }
            // Once a member has a location, all must have one, and the block none.
            if members.iter().any(|member| member.qualifiers.has(Qualifier::Location)) {
                let mut next = qualifiers.value(Qualifier::Location).unwrap_or(0);
                qualifiers.remove(Qualifier::Location);
                for index in 0..members.len() {
                    let count = location_count(types, types[block].members[index].ty);
                    let member = &mut types.structs[block].members[index].qualifiers;
                    let first = member.value(Qualifier::Location).unwrap_or(next);
                    member.set(Qualifier::Location, first);
                    next = first.saturating_add(count);
                    pools.entry(Pool::Locations(space)).or_default().ranges.push(first..next);
                }
                continue;
            }
        }
        for (pool, count) in needs(shader, types, global).into_iter().flatten() {
            if let Pool::DescriptorSet(set) = pool {
                global.qualifiers.set(Qualifier::Set, set);
            }
            match global.qualifiers.value(pool.qualifier()) {
                Some(first) => pools.entry(pool).or_default().ranges.push(first..first.saturating_add(count)),
                None => wanted.push((id, pool, count)),
            }
        }
    }
    for taken in pools.values_mut() {
        taken.ranges.sort_unstable_by_key(|range| std::cmp::Reverse(range.start));
    }
    for (id, pool, count) in wanted {
        module.globals[id].qualifiers.set(pool.qualifier(), pools.entry(pool).or_default().take(count));
    }
}

/// How many numbers a variable takes from which pools.
fn needs(shader: &Shader, types: &Types, global: &Global) -> [Option<(Pool, u32)>; 2] {
    let (qualifiers, Type::Ref(reference)) = (&global.qualifiers, global.ty) else { return [None; 2] };
    let (ty, space) = (types[reference].pointee, types[reference].space);
    let pool = match (space, types.innermost(ty)) {
        _ if is_built_in(&global.name) && !qualifiers.has(Qualifier::Location) => None,
        _ if qualifiers.has(Qualifier::ConstantId) => None,
        (Space::Input | Space::Output, _) => {
            let has_vertices = shader.stage.has_vertex_arrays(space);
            let vertex = types.part(ty, 0).filter(|_| has_vertices && !qualifiers.has(Qualifier::Patch));
            return [Some((Pool::Locations(space), location_count(types, vertex.unwrap_or(ty)))), None];
        }
        (Space::Constant | Space::Global, _) if shader.is_vulkan => {
            return [Some((Pool::DescriptorSet(qualifiers.value(Qualifier::Set).unwrap_or(0)), 1)), None];
        }
        (Space::Constant | Space::Global, _) if qualifiers.has(Qualifier::Block) => Some(Pool::Blocks(space)),
        (Space::Constant, Type::Opaque(Opaque::AtomicCounter)) => return [Some((Pool::Counters, 1)), None],
        (Space::Constant, Type::Opaque(Opaque::Image(_))) => Some(Pool::Images),
        (Space::Constant, Type::Opaque(_)) => Some(Pool::Textures),
        (Space::Constant, _) => return [Some((Pool::Locations(space), leaves(types, ty, true))), None],
        _ => None,
    };
    let count = leaves(types, ty, false);
    let location = matches!(pool, Some(Pool::Images | Pool::Textures)).then_some((Pool::Locations(space), count));
    [pool.map(|pool| (pool, count)), location]
}

/// How many elements a variable has in all, and with `members` how many members those have.
fn leaves(types: &Types, ty: Type, members: bool) -> u32 {
    match ty {
        Type::Array(id) => types[id].length.unwrap_or(1).saturating_mul(leaves(types, types[id].element, members)),
        Type::Struct(id) if members => {
            types[id].members.iter().map(|member| leaves(types, member.ty, true)).fold(0, u32::saturating_add)
        }
        _ => 1,
    }
}
