//! Loads a kernel: relocates, decodes and checks it, and resolves its branches.

use cruller_gen9_isa::layout::Kernel;
use cruller_gen9_isa::message::Message;
use cruller_gen9_isa::{Located, Model, Opcode, REGISTER_COUNT, REGISTER_SIZE, check, check_order, decode};

use crate::{Counts, Fault, Launch, dispatch};

/// A kernel that is ready to run.
pub struct Code {
    pub(crate) kernel: Kernel,
    pub(crate) steps: Vec<Step>,
}

pub(crate) struct Step {
    pub located: Located,
    pub message: Option<Message>,
    /// For a branch: the step where the thread goes when no channel is left.
    pub thread_target: usize,
    /// For a branch: the step where the channels that leave wait.
    pub channel_target: usize,
}

impl Code {
    /// `addresses` has the address of each symbol that the kernel's relocations name.
    pub fn load(mut kernel: Kernel, addresses: &[u64], model: Model) -> Result<Self, Fault> {
        for relocation in &kernel.relocations {
            let applied =
                addresses.get(relocation.symbol).and_then(|&address| relocation.apply(&mut kernel.code, address));
            applied.ok_or_else(|| format!("the relocation at byte {} is invalid", relocation.offset))?;
        }
        if kernel.fields_end() > REGISTER_COUNT * REGISTER_SIZE {
            return Err(String::from("the arguments do not fit in the registers").into());
        }
        let instructions = decode(&kernel.code)?;
        for (first, second) in instructions.iter().zip(instructions.iter().skip(1)) {
            check_order(&first.instruction, &second.instruction).map_err(|cause| Fault::at(second, cause))?;
        }
        let step = |located: &Located| step(located, &instructions, model).map_err(|cause| Fault::at(located, cause));
        Ok(Self { kernel, steps: instructions.iter().map(step).collect::<Result<_, _>>()? })
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// Runs all the groups of a launch, one after another.
    pub fn run(&self, launch: &Launch) -> Result<Counts, Fault> {
        dispatch::run(self, launch)
    }
}

fn step(located: &Located, all: &[Located], model: Model) -> Result<Step, &'static str> {
    let it = &located.instruction;
    check(it, model)?;
    let mut targets = [0; 2];
    for (index, byte) in targets.iter_mut().zip(located.targets()) {
        let found = all.binary_search_by_key(&byte, |other| other.offset as isize);
        *index = found.map_err(|_| "a branch's target is not an instruction")?;
    }
    let [thread_target, mut channel_target] = targets;
    let opcode_at = |index: usize| all[index].instruction.opcode;
    match it.opcode {
        Opcode::Break if opcode_at(channel_target) == Opcode::While => channel_target += 1,
        Opcode::Break => return Err("a break does not name its while"),
        Opcode::Goto if all[channel_target].offset > located.offset && opcode_at(channel_target) != Opcode::Join => {
            return Err("a goto does not name a join");
        }
        _ => {}
    }
    Ok(Step { located: *located, message: it.send().map(Message::decode).transpose()?, thread_target, channel_target })
}
