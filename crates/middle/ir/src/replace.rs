//! Replaces values throughout a function, for passes that edit it in place.

use crate::{Function, SecondaryMap, Value};

/// Values that stand for others. Collect them while editing, then [apply](Self::apply) them all in one walk.
#[derive(Default)]
pub struct Replacements {
    stand_ins: SecondaryMap<Value, Option<Value>>,
}

impl Replacements {
    /// `new` may itself be replaced, before or after.
    pub fn set(&mut self, old: Value, new: Value) {
        self.stand_ins[old] = Some(new);
    }

    /// Replaces each of `old` with the one of `new` in the same place.
    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    /// What stands for a value in the end.
    pub fn get(&self, mut value: Value) -> Value {
        while let Some(new) = self.stand_ins[value] {
            value = new;
        }
        value
    }

    /// Rewrites every operand and exit.
    pub fn apply(&self, function: &mut Function) {
        if self.stand_ins.is_empty() {
            return;
        }
        let operands = function.nodes.values_mut().flat_map(|node| &mut node.args);
        let given = function.regions.values_mut().flat_map(|region| &mut region.exit.values);
        operands.chain(given).for_each(|value| *value = self.get(*value));
    }
}
