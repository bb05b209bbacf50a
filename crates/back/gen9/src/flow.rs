//! Shortens branches, once it is known which copies remain at the ends of regions.
//!
//! ```text
//! top:  cmp f, i, n                      cmp f, i, n
//!       (~f) branch on                   (f) branch end
//!       branch end              =>  on:  ...
//! on:   ...                              cmp f, i, n
//!       branch top                       (~f) branch on
//! end:                              end:
//! ```

use crate::machine::{Branch, BranchKind, Code, Item, Label};

/// The most instructions that are predicated instead of branched over.
const MOST_PREDICATED: usize = 4;
/// The most instructions of a loop's test that are copied to its end.
const MOST_COPIED: usize = 6;

pub(crate) fn shorten_branches(code: &mut Code) {
    let mut references = vec![0_u32; code.label_count];
    for item in &code.items {
        if let Item::Branch(branch) = item {
            references[branch.target] += 1;
        }
    }
    let mut shortener =
        Shortener { items: Vec::with_capacity(code.items.len()), references, is_placed: vec![false; code.label_count] };
    for item in std::mem::take(&mut code.items) {
        shortener.push(item);
    }
    code.items = shortener.items;
    rotate_loops(code);
}

struct Shortener {
    items: Vec<Item>,
    references: Vec<u32>,
    is_placed: Vec<bool>,
}

impl Shortener {
    fn push(&mut self, item: Item) {
        match item {
            Item::Label(label) => {
                while self.references[label] > 0 && self.shorten_before(label) {}
                // Channels that leave a loop at its end wait at the label after it.
                let ends_loop =
                    matches!(self.items.last(), Some(Item::Branch(branch)) if self.is_placed[branch.target]);
                self.items.extend((self.references[label] > 0 || ends_loop).then_some(item));
                self.is_placed[label] = true;
            }
            Item::Branch(branch)
                if matches!(self.items.last(), Some(Item::Branch(Branch { guard: None, .. })))
                    && branch.kind != BranchKind::Else =>
            {
                self.references[branch.target] -= 1;
            }
            _ => self.items.push(item),
        }
    }

    /// Tries to do without the latest branch to a label that comes next.
    fn shorten_before(&mut self, label: Label) -> bool {
        let window = self.items.len().saturating_sub(MOST_PREDICATED + 4);
        let is_wanted = |item: &Item| matches!(item, Item::Branch(branch) if branch.target == label);
        let Some(at) = self.items[window..].iter().rposition(is_wanted).map(|index| window + index) else {
            return false;
        };
        let (Item::Branch(branch), skipped) = (self.items[at], &self.items[at + 1..]) else { return false };
        let can_guard = |item: &Item| {
            item.op().is_some_and(|op| {
                let it = &op.instruction;
                !it.ignores_mask && it.predicate.is_none() && it.condition.is_none() && !it.opcode.is_macro()
            })
        };
        match (branch.kind, branch.guard, skipped) {
            (BranchKind::If, ..) => return false,
            // The second arm is empty, so the `if` needs no `else`.
            (BranchKind::Else, _, &[Item::Label(arm)]) => {
                let start = self.items.iter_mut().rev().find_map(|item| match item {
                    Item::Branch(start) if start.target == arm => Some(start),
                    _ => None,
                });
                start.into_iter().for_each(|start| (start.kind, start.target) = (BranchKind::Divergent, label));
                self.items.truncate(at);
                return true;
            }
            (BranchKind::Else, ..) => return false,
            _ if skipped.iter().all(|item| matches!(item, Item::Label(_)))
                && (skipped.is_empty() || branch.kind != BranchKind::Uniform) => {}
            (kind, Some(guard), _) => {
                let (ops, exit) = match skipped {
                    [
                        ops @ ..,
                        Item::Branch(
                            exit @ Branch { guard: None, kind: BranchKind::Uniform | BranchKind::Divergent, .. },
                        ),
                    ] => (ops, Some(*exit)),
                    _ => (skipped, None),
                };
                // A uniform test sets only the first channel's flag.
                let is_uniform = kind == BranchKind::Uniform;
                let can_merge = if is_uniform {
                    ops.is_empty() && exit.is_some_and(|exit| exit.kind == kind)
                } else {
                    ops.iter().all(can_guard)
                };
                if !can_merge || ops.len() > MOST_PREDICATED {
                    return false;
                }
                for item in &mut self.items[at + 1..] {
                    match item {
                        Item::Op(op) => (!guard).apply(&mut op.instruction),
                        Item::Branch(exit) => (exit.kind, exit.guard) = (kind, Some(!guard)),
                        Item::Label(_) => {}
                    }
                }
            }
            _ => return false,
        }
        self.items.remove(at);
        self.references[label] -= 1;
        true
    }
}

/// Repeats a loop's opening test at its end, which saves a branch on every trip.
fn rotate_loops(code: &mut Code) {
    let (labels, old) = (code.label_positions(), std::mem::take(&mut code.items));
    // For the position of each test's branch and of each backward branch: the test, and the label after it.
    let mut rotations = rustc_hash::FxHashMap::default();
    for (position, item) in old.iter().enumerate() {
        let Item::Branch(Branch { guard: None, target, .. }) = *item else { continue };
        let start = labels[target] + 1;
        let length = old[start..].iter().take(MOST_COPIED).take_while(|item| item.op().is_some()).count();
        if let Some(&Item::Branch(exit @ Branch { guard: Some(_), .. })) =
            old.get(start + length).filter(|_| start <= position)
            && labels[exit.target] == position + 1
        {
            let rotation = (
                start..start + length,
                Branch { guard: exit.guard.map(|guard| !guard), target: code.add_label(), ..exit },
            );
            rotations.extend([(start + length, rotation.clone()), (position, rotation)]);
        }
    }
    for (position, &item) in old.iter().enumerate() {
        match rotations.get(&position) {
            Some((test, again)) if test.end == position => code.items.extend([item, Item::Label(again.target)]),
            Some((test, again)) => code.items.extend(old[test.clone()].iter().copied().chain([Item::Branch(*again)])),
            None => code.items.push(item),
        }
    }
}
