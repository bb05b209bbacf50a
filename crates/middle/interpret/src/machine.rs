//! Sets up memory and arguments, and schedules the work-items of each group.

use cruller_ir::{Constant, GlobalId, Op, SecondaryMap, Space, Type};

use crate::item::{Environment, Item, Registers, State, cannot_run};
use crate::memory::{Memory, Pointer};
use crate::program::{Program, Step};
use crate::range::Group;
use crate::{Fault, Range};

/// That of OpenCL's widest type, `long16`.
const BUFFER_ALIGNMENT: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// The bits of a scalar, or of each lane of a vector.
    Bits(u64),
    /// A scalar or vector as it lies in memory. A pointer parameter gets a constant copy of the bytes, which suits
    /// structs and image descriptors.
    Bytes(&'a [u8]),
    Pointer(Pointer),
    /// Local memory of this size.
    Local(u64),
}

/// The memory of one [`Program`], and the means to run it on one thread. Globals keep their contents between runs.
pub struct Machine<'a> {
    program: &'a Program<'a>,
    env: Environment,
    globals: SecondaryMap<GlobalId, Option<Pointer>>,
    /// Items that have returned. Their registers and private objects serve the next ones.
    idle: Vec<Item>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let env = Environment { memory: Memory::default(), printf_buffer: Pointer::NULL, trips_left: u64::MAX };
        Self { program, env, globals: SecondaryMap::new(), idle: Vec::new() }
    }

    /// A global buffer that the machine owns, holding a copy of `contents`. Faults call it by `name`.
    pub fn buffer(&mut self, name: &str, contents: &[u8]) -> Pointer {
        self.copy_in(name, Space::Global, contents).expect("there is memory for a copy")
    }

    /// The bytes from a pointer to the end of its object; none if it has no object.
    pub fn contents(&self, pointer: Pointer) -> Vec<u8> {
        let mut bytes = vec![0; self.env.memory.remaining(pointer) as usize];
        self.env.memory.read(pointer, &mut bytes).map_or(Vec::new(), |()| bytes)
    }

    /// Lets the program use the caller's memory: a buffer, a shared allocation or an image's texels.
    ///
    /// # Safety
    /// While the machine lives, the bytes must be valid to read, and to write unless `space` is constant. No Rust
    /// reference may point into them while it runs.
    pub unsafe fn borrow(&mut self, name: &str, space: Space, address: u64, size: u64) -> Pointer {
        // SAFETY: the caller promises the same.
        unsafe { self.env.memory.borrow(name, space, address, size) }
    }

    /// Uses memory that the caller has initialised for a global. The machine makes any that are not placed.
    pub fn place_global(&mut self, global: GlobalId, pointer: Pointer) {
        self.globals[global] = Some(pointer);
    }

    /// Sets the buffer that [`printf`](cruller_ir::kernel::printf) fills. Without one, it always fails.
    pub fn set_printf_buffer(&mut self, buffer: Pointer) {
        self.env.printf_buffer = buffer;
    }

    /// Makes it a fault for loops to go round more often than this, counted over all items and later runs.
    pub fn limit_trips(&mut self, trips: u64) {
        self.env.trips_left = trips;
    }

    /// Runs the function once, and gives the bits of each lane of its result.
    pub fn call(&mut self, arguments: &[Argument]) -> Result<Vec<u64>, Fault> {
        self.run(arguments, &Range::new(&[1], &[1])).map_err(|fault| Fault { item: None, ..fault })?;
        let result = self.program.entry.result;
        Ok(self.idle[0].registers[result].iter().take(result.ty.lanes().into()).copied().collect())
    }

    /// Runs every work-item of a range.
    pub fn run(&mut self, arguments: &[Argument], range: &Range) -> Result<(), Fault> {
        self.run_groups(arguments, range, 0..range.group_count())
    }

    /// Runs the groups with these linear ids, so that several machines can share a launch.
    pub fn run_groups(
        &mut self,
        arguments: &[Argument],
        range: &Range,
        groups: impl IntoIterator<Item = u64>,
    ) -> Result<(), Fault> {
        let registers = self.bind(arguments)?;
        self.idle.clear();
        groups.into_iter().try_for_each(|index| self.run_group(&registers, &range.group(index)))
    }

    fn copy_in(&mut self, name: &str, space: Space, contents: &[u8]) -> Result<Pointer, String> {
        let pointer = self.env.memory.allocate(name, space, contents.len() as u64, BUFFER_ALIGNMENT)?;
        self.env.memory.initialize(pointer, contents)?;
        Ok(pointer)
    }

    /// The registers that each item starts with.
    fn bind(&mut self, arguments: &[Argument]) -> Result<Vec<u64>, String> {
        let program = self.program;
        if arguments.len() != program.entry.params.len() {
            return Err(format!("{} arguments for {} parameters", arguments.len(), program.entry.params.len()));
        }
        let mut r = Registers(program.registers.clone());
        for (index, (&argument, &slot)) in arguments.iter().zip(&program.entry.params).enumerate() {
            let name = format!("argument {index}");
            match (argument, slot.ty) {
                (Argument::Bits(bits), Type::Number(scalar, _)) => r[slot].fill(bits & scalar.mask()),
                (Argument::Bytes(bytes), Type::Number(scalar, _)) if bytes.len() >= slot.ty.bytes() as usize => {
                    for (lane, bytes) in r[slot].iter_mut().zip(bytes.chunks(scalar.bytes() as usize)) {
                        *lane = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                    }
                }
                (Argument::Bytes(bytes), Type::Ptr(_)) => {
                    r.set_pointer(slot, self.copy_in(&name, Space::Constant, bytes)?)
                }
                (Argument::Pointer(pointer), Type::Ptr(_)) => r.set_pointer(slot, pointer),
                (Argument::Local(size), Type::Ptr(_)) => {
                    r.set_pointer(slot, self.env.memory.allocate(&name, Space::Local, size, BUFFER_ALIGNMENT)?);
                }
                _ => return Err(format!("{name} does not suit its parameter")),
            }
        }
        for &(slot, global) in &program.globals {
            r.set_pointer(slot, self.global(global)?);
        }
        Ok(r.0)
    }

    fn global(&mut self, id: GlobalId) -> Result<Pointer, String> {
        if let Some(pointer) = self.globals[id] {
            return Ok(pointer);
        }
        let global = &self.program.module[id];
        let Type::Ptr(space) = global.ty else { return Err(format!("`{}` is not a kernel's object", global.name)) };
        let pointer = self.env.memory.allocate(&global.name, space, global.size, global.align)?;
        self.globals[id] = Some(pointer);
        if let Some(Constant::Bytes { data, relocations }) = &global.initializer {
            self.env.memory.initialize(pointer, data)?;
            for relocation in relocations {
                let (place, target) = (pointer.offset(relocation.offset), self.global(relocation.target)?);
                let target = target.offset(self.env.memory.read_bits(place, 8)?);
                self.env.memory.initialize(place, &target.address.to_le_bytes())?;
            }
        }
        Ok(pointer)
    }

    fn run_group(&mut self, registers: &[u64], group: &Group) -> Result<(), Fault> {
        // Always in the order of their ids.
        let mut waiting = Vec::new();
        for id in 0..group.item_count() {
            let mut item = self.idle.pop().unwrap_or_else(|| Item::new(registers.to_vec()));
            (item.id, item.step) = (id, self.program.entry.start);
            self.advance(item, group, &mut waiting)?;
        }
        while let Some(hindmost) = waiting.iter().map(|item| &item.position).min().cloned() {
            let mut together: Vec<&mut Item> = waiting.iter_mut().filter(|item| item.position == hindmost).collect();
            let width = u64::from(group.range.subgroup_size);
            for subgroup in together.chunk_by_mut(|a, b| a.id / width == b.id / width) {
                exchange(&self.program.steps[subgroup[0].step], subgroup, width)?;
            }
            for mut item in std::mem::take(&mut waiting) {
                if item.position == hindmost {
                    item.step += 1;
                    self.advance(item, group, &mut waiting)?;
                } else {
                    waiting.push(item);
                }
            }
        }
        Ok(())
    }

    fn advance(&mut self, mut item: Item, group: &Group, waiting: &mut Vec<Item>) -> Result<(), Fault> {
        let state = item.run(self.program, group, &mut self.env).map_err(|cause| Fault {
            cause,
            place: self.program.module.describe(item.location(self.program)),
            item: Some(group.global_id(item.id)),
        })?;
        if state == State::Waiting { waiting } else { &mut self.idle }.push(item);
        Ok(())
    }
}

/// Carries out a convergent op for those items of one sub-group that have reached it together.
fn exchange(step: &Step, items: &mut [&mut Item], width: u64) -> Result<(), String> {
    let Step::Node(operation) = step else { unreachable!("items wait only at nodes") };
    let operand = |item: &Item, index: usize| item.registers[operation.args[index]][0];
    let result = operation.result;
    match operation.op {
        Op::Barrier(_) => {}
        Op::SubgroupBallot => {
            let ballot = items.iter().fold(0, |ballot, item| ballot | operand(item, 0) << (item.id % width));
            items.iter_mut().for_each(|item| item.registers[result].fill(ballot));
        }
        Op::SubgroupShuffle => {
            // The value of an item that is not here is some value: zero.
            for (index, part) in result.registers().zip(operation.args[0].registers()) {
                let mut offered = [0; 64];
                items.iter().for_each(|item| offered[(item.id % width) as usize] = item.registers.0[part]);
                for item in items.iter_mut() {
                    item.registers.0[index] = offered[(operand(item, 1) % width) as usize];
                }
            }
        }
        other => return Err(cannot_run(other)),
    }
    Ok(())
}
