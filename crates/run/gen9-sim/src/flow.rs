//! Branches. The thread has one instruction pointer; a channel that goes another way waits until the thread gets there.

use cruller_gen9_isa::Opcode;

use crate::Result;
use crate::code::Step;
use crate::thread::{Thread, low_bits};

impl Thread {
    /// Switches on the channels that wait for the current step.
    #[inline]
    pub fn resume_channels(&mut self) {
        if let Some(index) = self.waiting.iter().position(|&(step, _)| step == self.step) {
            self.active |= self.waiting.swap_remove(index).1;
        }
    }

    fn park(&mut self, channels: u32, until: usize) {
        self.active &= !channels;
        match self.waiting.iter_mut().find(|(step, _)| *step == until) {
            Some((_, waiting)) => *waiting |= channels,
            None => self.waiting.extend((channels != 0).then_some((until, channels))),
        }
    }

    /// Executes a branch, and gives the next step.
    pub fn branch(&mut self, step: &Step) -> Result<usize> {
        let it = &step.located.instruction;
        let (next, own) = (self.step + 1, low_bits(it.channels.into()) << it.first_channel);
        let holds = self.predicate(it) << it.first_channel & own;
        let (taken, untaken) = (self.active & holds, self.active & own & !holds);
        let is_backward = it.opcode == Opcode::While || it.opcode == Opcode::Goto && step.channel_target < next;
        let jumps = match it.opcode {
            Opcode::Jmpi => holds != 0,
            _ if is_backward && taken != 0 => {
                self.park(untaken, next);
                return Ok(if it.opcode == Opcode::While { step.thread_target } else { step.channel_target });
            }
            Opcode::While => false,
            Opcode::Endif | Opcode::Join => self.active == 0,
            _ => {
                match it.opcode {
                    Opcode::If => self.park(untaken, step.thread_target),
                    Opcode::Else => self.park(taken, step.thread_target),
                    Opcode::Goto if !is_backward => self.park(untaken, step.channel_target),
                    _ => self.park(taken, step.channel_target),
                }
                self.active & own == 0 && self.waiting.iter().all(|&(at, _)| at != next)
            }
        };
        match jumps {
            true if self.waiting.iter().any(|(at, _)| (next..step.thread_target).contains(at)) => {
                Err("a jump passes channels that wait".into())
            }
            true if self.active == 0 && step.thread_target < next => Err("no channel is left to run".into()),
            true => Ok(step.thread_target),
            false => Ok(next),
        }
    }
}
