//! Gets private arrays with run-time indices out of a GPU's slowest memory: into registers, or into local memory.
//!
//! ```text
//! %a = alloca 12                %x = select %i == 2, %a2, (select %i == 1, %a1, %a0)
//! %x = load %a + 4 * %i    =>   or
//!                               %x = load @a + 4 * (%i * group size + flat local id)
//! ```
//!
//! In local memory, word `w` of item `i` is word `w * group size + i`, so the items of a warp are in different banks
//! whatever their indices. Arrays whose pointers may meet move together, as one object.

mod rewrite;
mod webs;

use std::fmt;

use cruller_ir::{Flags, Function, Global, Location, Module, Space, Type, keywords};

use webs::Web;

/// The most bytes that a function of the library returns through memory.
pub(crate) const LARGEST_RESULT: u32 = 16;

/// What a target can spare.
#[derive(Clone, Copy, Debug)]
pub struct PrivateBudget {
    /// An array of up to this many elements is quicker in registers than in local memory.
    pub few_elements: u32,
    /// The 32-bit registers for all arrays together.
    pub registers: u32,
    /// More of them, which the target can index itself. Arrays that get these are [marked](Flags::IN_REGISTERS).
    pub indexed_registers: u32,
    /// The local memory that a group can take without failing to launch, or losing more occupancy than it gains.
    /// The kernel's own variables and arguments are not in it.
    pub local_bytes: u64,
    /// No group has more items.
    pub group_size: u32,
}

/// The size of a module's `local` variables, in whatever order they are laid out.
pub fn own_local_bytes(module: &Module) -> u64 {
    let variables = || module.globals.values().filter(|global| global.ty == Type::Ptr(Space::Local));
    let align = variables().map(|global| global.align).fold(1, u32::max);
    variables().map(|global| global.size.next_multiple_of(align.into())).sum()
}

/// If so, a legal launch may give all the local memory to the argument.
pub fn takes_local_argument(kernel: &Function) -> bool {
    kernel.params().iter().any(|&param| kernel.ty(param) == Type::Ptr(Space::Local))
}

/// Where an array went, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub name: String,
    pub location: Location,
    pub bytes: u32,
    pub place: Place,
}

keywords! {
    pub enum Place {
        Registers = "registers: it has few elements",
        RegistersForWantOfRoom = "registers: local memory has no room",
        IndexedRegisters = "registers, by indirect addressing",
        Local = "local memory, interleaved by work-item",
        TooLarge = "private memory: it fits neither the registers nor the local memory that are left",
        Crowded = "private memory: the rest of the kernel needs the registers",
        Escapes = "private memory: its address escapes",
        Irregular = "private memory: an access is volatile, atomic, unaligned or in bulk",
    }
}

impl Placement {
    /// As a line of `--explain`.
    pub fn explain(&self, module: &Module) -> String {
        format!("{}: {self}", module.describe(self.location).as_deref().unwrap_or("elsewhere"))
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = if self.name.is_empty() { "an array".into() } else { format!("`{}`", self.name) };
        write!(f, "{name} ({} bytes) is in {}", self.bytes, self.place.name())
    }
}

/// Leaves arrays for registers as allocas with constant indices, for `promote`. The function is a kernel.
pub(crate) fn place_arrays(module: &mut Module, function: &mut Function, mut budget: PrivateBudget) -> Vec<Placement> {
    let webs = webs::find(function);
    let mut order: Vec<usize> = (0..webs.all.len()).collect();
    order.sort_by(|&a, &b| webs.all[b].density().total_cmp(&webs.all[a].density()));
    let (mut homes, mut placements) = (vec![rewrite::Home::Private; webs.all.len()], Vec::new());
    for index in order {
        let web = &webs.all[index];
        let place = choose(web, &mut budget);
        let named = web.members.iter().map(|member| &function[member.alloca]);
        let first = placements.len();
        placements.extend(named.zip(&web.members).map(|(node, member)| Placement {
            name: module.names[node.name].into(),
            location: node.location,
            bytes: member.bytes,
            place,
        }));
        homes[index] = match place {
            Place::Registers | Place::RegistersForWantOfRoom => rewrite::Home::Registers,
            Place::Local => rewrite::Home::Local(module.globals.push(Global {
                name: format!("{}.{}.{index}", function.name, placements[first].name),
                ty: Type::Ptr(Space::Local),
                size: web.local_bytes(budget.group_size),
                align: 4,
                ..Global::default()
            })),
            Place::IndexedRegisters => {
                function[web.members[0].alloca].flags |= Flags::IN_REGISTERS;
                rewrite::Home::Private
            }
            Place::TooLarge | Place::Crowded | Place::Escapes | Place::Irregular => rewrite::Home::Private,
        };
    }
    rewrite::rewrite(function, &webs, &homes, budget.group_size);
    // A small object that has no name and is lent out is no array, but the result of a call.
    placements.retain(|it| !it.name.is_empty() || it.place != Place::Escapes || it.bytes > LARGEST_RESULT);
    placements.sort_by_key(|placement| placement.location);
    placements
}

/// Takes what the choice needs out of the budget.
fn choose(web: &Web, budget: &mut PrivateBudget) -> Place {
    if let Some(obstacle) = web.obstacle {
        return obstacle;
    }
    let local_bytes = web.local_bytes(budget.group_size);
    let elements = web.element().map(|size| (web.bytes() / size, size.div_ceil(4)));
    let registers = elements.filter(|&(count, each)| count.saturating_mul(each) <= budget.registers);
    let place = match registers {
        Some((count, _)) if count <= budget.few_elements => Place::Registers,
        _ if web.whole_words().is_some_and(|words| words <= budget.indexed_registers) => Place::IndexedRegisters,
        _ if local_bytes <= budget.local_bytes => Place::Local,
        Some(_) => Place::RegistersForWantOfRoom,
        None => Place::TooLarge,
    };
    match registers {
        _ if place == Place::Local => budget.local_bytes -= local_bytes,
        _ if place == Place::IndexedRegisters => budget.indexed_registers -= web.bytes().div_ceil(4),
        Some((count, each)) => budget.registers -= count * each,
        None => {}
    }
    place
}
