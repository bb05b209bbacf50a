//! Tokens: twelve bytes each, with their spelling interned.

use crate::{Name, Span};

macro_rules! kinds {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            /// Keywords too.
            Identifier,
            /// A preprocessing number, which the parser has yet to check: `1`, `0x1p-3f`, `1.2.3`.
            Number,
            /// Spelled with its quotes and escapes.
            Character,
            /// Spelled with its quotes and escapes.
            String,
            /// A character that begins no token, or a quote that is not closed. An error if it reaches the parser.
            Stray,
            /// Follows the last token.
            End,
            $(#[doc = concat!("`", $text, "`")] $name,)*
        }

        impl Kind {
            /// The spelling, for kinds that have only one.
            #[inline]
            pub fn punctuation(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    LeftParen "("  RightParen ")"  LeftBracket "["  RightBracket "]"  LeftBrace "{"  RightBrace "}"
    Dot "."  Arrow "->"  Ellipsis "..."  Comma ","  Semicolon ";"  Colon ":"  Question "?"  Hash "#"  HashHash "##"
    Plus "+"  Minus "-"  Star "*"  Slash "/"  Percent "%"  PlusPlus "++"  MinusMinus "--"
    Ampersand "&"  Pipe "|"  Caret "^"  Tilde "~"  ShiftLeft "<<"  ShiftRight ">>"
    Bang "!"  AndAnd "&&"  OrOr "||"  CaretCaret "^^"
    Less "<"  Greater ">"  LessEqual "<="  GreaterEqual ">="  EqualEqual "=="  BangEqual "!="
    Equal "="  PlusEqual "+="  MinusEqual "-="  StarEqual "*="  SlashEqual "/="  PercentEqual "%="
    AmpersandEqual "&="  PipeEqual "|="  CaretEqual "^="  ShiftLeftEqual "<<="  ShiftRightEqual ">>="
}

impl Kind {
    /// How tightly a binary operator binds, from 1 for `||` up. C and GLSL agree.
    #[inline]
    pub fn precedence(self) -> Option<u8> {
        Some(match self {
            Self::OrOr => 1,
            Self::CaretCaret => 2,
            Self::AndAnd => 3,
            Self::Pipe => 4,
            Self::Caret => 5,
            Self::Ampersand => 6,
            Self::EqualEqual | Self::BangEqual => 7,
            Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual => 8,
            Self::ShiftLeft | Self::ShiftRight => 9,
            Self::Plus | Self::Minus => 10,
            Self::Star | Self::Slash | Self::Percent => 11,
            _ => return None,
        })
    }

    /// The operator of a compound assignment: `+` for `+=`.
    #[inline]
    pub fn compound_operator(self) -> Option<Kind> {
        Some(match self {
            Self::PlusEqual => Self::Plus,
            Self::MinusEqual => Self::Minus,
            Self::StarEqual => Self::Star,
            Self::SlashEqual => Self::Slash,
            Self::PercentEqual => Self::Percent,
            Self::AmpersandEqual => Self::Ampersand,
            Self::PipeEqual => Self::Pipe,
            Self::CaretEqual => Self::Caret,
            Self::ShiftLeftEqual => Self::ShiftLeft,
            Self::ShiftRightEqual => Self::ShiftRight,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub(crate) flags: u8,
    pub(crate) length: u16,
    /// The spelling; empty for punctuation.
    pub name: Name,
    pub(crate) position: u32,
}

impl Token {
    /// White space came before it.
    pub(crate) const SPACED: u8 = 1;
    /// It is the first on its line.
    pub(crate) const STARTS_LINE: u8 = 2;
    /// It names a macro, but was met inside that macro's own expansion (C99 6.10.3.4).
    pub(crate) const PAINTED: u8 = 4;

    /// Where it stands. A token from a macro's body stands where the macro was used.
    #[inline]
    pub fn span(self) -> Span {
        Span { start: self.position, end: self.position + u32::from(self.length) }
    }

    #[inline]
    pub(crate) fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// A token that takes this one's place.
    pub(crate) fn replaced(self, kind: Kind, name: Name) -> Token {
        Token { kind, name, flags: self.flags & Self::SPACED, ..self }
    }
}
