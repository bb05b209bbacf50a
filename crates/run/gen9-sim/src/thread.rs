//! A hardware thread: its registers, and how operands and predicates reach them.

use cruller_gen9_isa::{DataType, Instruction, Operand, REGISTER_COUNT, REGISTER_SIZE, Region, Register};

use crate::Result;

pub(crate) const GENERAL_SIZE: usize = REGISTER_COUNT * REGISTER_SIZE;
const ADDRESS: usize = GENERAL_SIZE;
const FLAGS: usize = ADDRESS + REGISTER_SIZE;
const CONTROL: usize = FLAGS + 8;
const NOTIFICATION: usize = CONTROL + 12;
const TIMESTAMP: usize = NOTIFICATION + 12;
/// With room to read eight bytes at any element.
const FILE_SIZE: usize = TIMESTAMP + 12 + 8;

/// What memory and registers hold before they are written, so that reading them too early shows.
pub(crate) const LEFTOVER: u8 = 0xCD;

pub(crate) struct Thread {
    /// The general registers, then the architecture registers.
    pub file: [u8; FILE_SIZE],
    /// Integers keep their full precision here.
    pub accumulator: [i128; 64],
    /// The next step.
    pub step: usize,
    /// The channels that are running.
    pub active: u32,
    /// Channels that have branched, with the step where they resume.
    pub waiting: Vec<(usize, u32)>,
    pub is_at_barrier: bool,
    pub has_ended: bool,
    /// Where its scratch space starts in the heap.
    pub scratch_start: u64,
}

/// The indices of the bits that are set.
pub(crate) fn channels_in(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let channel = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        channel
    })
}

pub(crate) fn low_bits(count: u32) -> u32 {
    u32::MAX >> (32 - count)
}

impl Thread {
    pub fn new(active: u32, scratch_start: u64) -> Self {
        let mut file = [LEFTOVER; FILE_SIZE];
        file[CONTROL..].fill(0);
        let (is_at_barrier, has_ended) = (false, false);
        Self {
            file,
            accumulator: [0; 64],
            step: 0,
            active,
            waiting: Vec::new(),
            is_at_barrier,
            has_ended,
            scratch_start,
        }
    }

    #[inline]
    pub fn get(&self, at: usize, size: usize) -> u64 {
        let bytes = self.file[at..].first_chunk().expect("the file is padded");
        u64::from_le_bytes(*bytes) & u64::MAX >> (64 - 8 * size)
    }

    #[inline]
    pub fn set(&mut self, at: usize, size: usize, bits: u64) {
        let bytes = self.file[at..].first_chunk_mut().expect("the file is padded");
        let mask = u64::MAX >> (64 - 8 * size);
        *bytes = (u64::from_le_bytes(*bytes) & !mask | bits & mask).to_le_bytes();
    }

    pub fn control(&self) -> u32 {
        self.get(CONTROL, 4) as u32
    }

    /// How many times its group has passed the barrier without this thread having waited.
    pub fn notifications(&self) -> u64 {
        self.get(NOTIFICATION, 4)
    }

    pub fn set_notifications(&mut self, count: u64) {
        self.set(NOTIFICATION, 4, count);
    }

    /// The flag register of an instruction, and the bit of its first channel.
    fn flag_place(it: &Instruction) -> (usize, u32) {
        (FLAGS + 4 * usize::from(it.flag / 2), u32::from(16 * (it.flag % 2) + it.first_channel))
    }

    /// Changes the flags of the `enabled` channels. Here and below, bit 0 is the instruction's first channel.
    pub fn set_flags(&mut self, it: &Instruction, enabled: u32, flags: u32) {
        let (at, first) = Self::flag_place(it);
        self.set(at, 4, self.get(at, 4) & !(u64::from(enabled) << first) | u64::from(flags & enabled) << first);
    }

    /// The channels for which the predicate holds.
    pub fn predicate(&self, it: &Instruction) -> u32 {
        let Some(predicate) = it.predicate else { return u32::MAX };
        let (at, first) = Self::flag_place(it);
        let mut flags = self.get(at, 4) as u32;
        if let Some(reduction) = predicate.reduction {
            let groups = (0..32).step_by(reduction.group.into()).map(|start| low_bits(reduction.group.into()) << start);
            flags =
                groups.filter(|&group| if reduction.all { flags & group == group } else { flags & group != 0 }).sum();
        }
        (if predicate.inverted { !flags } else { flags }) >> first
    }

    /// The channels that control flow leaves on.
    pub fn unmasked(&self, it: &Instruction) -> u32 {
        low_bits(it.channels.into()) & if it.ignores_mask { u32::MAX } else { self.active >> it.first_channel }
    }

    /// The place in the file of a channel's element.
    #[inline]
    fn place(&self, operand: &Operand, channel: usize) -> Result<usize> {
        let start = match operand.register {
            Register::General(number) => number as usize * REGISTER_SIZE,
            Register::Address => ADDRESS,
            Register::Flag(number) => FLAGS + 4 * usize::from(number),
            Register::Control => CONTROL,
            Register::Notification => NOTIFICATION,
            Register::Timestamp => TIMESTAMP,
            Register::Indirect(word, displacement) => return self.indirect_place(operand, word, displacement, channel),
            Register::Null | Register::Accumulator(_) | Register::Immediate(_) => {
                return Err("an invalid operand".into());
            }
        };
        Ok(start + usize::from(operand.offset) + operand.region.element(channel) * operand.ty.size())
    }

    fn indirect_place(&self, operand: &Operand, word: u8, displacement: i16, channel: usize) -> Result<usize> {
        let (region, size) = (operand.region, operand.ty.size());
        let (row, element) = match region.vertical {
            Region::ADDRESS_PER_ROW => {
                (channel / usize::from(region.width), region.element(channel % usize::from(region.width)))
            }
            _ => (0, region.element(channel)),
        };
        let word = Some(usize::from(word) + row).filter(|&word| word < 16).ok_or("an address past the end of a0")?;
        let at = (self.get(ADDRESS + 2 * word, 2) as usize + element * size).wrapping_add_signed(displacement.into());
        let is_valid = at < GENERAL_SIZE && at.is_multiple_of(size);
        if is_valid { Ok(at) } else { Err(format!("an indirect operand at byte {at} of the registers")) }
    }

    fn accumulator_index(operand: &Operand, number: u8, channel: usize) -> usize {
        let start = usize::from(number) * REGISTER_SIZE + usize::from(operand.offset);
        (start / operand.ty.size() + operand.region.element(channel)) % 64
    }

    /// The bits of a channel's element.
    #[inline]
    pub fn read(&self, operand: &Operand, channel: usize) -> Result<u64> {
        let size = operand.ty.size();
        Ok(match (operand.register, operand.ty) {
            (Register::Immediate(bits), DataType::U4x8) => bits >> (4 * (channel % 8)) & 15,
            (Register::Immediate(bits), DataType::I4x8) => {
                (((bits >> (4 * (channel % 8))) as i16) << 12 >> 12) as u16 as u64
            }
            (Register::Immediate(bits), _) => bits,
            (Register::Accumulator(number), _) => {
                self.accumulator[Self::accumulator_index(operand, number, channel)] as u64 & u64::MAX >> (64 - 8 * size)
            }
            _ => self.get(self.place(operand, channel)?, size),
        })
    }

    /// Only the accumulator keeps more bits than the type has.
    #[inline]
    pub fn write(&mut self, operand: &Operand, channel: usize, bits: i128) -> Result {
        match operand.register {
            Register::Null => {}
            Register::Accumulator(number) => self.accumulator[Self::accumulator_index(operand, number, channel)] = bits,
            _ => self.set(self.place(operand, channel)?, operand.ty.size(), bits as u64),
        }
        Ok(())
    }
}
