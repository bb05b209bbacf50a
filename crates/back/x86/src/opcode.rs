//! The instructions that selection uses, as volume 2 of Intel's manual encodes them.

bitflags::bitflags! {
    /// How an instruction is encoded, and what may be done with its operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Has neither a VEX nor an EVEX form.
        const LEGACY = 1 << 0;
        /// Has only an EVEX form, so AVX2 lacks it.
        const EVEX = 1 << 1;
        /// Sets W in its EVEX form: its elements have 64 bits.
        const EVEX_W = 1 << 2;
        /// Sets W in its VEX form.
        const VEX_W = 1 << 3;
        const W = Self::EVEX_W.bits() | Self::VEX_W.bits();
        /// Its memory operand is a whole vector.
        const WHOLE = 1 << 4;
        /// Works element by element, so under EVEX it takes a mask, and can broadcast its memory operand.
        const PACKED = 1 << 5 | Self::WHOLE.bits();
        /// Its memory operand is one float.
        const SCALAR = 1 << 6;
        const NO_MEMORY = 1 << 7;
        const COMMUTES = 1 << 8;
        const IMM8 = 1 << 9;
        /// Takes 32 immediate bits, or 8 with bit 1 of the opcode set.
        const IMM32 = 1 << 10;
        /// The result goes in the r/m field.
        const TO_RM = 1 << 11;
        /// Its r/m register is a byte.
        const FROM_BYTE = 1 << 12;
        /// Stays even if nothing uses its result.
        const EFFECT = 1 << 13;
        const LOCK = 1 << 14 | Self::EFFECT.bits();
        /// A fused multiply-add, whose opcode says which operand is overwritten.
        const FUSED = 1 << 15;
    }
}

/// An instruction apart from its operands and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    /// None, 66, F3 or F2, as VEX numbers them.
    pub prefix: u8,
    /// None, 0F, 0F38 or 0F3A, as VEX numbers them.
    pub map: u8,
    pub byte: u8,
    /// What the reg field holds, where it extends the opcode.
    pub digit: Option<u8>,
    pub traits: Traits,
}

impl Opcode {
    /// `code` is three bytes: the prefix, the last byte of the escape, and the opcode.
    const fn new(code: u32, digit: Option<u8>, traits: Traits) -> Self {
        let [_, prefix, map, byte] = code.to_be_bytes();
        Self {
            prefix: position(prefix, [0, 0x66, 0xf3, 0xf2]),
            map: position(map, [0, 0x0f, 0x38, 0x3a]),
            byte,
            digit,
            traits,
        }
    }

    pub fn is(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// For families whose opcodes count up, by condition or by variant.
    pub fn plus(self, offset: u8) -> Self {
        Self { byte: self.byte + offset, ..self }
    }

    /// Turns an instruction on packed singles into its relative for doubles, for one element, or both.
    pub fn for_floats(mut self, is_double: bool, is_scalar: bool) -> Self {
        let variant = u8::from(is_double) + 2 * u8::from(is_scalar);
        match self.map {
            1 => self.prefix = variant,
            2 => self.byte += u8::from(is_scalar),
            _ => self.byte += variant,
        }
        if is_double {
            self.traits |= if self.map == 2 { Traits::W } else { Traits::EVEX_W };
        }
        if is_scalar {
            // The other elements come from the first source, but nothing reads them.
            self.traits = (self.traits - Traits::PACKED) | Traits::SCALAR;
        }
        self
    }

    /// The form of an arithmetic instruction that takes an immediate.
    pub fn with_immediate(self) -> Self {
        Self::new(0x81, Some(self.byte >> 3), Traits::LEGACY | Traits::IMM32)
    }

    pub fn in_order(self, order: Order) -> Self {
        Self { byte: self.byte & 0x0f | order as u8, ..self }
    }
}

/// The forms of a fused multiply-add.
#[derive(Clone, Copy)]
pub enum Order {
    /// `tied * b + a`
    AddFirst = 0x90,
    /// `tied * a + b`
    AddSecond = 0xa0,
    /// `a * b + tied`
    Accumulate = 0xb0,
}

const fn position(byte: u8, among: [u8; 4]) -> u8 {
    let mut index = 0;
    while among[index] != byte {
        index += 1;
    }
    index as u8
}

macro_rules! opcodes {
    ($($name:ident $code:literal $(/$digit:literal)? [$($traits:ident)*];)*) => {$(
        pub const $name: Opcode =
            Opcode::new($code, [$(Some($digit),)? None][0], Traits::empty()$(.union(Traits::$traits))*);
    )*};
}

opcodes! {
    // General registers.
    ADD 0x03 [LEGACY COMMUTES];
    OR 0x0b [LEGACY COMMUTES];
    AND 0x23 [LEGACY COMMUTES];
    SUB 0x2b [LEGACY];
    XOR 0x33 [LEGACY COMMUTES];
    CMP 0x3b [LEGACY];
    MOVSXD 0x63 [LEGACY];
    IMUL_IMMEDIATE 0x69 [LEGACY IMM32];
    TEST 0x85 [LEGACY NO_MEMORY];
    XCHG 0x87 [LEGACY EFFECT];
    MOV_STORE_BYTE 0x88 [LEGACY];
    MOV_STORE 0x89 [LEGACY];
    MOV 0x8b [LEGACY];
    LEA 0x8d [LEGACY];
    SHL 0xc1/4 [LEGACY IMM8];
    SHR 0xc1/5 [LEGACY IMM8];
    SAR 0xc1/7 [LEGACY IMM8];
    NOT 0xf7/2 [LEGACY];
    NEG 0xf7/3 [LEGACY];
    MUL_WIDE 0xf7/4 [LEGACY];
    IMUL_WIDE 0xf7/5 [LEGACY];
    DIV 0xf7/6 [LEGACY];
    IDIV 0xf7/7 [LEGACY];
    CMOV 0x0f_40 [LEGACY];
    SET 0x0f_90/0 [LEGACY FROM_BYTE];
    IMUL 0x0f_af [LEGACY COMMUTES];
    CMPXCHG 0x0f_b1 [LEGACY LOCK];
    MOVZX_BYTE 0x0f_b6 [LEGACY FROM_BYTE];
    MOVZX_WORD 0x0f_b7 [LEGACY];
    MOVSX_BYTE 0x0f_be [LEGACY FROM_BYTE];
    MOVSX_WORD 0x0f_bf [LEGACY];
    XADD 0x0f_c1 [LEGACY LOCK];
    POPCNT 0xf3_0f_b8 [LEGACY];
    TZCNT 0xf3_0f_bc [LEGACY];
    LZCNT 0xf3_0f_bd [LEGACY];
    SHLX 0x66_38_f7 [];
    SARX 0xf3_38_f7 [];
    SHRX 0xf2_38_f7 [];
    RORX 0xf2_3a_f0 [IMM8];
    LDMXCSR 0x0f_ae/2 [];
    STMXCSR 0x0f_ae/3 [];

    // Moves.
    MOVUPS 0x0f_10 [WHOLE];
    MOVUPS_STORE 0x0f_11 [WHOLE];
    MOVAPS 0x0f_28 [WHOLE];
    MOVNTPS 0x0f_2b [WHOLE];
    MOVD_TO_VECTOR 0x66_0f_6e [];
    MOVD_FROM_VECTOR 0x66_0f_7e [TO_RM];
    MOVUPD 0x66_0f_10 [EVEX_W WHOLE];
    MOVUPD_STORE 0x66_0f_11 [EVEX_W WHOLE];
    BROADCASTSS 0x66_38_18 [SCALAR];
    BROADCASTSD 0x66_38_19 [EVEX_W SCALAR];
    PBROADCAST_GENERAL 0x66_38_7c [EVEX NO_MEMORY];
    PBROADCASTQ_GENERAL 0x66_38_7c [EVEX W NO_MEMORY];
    MASKMOVPS 0x66_38_2c [];
    MASKMOVPD 0x66_38_2d [];
    MASKMOVPS_STORE 0x66_38_2e [];
    MASKMOVPD_STORE 0x66_38_2f [];
    // The next opcode takes 64-bit indices.
    PGATHERDD 0x66_38_90 [];
    PGATHERDQ 0x66_38_90 [W];
    PSCATTERDD 0x66_38_a0 [EVEX];
    PSCATTERDQ 0x66_38_a0 [EVEX W];

    // Integer lanes.
    PADDD 0x66_0f_fe [PACKED COMMUTES];
    PADDQ 0x66_0f_d4 [EVEX_W PACKED COMMUTES];
    PSUBD 0x66_0f_fa [PACKED];
    PSUBQ 0x66_0f_fb [EVEX_W PACKED];
    PMULLD 0x66_38_40 [PACKED COMMUTES];
    PMULLQ 0x66_38_40 [EVEX W PACKED COMMUTES];
    PMULDQ 0x66_38_28 [EVEX_W PACKED COMMUTES];
    PMULUDQ 0x66_0f_f4 [EVEX_W PACKED COMMUTES];
    PABSD 0x66_38_1e [PACKED];
    PABSQ 0x66_38_1f [EVEX W PACKED];
    PMINSD 0x66_38_39 [PACKED COMMUTES];
    PMINSQ 0x66_38_39 [EVEX W PACKED COMMUTES];
    PMINUD 0x66_38_3b [PACKED COMMUTES];
    PMINUQ 0x66_38_3b [EVEX W PACKED COMMUTES];
    PMAXSD 0x66_38_3d [PACKED COMMUTES];
    PMAXSQ 0x66_38_3d [EVEX W PACKED COMMUTES];
    PMAXUD 0x66_38_3f [PACKED COMMUTES];
    PMAXUQ 0x66_38_3f [EVEX W PACKED COMMUTES];
    PANDD 0x66_0f_db [PACKED COMMUTES];
    PANDQ 0x66_0f_db [EVEX_W PACKED COMMUTES];
    PANDND 0x66_0f_df [PACKED];
    PANDNQ 0x66_0f_df [EVEX_W PACKED];
    PORD 0x66_0f_eb [PACKED COMMUTES];
    PORQ 0x66_0f_eb [EVEX_W PACKED COMMUTES];
    PXORD 0x66_0f_ef [PACKED COMMUTES];
    PXORQ 0x66_0f_ef [EVEX_W PACKED COMMUTES];
    PTERNLOGD 0x66_3a_25 [EVEX PACKED IMM8];
    PTERNLOGQ 0x66_3a_25 [EVEX W PACKED IMM8];
    PSLLD 0x66_0f_72/6 [PACKED NO_MEMORY IMM8];
    PSLLQ 0x66_0f_73/6 [EVEX_W PACKED NO_MEMORY IMM8];
    PSRLD 0x66_0f_72/2 [PACKED NO_MEMORY IMM8];
    PSRLQ 0x66_0f_73/2 [EVEX_W PACKED NO_MEMORY IMM8];
    PSRAD 0x66_0f_72/4 [PACKED NO_MEMORY IMM8];
    PSRAQ 0x66_0f_72/4 [EVEX W PACKED IMM8];
    PROLD 0x66_0f_72/1 [EVEX PACKED IMM8];
    PROLQ 0x66_0f_72/1 [EVEX W PACKED IMM8];
    PSLLVD 0x66_38_47 [PACKED];
    PSLLVQ 0x66_38_47 [W PACKED];
    PSRLVD 0x66_38_45 [PACKED];
    PSRLVQ 0x66_38_45 [W PACKED];
    PSRAVD 0x66_38_46 [PACKED];
    PSRAVQ 0x66_38_46 [EVEX W PACKED];
    PROLVD 0x66_38_15 [EVEX PACKED];
    PROLVQ 0x66_38_15 [EVEX W PACKED];
    PLZCNTD 0x66_38_44 [EVEX PACKED];
    PLZCNTQ 0x66_38_44 [EVEX W PACKED];
    PSADBW 0x66_0f_f6 [WHOLE];
    PMADDUBSW 0x66_38_04 [WHOLE];
    PMADDWD 0x66_0f_f5 [WHOLE];

    // Floats. `for_floats` gives the relatives of those down to the rounding.
    SQRTPS 0x0f_51 [PACKED];
    ADDPS 0x0f_58 [PACKED COMMUTES];
    MULPS 0x0f_59 [PACKED COMMUTES];
    SUBPS 0x0f_5c [PACKED];
    MINPS 0x0f_5d [PACKED];
    DIVPS 0x0f_5e [PACKED];
    MAXPS 0x0f_5f [PACKED];
    CMPPS 0x0f_c2 [PACKED IMM8];
    CMPPS_TO_MASK 0x0f_c2 [EVEX PACKED IMM8];
    // Two more negates the addend, and four more the product.
    FMADDPS 0x66_38_b8 [PACKED FUSED];
    ROUNDPS 0x66_3a_08 [PACKED IMM8];
    RSQRTPS 0x0f_52 [WHOLE];
    RCP14PS 0x66_38_4c [EVEX PACKED];
    RSQRT14PS 0x66_38_4e [EVEX PACKED];
    UCOMISS 0x0f_2e [SCALAR];
    UCOMISD 0x66_0f_2e [EVEX_W SCALAR];

    // Conversions.
    PMOVSXBD 0x66_38_21 [];
    PMOVSXWD 0x66_38_23 [];
    PMOVSXDQ 0x66_38_25 [];
    PMOVZXBD 0x66_38_31 [];
    PMOVZXWD 0x66_38_33 [];
    PMOVZXDQ 0x66_38_35 [];
    PMOVDB 0xf3_38_31 [EVEX TO_RM];
    PMOVDW 0xf3_38_33 [EVEX TO_RM];
    CVTDQ2PS 0x0f_5b [PACKED];
    CVTUDQ2PS 0xf2_0f_7a [EVEX PACKED];
    CVTDQ2PD 0xf3_0f_e6 [];
    CVTUDQ2PD 0xf3_0f_7a [EVEX];
    CVTQQ2PS 0x0f_5b [EVEX W WHOLE];
    CVTUQQ2PS 0xf2_0f_7a [EVEX W WHOLE];
    CVTQQ2PD 0xf3_0f_e6 [EVEX W PACKED];
    CVTUQQ2PD 0xf3_0f_7a [EVEX W PACKED];
    CVTTPS2DQ 0xf3_0f_5b [PACKED];
    CVTTPS2UDQ 0x0f_78 [EVEX PACKED];
    CVTTPS2QQ 0x66_0f_7a [EVEX];
    CVTTPS2UQQ 0x66_0f_78 [EVEX];
    CVTTPD2DQ 0x66_0f_e6 [EVEX_W WHOLE];
    CVTTPD2UDQ 0x0f_78 [EVEX W WHOLE];
    CVTTPD2QQ 0x66_0f_7a [EVEX W PACKED];
    CVTTPD2UQQ 0x66_0f_78 [EVEX W PACKED];
    CVTPS2PD 0x0f_5a [];
    CVTPD2PS 0x66_0f_5a [EVEX_W WHOLE];
    CVTPH2PS 0x66_38_13 [];
    CVTPS2PH 0x66_3a_1d [TO_RM IMM8];
    CVTSS2SD 0xf3_0f_5a [SCALAR];
    CVTSD2SS 0xf2_0f_5a [EVEX_W SCALAR];
    CVTSI2SS 0xf3_0f_2a [];
    CVTSI2SD 0xf2_0f_2a [];
    CVTTSS2SI 0xf3_0f_2c [];
    CVTTSD2SI 0xf2_0f_2c [];

    // Shuffles.
    UNPCKLPS 0x0f_14 [WHOLE];
    UNPCKHPS 0x0f_15 [WHOLE];
    SHUFPS 0x0f_c6 [WHOLE IMM8];
    PSHUFD 0x66_0f_70 [WHOLE IMM8];
    PSHUFB 0x66_38_00 [WHOLE];
    PERMILPS 0x66_38_0c [WHOLE];
    PERMD 0x66_38_36 [WHOLE];
    PERMQ 0x66_3a_00 [W WHOLE IMM8];
    PERMT2D 0x66_38_7e [EVEX WHOLE];
    PERM2F128 0x66_3a_06 [WHOLE IMM8];
    PALIGNR 0x66_3a_0f [WHOLE IMM8];
    PBLENDD 0x66_3a_02 [WHOLE IMM8];
    PEXTRD 0x66_3a16 [TO_RM IMM8];
    PINSRD 0x66_3a_22 [IMM8];
    INSERTF128 0x66_3a_18 [IMM8];
    INSERTF32X8 0x66_3a_1a [EVEX IMM8];
    EXTRACTF128 0x66_3a_19 [TO_RM IMM8];
    EXTRACTF32X8 0x66_3a_1b [EVEX TO_RM IMM8];

    // AVX2's masks, which are vectors.
    PCMPEQD 0x66_0f_76 [WHOLE COMMUTES];
    PCMPEQQ 0x66_38_29 [WHOLE COMMUTES];
    PCMPGTD 0x66_0f_66 [WHOLE];
    PCMPGTQ 0x66_38_37 [WHOLE];
    BLENDVPS 0x66_3a_4a [WHOLE IMM8];
    MOVMSKPS 0x0f_50 [NO_MEMORY];
    TESTPS 0x66_38_0e [WHOLE];

    // AVX-512's masks.
    PCMPD 0x66_3a_1f [EVEX PACKED IMM8];
    PCMPQ 0x66_3a_1f [EVEX W PACKED IMM8];
    PCMPUD 0x66_3a_1e [EVEX PACKED IMM8];
    PCMPUQ 0x66_3a_1e [EVEX W PACKED IMM8];
    BLENDMPS 0x66_38_65 [EVEX PACKED];
    BLENDMPD 0x66_38_65 [EVEX W PACKED];
    KAND 0x0f_41 [NO_MEMORY];
    KANDN 0x0f_42 [NO_MEMORY];
    KNOT 0x0f_44 [NO_MEMORY];
    KOR 0x0f_45 [NO_MEMORY];
    KXNOR 0x0f_46 [NO_MEMORY];
    KXOR 0x0f_47 [NO_MEMORY];
    KUNPCKBW 0x66_0f_4b [NO_MEMORY];
    KMOV 0x0f_90 [];
    KMOV_STORE 0x0f_91 [];
    KMOV_FROM_GENERAL 0x0f_92 [NO_MEMORY];
    KMOV_TO_GENERAL 0x0f_93 [NO_MEMORY];
    KORTEST 0x0f_98 [NO_MEMORY];
    KSHIFTR 0x66_3a_30 [W NO_MEMORY IMM8];
}
