//! The messages that a thread sends to the units around it, and their descriptors.

use std::fmt;

use crate::REGISTER_SIZE;
use crate::fields::{Field, bit};

/// The descriptors of a send, undecoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Send {
    pub unit: u8,
    pub descriptor: u32,
    /// The registers in a split send's second payload.
    pub second_length: u8,
    pub ends_thread: bool,
}

impl Send {
    /// The registers of the response, the first payload and the second.
    pub fn lengths(self) -> [u8; 3] {
        let field = |field: Field| field.get(self.descriptor.into()) as u8;
        [field(RESPONSE_LENGTH), field(FIRST_LENGTH), self.second_length]
    }

    pub fn has_header(self) -> bool {
        HAS_HEADER.is_set(self.descriptor.into())
    }
}

const FIRST_LENGTH: Field = Field(28, 25);
const RESPONSE_LENGTH: Field = Field(24, 20);
const HAS_HEADER: Field = bit(19);
const KIND: Field = Field(18, 14);
const INDEX: Field = Field(7, 0);
/// The channels that are left out, or an atomic operation, or a sampler.
const SELECTOR: Field = Field(11, 8);
const MODE: Field = Field(13, 12);
const LOG_COUNT: Field = Field(11, 10);
const SAMPLER_KIND: Field = Field(16, 12);
const SAMPLER_MODE: Field = Field(18, 17);
const SCRATCH_OFFSET: Field = Field(11, 0);

const SAMPLER: u8 = 2;
const GATEWAY: u8 = 3;
const SPAWNER: u8 = 7;
const CONSTANT_CACHE: u8 = 9;
const DATA_PORT_0: u8 = 10;
const DATA_PORT_1: u8 = 12;

/// The kinds of data port message. A pair is the read, then the write.
mod kind {
    pub const BLOCK: [u64; 2] = [0x00, 0x08];
    pub const UNALIGNED_BLOCK_READ: u64 = 0x01;
    pub const BYTES: [u64; 2] = [0x04, 0x0C];
    pub const FENCE: u64 = 0x07;
    /// With the two bits below it: a write, and masking by dword.
    pub const SCRATCH: [u64; 2] = [0x10, 0x1C];

    pub const UNTYPED: [u64; 2] = [0x01, 0x09];
    pub const ATOMIC: u64 = 0x02;
    pub const TYPED: [u64; 2] = [0x05, 0x0D];
    pub const FLAT_SCATTERED: [u64; 2] = [0x10, 0x1A];
    pub const FLAT_UNTYPED: [u64; 2] = [0x11, 0x19];
    pub const FLAT_ATOMIC: u64 = 0x12;
    pub const FLAT_BLOCK: [u64; 2] = [0x14, 0x15];

    pub const SAMPLE: u64 = 0x18;
    pub const FETCH: u64 = 0x1A;
    pub const FLUSH: u64 = 0x1F;
}

const SIGNAL_BARRIER: u32 = 4;
const END_OF_THREAD: u32 = 0x10;

/// The memory that a message's addresses count in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Surface {
    /// An entry of the binding table.
    Bound(u8),
    Local,
    /// 32-bit addresses in the heap that holds the threads' scratch space.
    Scratch,
    /// 64-bit addresses.
    Flat,
}

impl Surface {
    /// The entries that a binding table can have.
    pub const TABLE_SIZE: usize = 240;

    pub fn address_size(self) -> usize {
        if self == Self::Flat { 8 } else { 4 }
    }

    fn index(self) -> u8 {
        match self {
            Self::Bound(index) => index,
            Self::Local => 254,
            Self::Scratch | Self::Flat => 255,
        }
    }

    fn from_index(index: u8) -> Self {
        match index {
            254 => Self::Local,
            253 | 255 => Self::Scratch,
            _ => Self::Bound(index),
        }
    }
}

cruller_ir::keywords! {
    /// In the order of their codes, which start at 1.
    pub enum AtomicOp {
        And = "and", Or = "or", Xor = "xor", Exchange = "exchange", Increment = "increment", Decrement = "decrement",
        Add = "add", Subtract = "subtract", SubtractFrom = "subtract from",
        SMax = "signed max", SMin = "signed min", UMax = "unsigned max", UMin = "unsigned min",
        /// Takes the expected value, then the new one.
        CompareExchange = "compare and exchange",
    }
}

impl AtomicOp {
    pub fn operand_count(self) -> usize {
        match self {
            Self::Increment | Self::Decrement => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }
}

/// What each lane of an [`Access`] moves. Each part has registers of its own, with an element for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Those of four aligned dwords that the mask has a bit for.
    Dwords(u8),
    /// One, two or four bytes at any alignment, in the low end of a dword.
    Bytes(u8),
    /// Consecutive elements of four or eight bytes, at a flat address.
    Elements { size: u8, count: u8 },
}

impl Shape {
    /// The bytes of a part in memory.
    pub fn part_size(self) -> usize {
        match self {
            Self::Dwords(_) => 4,
            Self::Bytes(size) | Self::Elements { size, .. } => size.into(),
        }
    }

    /// Each part's distance from the address.
    pub fn offsets(self) -> impl Iterator<Item = usize> {
        let mask = match self {
            Self::Dwords(mask) => u32::from(mask),
            Self::Bytes(_) => 1,
            Self::Elements { count, .. } => (1 << count) - 1,
        };
        (0..8).filter(move |part| mask >> part & 1 != 0).map(move |part| part * self.part_size())
    }
}

/// A read or write with an address for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub writes: bool,
    pub surface: Surface,
    pub lanes: u8,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    Access(Access),
    /// Only flat addresses have `size` 8, and they have eight lanes.
    Atomic {
        surface: Surface,
        lanes: u8,
        op: AtomicOp,
        size: u8,
        returns: bool,
    },
    /// Consecutive bytes at one address, which the header gives in units of `scale` bytes.
    Block {
        writes: bool,
        surface: Surface,
        bytes: u8,
        scale: u8,
    },
    /// Whole registers of the thread's scratch space. The header is a copy of `r0`.
    Scratch {
        writes: bool,
        first: u16,
        count: u8,
    },
    /// Eight lanes of integer coordinates and colours, converted to or from the image's format.
    Typed {
        writes: bool,
        image: u8,
        coordinates: u8,
    },
    /// Colours at level zero: filtered at float coordinates if there is a sampler, and otherwise at integer ones.
    Sample {
        image: u8,
        sampler: Option<u8>,
        lanes: u8,
        coordinates: u8,
    },
    /// Answers when the thread's earlier accesses are visible to others.
    Fence {
        flushes_images: bool,
    },
    /// Answers when the sampler has dropped what it has cached.
    FlushSampler,
    /// Says that the thread has reached its group's barrier. `wait` then waits for the rest.
    Barrier,
    EndOfThread,
}

/// The registers that hold an element of `size` bytes for each lane.
pub fn registers(lanes: u8, size: usize) -> usize {
    usize::from(lanes) * size.max(4) / REGISTER_SIZE
}

impl Message {
    /// The registers that a [`Message::Scratch`] can reach.
    pub const SCRATCH_REGISTERS: usize = 1 << SCRATCH_OFFSET.length();

    /// The lanes that its payload has room for, if it has lanes.
    pub fn lanes(self) -> Option<u8> {
        match self {
            Self::Access(Access { lanes, .. }) | Self::Atomic { lanes, .. } | Self::Sample { lanes, .. } => Some(lanes),
            Self::Typed { .. } => Some(8),
            _ => None,
        }
    }

    /// Whether it reads or writes memory.
    pub fn moves_data(self) -> bool {
        !matches!(self, Self::Fence { .. } | Self::FlushSampler | Self::Barrier | Self::EndOfThread)
    }

    /// The registers of the response, of the header or addresses, and of the data that is sent.
    pub fn lengths(self) -> [usize; 3] {
        let moved = |writes, addresses, data| if writes { [0, addresses, data] } else { [data, addresses, 0] };
        match self {
            Self::Access(Access { writes, surface, lanes, shape }) => {
                let data = shape.offsets().count() * registers(lanes, shape.part_size());
                moved(writes, registers(lanes, surface.address_size()), data)
            }
            Self::Atomic { surface, lanes, op, size, returns } => {
                let part = registers(lanes, size.into());
                [part * usize::from(returns), registers(lanes, surface.address_size()), part * op.operand_count()]
            }
            Self::Block { writes, bytes, .. } => moved(writes, 1, usize::from(bytes).div_ceil(REGISTER_SIZE)),
            Self::Scratch { writes, count, .. } => moved(writes, 1, count.into()),
            Self::Typed { writes, coordinates, .. } => moved(writes, coordinates.into(), 4),
            Self::Sample { lanes, coordinates, .. } => {
                moved(false, usize::from(coordinates) * registers(lanes, 4), 4 * registers(lanes, 4))
            }
            Self::Fence { .. } | Self::FlushSampler => [1, 1, 0],
            Self::Barrier | Self::EndOfThread => [0, 1, 0],
        }
    }

    fn needs_header(self) -> bool {
        matches!(self, Self::Block { .. } | Self::Scratch { .. } | Self::Fence { .. } | Self::FlushSampler)
    }

    /// The descriptors of a send whose second payload is the data.
    pub fn encode(self) -> Send {
        let data_port = |kind: u64, index: u8| KIND.with(kind) | INDEX.with(index);
        let (unit, bits) = match self {
            Self::Access(Access { writes, surface, lanes, shape }) => {
                let of = |kinds: [u64; 2]| data_port(kinds[usize::from(writes)], surface.index());
                let flat = |size_code: u32, count: u8| {
                    of(kind::FLAT_SCATTERED)
                        | Field(9, 8).with(size_code)
                        | LOG_COUNT.with(count.ilog2())
                        | MODE.with(lanes / 16)
                };
                match (shape, surface == Surface::Flat) {
                    (Shape::Dwords(mask), is_flat) => {
                        let kinds = if is_flat { kind::FLAT_UNTYPED } else { kind::UNTYPED };
                        (DATA_PORT_1, of(kinds) | SELECTOR.with(!mask) | MODE.with(16 / lanes))
                    }
                    (Shape::Bytes(count), false) => {
                        (DATA_PORT_0, of(kind::BYTES) | LOG_COUNT.with(count.ilog2()) | bit(8).with(lanes == 16))
                    }
                    (Shape::Bytes(count), true) => (DATA_PORT_1, flat(0, count)),
                    (Shape::Elements { size, count }, _) => (DATA_PORT_1, flat(size.ilog2() - 1, count)),
                }
            }
            Self::Atomic { surface, lanes, op, size, returns } => {
                let (kind, variant) =
                    if surface == Surface::Flat { (kind::FLAT_ATOMIC, size == 8) } else { (kind::ATOMIC, lanes == 8) };
                let control = SELECTOR.with(op as u8 + 1) | bit(12).with(variant) | bit(13).with(returns);
                (DATA_PORT_1, data_port(kind, surface.index()) | control)
            }
            Self::Block { writes, surface, bytes, scale } => {
                let size = Field(10, 8).with(if bytes == 16 { 0 } else { bytes.ilog2() - 3 });
                let (unit, kind) = match (surface, scale) {
                    (Surface::Flat, _) => {
                        (DATA_PORT_1, KIND.with(kind::FLAT_BLOCK[usize::from(writes)]) | bit(11).with(!writes))
                    }
                    (_, 1) => (DATA_PORT_0, KIND.with(kind::UNALIGNED_BLOCK_READ)),
                    _ => (DATA_PORT_0, KIND.with(kind::BLOCK[usize::from(writes)])),
                };
                (unit, kind | size | INDEX.with(surface.index()))
            }
            Self::Scratch { writes, first, count } => {
                let kind = KIND.with(kind::SCRATCH[usize::from(writes)]);
                (DATA_PORT_0, kind | MODE.with(count.ilog2()) | SCRATCH_OFFSET.with(first))
            }
            Self::Typed { writes, image, .. } => {
                (DATA_PORT_1, data_port(kind::TYPED[usize::from(writes)], image) | MODE.with(1u8))
            }
            Self::Sample { image, sampler, lanes, .. } => {
                let kind = SAMPLER_KIND.with(if sampler.is_some() { kind::SAMPLE } else { kind::FETCH });
                (SAMPLER, kind | SAMPLER_MODE.with(lanes / 8) | SELECTOR.with(sampler.unwrap_or(0)) | INDEX.with(image))
            }
            Self::Fence { flushes_images } => {
                (DATA_PORT_0, KIND.with(kind::FENCE) | bit(13).with(true) | bit(12).with(flushes_images))
            }
            Self::FlushSampler => (SAMPLER, SAMPLER_KIND.with(kind::FLUSH) | SAMPLER_MODE.with(3u8)),
            Self::Barrier => (GATEWAY, SIGNAL_BARRIER.into()),
            Self::EndOfThread => (SPAWNER, END_OF_THREAD.into()),
        };
        let [response, first, second] = self.lengths().map(|length| length as u8);
        let lengths = RESPONSE_LENGTH.with(response) | FIRST_LENGTH.with(first) | HAS_HEADER.with(self.needs_header());
        Send {
            unit,
            descriptor: (bits | lengths) as u32,
            second_length: second,
            ends_thread: self == Self::EndOfThread,
        }
    }

    /// Also checks that the lengths suit the message. The payload may be split anywhere, and a sample may have a header.
    pub fn decode(send: Send) -> Result<Self, &'static str> {
        let [response, first, second] = send.lengths().map(usize::from);
        let message = Self::identify(send, first + second).ok_or("an unknown message")?;
        let [expected_response, addresses, data] = message.lengths();
        let is_sample = matches!(message, Self::Sample { .. });
        let header = usize::from(is_sample && send.has_header());
        if !is_sample && send.has_header() != message.needs_header() {
            return Err("a message has a header that it should not, or lacks one");
        }
        // A sample's header can leave channels out of the response.
        let fits = response == expected_response || header == 1 && response < expected_response;
        if fits && first + second == header + addresses + data {
            Ok(message)
        } else {
            Err("a message has the wrong length")
        }
    }

    fn identify(send: Send, sent: usize) -> Option<Self> {
        let bits = u128::from(send.descriptor);
        let get = |field: Field| field.get(bits) as u8;
        let (kind, index) = (KIND.get(bits), get(INDEX));
        let (bound, is) = (Surface::from_index(index), |pair: [u64; 2]| pair.contains(&kind));
        let access = |pair: [u64; 2], surface, is_wide: bool, shape| {
            Self::Access(Access { writes: kind == pair[1], surface, lanes: 8 << u8::from(is_wide), shape })
        };
        let dwords = Shape::Dwords(!get(SELECTOR) & 15);
        let count = 1 << get(LOG_COUNT);
        let block = |writes, surface, scale| {
            let bytes = [Some(16), None, Some(32), Some(64), Some(128)].get(usize::from(get(Field(10, 8))));
            Some(Self::Block { writes, surface, bytes: (*bytes?)?, scale })
        };
        let atomic = |surface, lanes, size| {
            let op = *AtomicOp::ALL.get(usize::from(get(SELECTOR)).checked_sub(1)?)?;
            Some(Self::Atomic { surface, lanes, op, size, returns: get(bit(13)) == 1 })
        };
        let axes = |count: usize| (1..=3).contains(&count).then_some(count as u8);
        Some(match send.unit {
            DATA_PORT_0 if kind >= kind::SCRATCH[0] => Self::Scratch {
                writes: get(bit(17)) == 1,
                first: SCRATCH_OFFSET.get(bits) as u16,
                count: 1 << get(MODE),
            },
            DATA_PORT_0 | CONSTANT_CACHE if is(kind::BLOCK) => block(kind == kind::BLOCK[1], bound, 16)?,
            DATA_PORT_0 | CONSTANT_CACHE if kind == kind::UNALIGNED_BLOCK_READ => block(false, bound, 1)?,
            DATA_PORT_0 if is(kind::BYTES) && count <= 4 => {
                access(kind::BYTES, bound, get(bit(8)) == 1, Shape::Bytes(count))
            }
            DATA_PORT_0 if kind == kind::FENCE => Self::Fence { flushes_images: get(bit(12)) == 1 },
            DATA_PORT_1 if is(kind::UNTYPED) && get(MODE) % 3 != 0 => {
                access(kind::UNTYPED, bound, get(MODE) == 1, dwords)
            }
            DATA_PORT_1 if is(kind::FLAT_UNTYPED) && get(MODE) % 3 != 0 => {
                access(kind::FLAT_UNTYPED, Surface::Flat, get(MODE) == 1, dwords)
            }
            DATA_PORT_1 if is(kind::FLAT_SCATTERED) => {
                let shape = match get(Field(9, 8)) {
                    0 if count <= 4 => Shape::Bytes(count),
                    code @ (1 | 2) => Shape::Elements { size: 2 << code, count },
                    _ => return None,
                };
                access(kind::FLAT_SCATTERED, Surface::Flat, get(bit(12)) == 1, shape)
            }
            DATA_PORT_1 if kind == kind::ATOMIC => atomic(bound, 16 >> get(bit(12)), 4)?,
            DATA_PORT_1 if kind == kind::FLAT_ATOMIC => atomic(Surface::Flat, 8, 4 << get(bit(12)))?,
            DATA_PORT_1 if is(kind::FLAT_BLOCK) => block(kind == kind::FLAT_BLOCK[1], Surface::Flat, 1)?,
            DATA_PORT_1 if is(kind::TYPED) && get(SELECTOR) == 0 => {
                let writes = kind == kind::TYPED[1];
                Self::Typed { writes, image: index, coordinates: axes(sent.checked_sub(4 * usize::from(writes))?)? }
            }
            SAMPLER => match (SAMPLER_KIND.get(bits), get(SAMPLER_MODE)) {
                (kind::FLUSH, _) => Self::FlushSampler,
                (kind @ (kind::SAMPLE | kind::FETCH), mode @ (1 | 2)) => Self::Sample {
                    image: index,
                    sampler: (kind == kind::SAMPLE).then_some(get(SELECTOR)),
                    lanes: 8 * mode,
                    coordinates: axes(sent.checked_sub(send.has_header().into())? / usize::from(mode))?,
                },
                _ => return None,
            },
            GATEWAY if send.descriptor & 7 == SIGNAL_BARRIER => Self::Barrier,
            SPAWNER => Self::EndOfThread,
            _ => return None,
        })
    }
}

impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bound(index) => write!(f, "surface {index}"),
            Self::Local => f.write_str("local memory"),
            Self::Scratch => f.write_str("scratch space"),
            Self::Flat => f.write_str("flat memory"),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = |writes| if writes { "write" } else { "read" };
        match *self {
            Self::Access(Access { writes, surface, shape, .. }) => {
                write!(f, "{} {} x {} bytes, {surface}", verb(writes), shape.offsets().count(), shape.part_size())
            }
            Self::Atomic { surface, op, size, .. } => write!(f, "atomic {op} of {size} bytes, {surface}"),
            Self::Block { writes, surface, bytes, .. } => {
                write!(f, "{} a block of {bytes} bytes, {surface}", verb(writes))
            }
            Self::Scratch { writes, first, count } => write!(f, "{} {count} x scratch register {first}", verb(writes)),
            Self::Typed { writes, image, .. } => write!(f, "{} texels, surface {image}", verb(writes)),
            Self::Sample { image, sampler: Some(sampler), .. } => {
                write!(f, "sample surface {image}, sampler {sampler}")
            }
            Self::Sample { image, sampler: None, .. } => write!(f, "fetch texels, surface {image}"),
            Self::Fence { .. } => f.write_str("fence"),
            Self::FlushSampler => f.write_str("flush the sampler"),
            Self::Barrier => f.write_str("barrier"),
            Self::EndOfThread => f.write_str("end of thread"),
        }
    }
}
