//! Orders functions by their calls, and finds recursion.

use crate::{EntityRef, EntitySet, FunctionId, Location, Module, Op};

/// The functions that the roots reach, each after all that it calls; or else a call that closes a cycle.
///
/// `calls` is asked once for each function, and gives each callee with the place of the call. The search keeps its
/// own stack, since call chains have no limit.
pub fn callees_first<Id: EntityRef, Place, Calls: IntoIterator<Item = (Id, Place)>>(
    roots: impl IntoIterator<Item = Id>,
    mut calls: impl FnMut(Id) -> Calls,
) -> Result<Vec<Id>, (Id, Place)> {
    let (mut entered, mut left) = (EntitySet::new(), EntitySet::new());
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    for root in roots {
        stack.extend(entered.insert(root).then(|| (root, calls(root).into_iter())));
        while let Some((caller, remaining)) = stack.last_mut() {
            match remaining.next() {
                Some((callee, _)) if entered.insert(callee) => stack.push((callee, calls(callee).into_iter())),
                Some((callee, place)) if !left.contains(callee) => return Err((callee, place)),
                Some(_) => {}
                None => {
                    left.insert(*caller);
                    order.push(*caller);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}

impl Module {
    /// A function that leads back to itself, and the call that does it.
    pub fn find_recursion(&self) -> Option<(FunctionId, Location)> {
        let calls = |id: FunctionId| {
            let nodes = self[id].nodes.values();
            nodes.filter_map(|node| if let Op::Call(callee) = node.op { Some((callee, node.location)) } else { None })
        };
        callees_first(self.functions.keys(), calls).err()
    }
}
