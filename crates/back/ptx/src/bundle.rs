//! Joins loads or stores of neighbouring words into one instruction.
//!
//! ```text
//! %x = load.16 %p
//! %y = load.4 %p + 4      =>      ld.v2.b32 {%x, %y}, [%p]
//! ```
//!
//! Loads move up to the first of them and stores down to the last, past nothing that could tell.

use cruller_ir::{Flags, Function, Op, Properties, SecondaryMap, Value, Values};
use rustc_hash::FxHashMap;

use crate::access::Accesses;

#[derive(Clone, Default)]
pub(crate) enum Role {
    #[default]
    Alone,
    /// Makes these accesses, in the order of their addresses.
    Leads(Values),
    /// Another access makes it.
    Follows,
}

/// Accesses that may be made in any order, by base, size and offset, with their positions in the region.
type Window = FxHashMap<(Value, u32, i64), (usize, Value)>;

pub(crate) fn find_bundles(function: &Function, accesses: &Accesses) -> SecondaryMap<Value, Role> {
    let mut roles = SecondaryMap::new();
    let mut close = |window: &mut Window| join(function, accesses, std::mem::take(window), &mut roles);
    function.walk_regions(function.body, &mut |region| {
        let [mut constants, mut loads, mut stores] = [(); 3].map(|()| Window::default());
        for (position, &value) in function[region].nodes.iter().enumerate() {
            let node = &function[value];
            let key = matches!(node.op, Op::Load(_) | Op::Store(_)).then(|| {
                let (base, offset) = accesses.split(node.args[0]);
                (base, node.args.get(1).map_or(node.ty, |&stored| function.ty(stored)).bytes(), i64::from(offset))
            });
            let key = key.filter(|&(_, bytes, _)| {
                bytes >= 4 && accesses.alignment(value) >= bytes && !node.flags.contains(Flags::VOLATILE)
            });
            match (node.op, key) {
                (Op::Load(_), Some(key)) if accesses.is_read_only(value) => {
                    _ = constants.insert(key, (position, value))
                }
                (Op::Load(_), Some(key)) => {
                    close(&mut stores);
                    loads.insert(key, (position, value));
                }
                (Op::Store(_), Some(key)) => {
                    close(&mut loads);
                    let is_stranger = stores.keys().next().is_some_and(|other| (other.0, other.1) != (key.0, key.1));
                    if is_stranger || stores.contains_key(&key) {
                        close(&mut stores);
                    }
                    stores.insert(key, (position, value));
                }
                (op, _) if op.is(Properties::CONTROL) => {
                    [&mut constants, &mut loads, &mut stores].into_iter().for_each(&mut close);
                }
                (op, _) if op.is(Properties::READS | Properties::WRITES) => {
                    [&mut loads, &mut stores].into_iter().for_each(&mut close);
                }
                _ => {}
            }
        }
        [&mut constants, &mut loads, &mut stores].into_iter().for_each(&mut close);
    });
    roles
}

fn join(function: &Function, accesses: &Accesses, mut window: Window, roles: &mut SecondaryMap<Value, Role>) {
    let mut keys = Vec::from_iter(window.keys().copied());
    keys.sort_unstable();
    for key @ (base, bytes, offset) in keys {
        let Some(&(_, first)) = window.get(&key) else { continue };
        let run = |count: u32| (0..count).map(move |lane| (base, bytes, offset + i64::from(lane * bytes)));
        let fits = |&count: &u32| {
            count * bytes <= accesses.alignment(first) && run(count).all(|key| window.contains_key(&key))
        };
        let Some(count) = [4, 2].into_iter().find(fits) else { continue };
        let members = Vec::from_iter(run(count).filter_map(|key| window.remove(&key)));
        members.iter().for_each(|&(_, member)| roles[member] = Role::Follows);
        let leader = if let Op::Load(_) = function[first].op { members.iter().min() } else { members.iter().max() };
        if let Some(&(_, leader)) = leader {
            roles[leader] = Role::Leads(members.iter().map(|&(_, member)| member).collect());
        }
    }
}
