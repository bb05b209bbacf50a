//! Spells out the first bytes of a global, from constant expressions that a reader has built as nodes.

use smallvec::SmallVec;

use crate::{Constant, Function, GlobalId, Op, Relocation, Value};

/// The most bytes that a module's initialisers may spell out in all, since a few words can describe any number.
const MOST_BYTES: u64 = 1 << 28;

/// A [`Constant::Bytes`] in the making.
pub struct InitialBytes {
    pub data: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl InitialBytes {
    /// Zeros, which are added to the module's `total`.
    pub fn new(size: u64, total: &mut u64) -> Result<Self, String> {
        *total = total.saturating_add(size);
        if *total > MOST_BYTES {
            return Err(format!("the variables' first values are over the limit of {MOST_BYTES} bytes"));
        }
        Ok(Self { data: vec![0; size as usize], relocations: Vec::new() })
    }

    /// Puts a number, a vector or an address at an offset.
    pub fn write(&mut self, offset: u64, function: &Function, value: Value) -> Result<(), String> {
        let (target, lanes) = evaluate(function, value).ok_or("a value is not known before the program runs")?;
        let width = function.ty(value).with_lanes(1).bytes() as usize;
        if target.is_some() && width != size_of::<u64>() {
            return Err("an address needs eight bytes".into());
        }
        self.relocations.extend(target.map(|target| Relocation { offset, target }));
        for (room, lane) in self.data[offset as usize..].chunks_exact_mut(width).zip(lanes) {
            room.copy_from_slice(&lane.to_le_bytes()[..width]);
        }
        Ok(())
    }

    pub fn finish(self) -> Constant {
        Constant::Bytes { data: self.data.into(), relocations: self.relocations }
    }
}

/// The lanes of a constant. For an address, its global and the offset from that.
fn evaluate(function: &Function, value: Value) -> Option<(Option<GlobalId>, SmallVec<[u64; 4]>)> {
    let node = &function[value];
    match node.op {
        Op::Global(global) => Some((Some(global), SmallVec::from_elem(0, 1))),
        Op::Undef => Some((None, SmallVec::from_elem(0, 1))),
        Op::SpaceCast | Op::PtrToInt | Op::IntToPtr => evaluate(function, node.args[0]),
        Op::PtrAdd => {
            let (target, mut lanes) = evaluate(function, node.args[0])?;
            lanes[0] = lanes[0].wrapping_add(function.as_constant(node.args[1])?);
            Some((target, lanes))
        }
        _ => {
            let lanes = (0..node.ty.lanes().max(1).into()).map(|lane| function.constant_lane(value, lane));
            Some((None, lanes.collect::<Option<_>>()?))
        }
    }
}
