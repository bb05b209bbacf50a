//! Instructions, apart from their encoding.

use crate::REGISTER_SIZE;
use crate::message::Send;

macro_rules! opcodes {
    ($($(#[$doc:meta])* $variant:ident = $code:literal $name:literal $form:ident;)*) => {
        /// An operation. The low byte is its opcode; for the maths unit, the high byte is the function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum Opcode { $($(#[$doc])* $variant = $code,)* }

        impl Opcode {
            pub(crate) fn from_code(code: u16) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            /// The mnemonic of Intel's assembler.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn form(self) -> Form {
                match self { $(Self::$variant => Form::$form,)* }
            }
        }
    };
}

opcodes! {
    Mov = 0x01 "mov" Unary;
    /// Picks a source by the predicate; or, with a condition, the minimum or maximum.
    Sel = 0x02 "sel" Binary;
    Not = 0x04 "not" Unary;
    And = 0x05 "and" Binary;
    Or = 0x06 "or" Binary;
    Xor = 0x07 "xor" Binary;
    Shr = 0x08 "shr" Binary;
    Shl = 0x09 "shl" Binary;
    /// Moves the channels that its second source has a bit for.
    Smov = 0x0A "smov" Binary;
    Asr = 0x0C "asr" Binary;
    Cmp = 0x10 "cmp" Binary;
    /// Picks a source by comparing the third with zero.
    Csel = 0x12 "csel" Ternary;
    Bfrev = 0x17 "bfrev" Unary;
    /// Jumps with all channels, as channel 0 decides.
    Jmpi = 0x20 "jmpi" Jump;
    If = 0x22 "if" Fork;
    Else = 0x24 "else" Fork;
    Endif = 0x25 "endif" Jump;
    While = 0x27 "while" Jump;
    Break = 0x28 "break" Fork;
    /// Forward, the channels whose predicate *fails* leave, as for `if`. Backward, those whose predicate holds.
    Goto = 0x2E "goto" Fork;
    Join = 0x2F "join" Jump;
    Wait = 0x30 "wait" Bare;
    Send = 0x31 "send" Send;
    /// A send whose payload is in two runs of registers.
    Sends = 0x33 "sends" Send;
    Inv = 0x138 "math.inv" Unary;
    Log = 0x238 "math.log" Unary;
    Exp = 0x338 "math.exp" Unary;
    Sqrt = 0x438 "math.sqt" Unary;
    Rsqrt = 0x538 "math.rsqt" Unary;
    Sin = 0x638 "math.sin" Unary;
    Cos = 0x738 "math.cos" Unary;
    Fdiv = 0x938 "math.fdiv" Binary;
    Pow = 0xA38 "math.pow" Binary;
    Quotient = 0xC38 "math.iqot" Binary;
    Remainder = 0xD38 "math.irem" Binary;
    /// Starts a correctly rounded division, which `Madm` refines.
    Invm = 0xE38 "math.invm" Binary;
    /// Starts a correctly rounded square root, which `Madm` refines.
    Rsqrtm = 0xF38 "math.rsqtm" Unary;
    Add = 0x40 "add" Binary;
    Mul = 0x41 "mul" Binary;
    Avg = 0x42 "avg" Binary;
    Frc = 0x43 "frc" Unary;
    Rndu = 0x44 "rndu" Unary;
    Rndd = 0x45 "rndd" Unary;
    Rnde = 0x46 "rnde" Unary;
    Rndz = 0x47 "rndz" Unary;
    /// Completes a product whose low part is in the accumulator, and gives the high half.
    Mach = 0x49 "mach" Binary;
    Lzd = 0x4A "lzd" Unary;
    Fbl = 0x4C "fbl" Unary;
    Cbit = 0x4D "cbit" Unary;
    Addc = 0x4E "addc" Binary;
    Subb = 0x4F "subb" Binary;
    /// The first source plus the product of the others, rounded once.
    Mad = 0x5B "mad" Ternary;
    Lrp = 0x5C "lrp" Ternary;
    Madm = 0x5D "madm" Ternary;
    Nop = 0x7E "nop" Bare;
}

/// Which operands an opcode has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Unary,
    Binary,
    Ternary,
    Send,
    /// One target.
    Jump,
    /// A target for the thread and another for the channels that leave.
    Fork,
}

impl Opcode {
    pub(crate) const MATHS: u16 = 0x38;

    pub fn is_maths(self) -> bool {
        self as u16 & 0xFF == Self::MATHS
    }

    /// Whether it is a step of a correctly rounded division or square root.
    pub fn is_macro(self) -> bool {
        matches!(self, Self::Invm | Self::Rsqrtm | Self::Madm)
    }

    /// Whether a source's `negate` inverts its bits.
    pub fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }

    pub fn is_branch(self) -> bool {
        matches!(self.form(), Form::Jump | Form::Fork)
    }

    pub fn source_count(self) -> usize {
        match self.form() {
            Form::Bare | Form::Jump | Form::Fork => 0,
            Form::Unary => 1,
            Form::Binary => 2,
            Form::Ternary => 3,
            Form::Send => 1 + usize::from(self == Self::Sends),
        }
    }
}

cruller_ir::keywords! {
    /// The type of an operand's elements.
    pub enum DataType {
        U32 = "ud", I32 = "d", U16 = "uw", I16 = "w", U8 = "ub", I8 = "b",
        F64 = "df", F32 = "f", U64 = "uq", I64 = "q", F16 = "hf",
        /// An immediate of eight unsigned nibbles.
        U4x8 = "uv",
        /// An immediate of eight signed nibbles.
        I4x8 = "v",
    }
}

impl DataType {
    /// The bytes of an element. Nibbles become words.
    pub const fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::U4x8 | Self::I4x8 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I4x8)
    }
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    Null,
    /// `r0` to `r127`. The back end numbers its virtual registers from there on.
    General(u32),
    /// `a0`
    Address,
    Accumulator(u8),
    /// `f0` or `f1`, each of two 16-bit flags.
    Flag(u8),
    /// `cr0`, which sets rounding and the treatment of denormals.
    Control,
    /// `n0`
    Notification,
    /// `tm0`
    Timestamp,
    /// The general registers, at the byte that a word of `a0` gives plus a displacement.
    Indirect(u8, i16),
    Immediate(u64),
}

/// How an operand's channels map to elements: rows of `width` elements `horizontal` apart, `vertical` between rows.
/// A destination has only the horizontal stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub vertical: u8,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub const SCALAR: Self = Self::strided(0);
    /// As a vertical stride: each row of an indirect operand has its own word of `a0`.
    pub const ADDRESS_PER_ROW: u8 = u8::MAX;

    /// Channels `stride` elements apart.
    pub const fn strided(stride: u8) -> Self {
        Self { vertical: stride, width: 1, horizontal: 0 }
    }

    pub fn is_scalar(self) -> bool {
        self.vertical == 0 && self.horizontal == 0
    }

    /// The element of a channel.
    #[inline]
    pub fn element(self, channel: usize) -> usize {
        let (row, column) = (channel >> self.width.trailing_zeros(), channel & (usize::from(self.width) - 1));
        row * usize::from(self.vertical) + column * usize::from(self.horizontal)
    }

    /// The distance between channels, if it is the same for all of the first `channels`.
    pub fn stride(self, channels: u8) -> Option<u8> {
        match self.width {
            1 => Some(self.vertical),
            width => (width >= channels || self.vertical == width * self.horizontal).then_some(self.horizontal),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub register: Register,
    /// In bytes, from the start of the register.
    pub offset: u16,
    pub ty: DataType,
    /// A destination's is always [`Region::strided`].
    pub region: Region,
    pub negate: bool,
    pub absolute: bool,
    /// In a macro step: which special accumulator holds the operand's extra exponent bits.
    pub extension: Option<u8>,
}

impl Operand {
    pub const NULL: Self = Self::new(Register::Null, DataType::U32);

    /// Consecutive elements from the start of a register.
    pub const fn new(register: Register, ty: DataType) -> Self {
        Self { register, offset: 0, ty, region: Region::strided(1), negate: false, absolute: false, extension: None }
    }

    pub const fn immediate(bits: u64, ty: DataType) -> Self {
        Self::new(Register::Immediate(bits), ty).strided(0)
    }

    pub const fn typed(self, ty: DataType) -> Self {
        Self { ty, ..self }
    }

    pub const fn strided(self, stride: u8) -> Self {
        Self { region: Region::strided(stride), ..self }
    }

    /// The same, some bytes further on.
    pub const fn advanced(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes as u16, ..self }
    }

    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    pub fn is_immediate(self) -> bool {
        matches!(self.register, Register::Immediate(_))
    }

    pub fn has_modifier(self) -> bool {
        self.negate || self.absolute
    }

    /// The bytes from the first element to the end of the last.
    pub fn span(self, channels: u8) -> usize {
        (self.region.element(usize::from(channels) - 1) + 1) * self.ty.size()
    }

    /// For a general register: the place of the first element in the register file.
    pub fn byte_address(self) -> Option<usize> {
        match self.register {
            Register::General(number) => Some(number as usize * REGISTER_SIZE + usize::from(self.offset)),
            _ => None,
        }
    }
}

cruller_ir::keywords! {
    /// What an instruction's result, or a comparison's operands, must satisfy to set a channel's flag.
    pub enum Condition {
        Equal = "eq", NotEqual = "ne", Greater = "gt", GreaterOrEqual = "ge", Less = "lt", LessOrEqual = "le",
    }
}

impl Condition {
    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            symmetric => symmetric,
        }
    }

    /// The opposite test of integers.
    pub fn inverted(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
        }
    }
}

/// Limits an instruction to the channels whose flag is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Predicate {
    pub inverted: bool,
    pub reduction: Option<Reduction>,
}

/// Gives each channel the conjunction or disjunction of the flags in its group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    pub all: bool,
    pub group: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    None,
    /// Distances in bytes from the start of the branch: where the thread goes if no channel is left, and where the
    /// channels that leave will resume.
    Branch {
        thread: i32,
        channels: i32,
    },
    Send(Send),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The execution size.
    pub channels: u8,
    /// Where its channels start in the execution mask and the flags.
    pub first_channel: u8,
    /// Whether it runs on channels that control flow has switched off.
    pub ignores_mask: bool,
    /// For the predicate and the condition: `f0.0`, `f0.1`, `f1.0` or `f1.1`.
    pub flag: u8,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    pub saturates: bool,
    pub writes_accumulator: bool,
    /// Lets another thread run, so that a write to a control register takes effect.
    pub switches_thread: bool,
    pub destination: Operand,
    pub sources: [Operand; 3],
    pub detail: Detail,
}

impl Instruction {
    pub fn new(opcode: Opcode, channels: u8, destination: Operand, sources: &[Operand]) -> Self {
        Self {
            opcode,
            channels,
            first_channel: 0,
            ignores_mask: false,
            flag: 0,
            predicate: None,
            condition: None,
            saturates: false,
            writes_accumulator: false,
            switches_thread: false,
            destination,
            sources: std::array::from_fn(|index| sources.get(index).copied().unwrap_or(Operand::NULL)),
            detail: Detail::None,
        }
    }

    /// The sources that its opcode has.
    pub fn sources(&self) -> &[Operand] {
        &self.sources[..self.opcode.source_count()]
    }

    /// The destination, then the sources.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        std::iter::once(&self.destination).chain(self.sources())
    }

    pub fn send(&self) -> Option<Send> {
        match self.detail {
            Detail::Send(send) => Some(send),
            _ => None,
        }
    }

    /// Whether it changes its flag register.
    pub fn writes_flag(&self) -> bool {
        matches!(self.opcode, Opcode::Invm | Opcode::Rsqrtm)
            || self.condition.is_some() && !matches!(self.opcode, Opcode::Sel | Opcode::Csel)
    }

    /// The bytes that an operand touches from its first element on. The destination is operand 0.
    pub fn footprint(&self, index: usize) -> usize {
        match (self.detail, index) {
            (Detail::Send(send), _) => REGISTER_SIZE * usize::from(send.lengths()[index]),
            (_, 0) => self.destination.span(self.channels),
            _ => self.sources[index - 1].span(self.channels),
        }
    }
}
