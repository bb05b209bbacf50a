//! Turns the records that a kernel's `printf` calls leave behind into text.

use std::{ptr, slice};

use cruller_ir::Scalar;
use cruller_ir::kernel::printf::{CAPACITY, HEADER, USED, untag};
use fish_printf::ToArg;

use crate::Result;
use crate::globals::Globals;
use crate::memory::Allocation;

/// The bytes of records that one launch can leave. Only the pages that it fills take memory.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;
const WORDS: usize = HEADER + PRINTF_BUFFER_SIZE / size_of::<u64>();
pub(crate) const ALLOCATED_SIZE: usize = WORDS * size_of::<u64>();

pub(crate) struct PrintfBuffer(Allocation);

impl PrintfBuffer {
    pub fn new() -> Result<PrintfBuffer> {
        let mut buffer = PrintfBuffer(Allocation::sparse(ALLOCATED_SIZE)?);
        buffer.words()[CAPACITY] = (WORDS - HEADER) as u64;
        Ok(buffer)
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }

    fn words(&mut self) -> &mut [u64] {
        // SAFETY: the allocation is this long and aligned, and no kernel runs while the host has the buffer.
        unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(self.address()), WORDS) }
    }

    pub fn format(mut self, globals: &Globals) -> Vec<u8> {
        let words = self.words();
        let mut records = &words[HEADER..][..(words[USED] as usize).min(WORDS - HEADER)];
        let mut printer = Printer { globals, text: Vec::new() };
        while let Some(([_, format, arguments @ ..], rest)) =
            records.first().and_then(|&length| records.split_at_checked(length as usize))
        {
            printer.print(globals.string_at(*format).unwrap_or_default(), arguments);
            records = rest;
        }
        printer.text
    }
}

/// Puts records in a buffer, for a device whose kernels do not write them there. Those that do not fit are lost.
///
/// # Safety
/// `buffer` is the address of a [`PrintfBuffer`] that nothing else is using.
pub(crate) unsafe fn fill(buffer: usize, records: &[u64]) {
    // SAFETY: the caller promises that the buffer is there.
    let words = unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(buffer), WORDS) };
    words[USED] = records.len() as u64;
    words[HEADER..].iter_mut().zip(records).for_each(|(word, &bits)| *word = bits);
}

/// `%[flags][width][.precision][vN][length]letter`. An argument's tag tells its lanes, so `vN` is not kept.
struct Conversion<'a> {
    /// The flags, width and precision.
    style: &'a str,
    /// What the length cuts an integer down to.
    narrowed: Option<Scalar>,
    letter: u8,
}

impl Conversion<'_> {
    /// Reads what follows a `%`, and returns what follows that.
    fn parse(text: &[u8]) -> Option<(Conversion<'_>, &[u8])> {
        let split = |from: usize, set: &[u8]| from + text[from..].iter().take_while(|byte| set.contains(byte)).count();
        let style_end = split(0, b"-+ #.0123456789");
        let length_start = split(style_end, b"v0123456789");
        let length_end = split(length_start, b"hlzjtL");
        let narrowed = match &text[length_start..length_end] {
            b"hh" => Some(Scalar::I8),
            b"h" => Some(Scalar::I16),
            _ => None,
        };
        let (&letter, rest) = text[length_end..].split_first()?;
        Some((Conversion { style: str::from_utf8(&text[..style_end]).ok()?, narrowed, letter }, rest))
    }
}

struct Printer<'a> {
    globals: &'a Globals,
    text: Vec<u8>,
}

impl Printer<'_> {
    /// A conversion that makes no sense, or has no argument, is printed as it was written.
    fn print(&mut self, mut format: &[u8], mut arguments: &[u64]) {
        while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
            self.text.extend_from_slice(&format[..percent]);
            format = &format[percent + 1..];
            match Conversion::parse(format).and_then(|(it, rest)| self.convert(&it, &mut arguments).map(|()| rest)) {
                Some(rest) => format = rest,
                None => self.text.push(b'%'),
            }
        }
        self.text.extend_from_slice(format);
    }

    fn convert(&mut self, conversion: &Conversion, arguments: &mut &[u64]) -> Option<()> {
        if conversion.letter == b'%' {
            self.text.push(b'%');
            return Some(());
        }
        let (scalar, lanes) = untag(*arguments.split_off_first()?)?;
        for (lane, &bits) in arguments.split_off(..usize::from(lanes))?.iter().enumerate() {
            if lane > 0 {
                self.text.push(b',');
            }
            self.convert_lane(conversion, scalar, bits)?;
        }
        Some(())
    }

    fn convert_lane(&mut self, conversion: &Conversion, scalar: Scalar, bits: u64) -> Option<()> {
        let Conversion { style, narrowed, letter } = *conversion;
        let integer = narrowed.unwrap_or(scalar);
        let mut format = format!("%{style}{}", char::from(letter));
        let argument = match letter {
            b'c' => return self.pad(style.split('.').next()?, &[bits as u8]),
            b's' => return self.pad(style, self.globals.string_at(bits).unwrap_or(b"(null)")),
            b'd' | b'i' => integer.signed(bits).to_arg(),
            b'o' | b'u' | b'x' | b'X' => (bits & integer.mask()).to_arg(),
            b'p' => {
                format = format!("%#{style}x");
                bits.to_arg()
            }
            _ if b"aAeEfFgG".contains(&letter) && scalar.is_float() => scalar.float(bits).to_arg(),
            _ => return None,
        };
        let mut text = String::new();
        fish_printf::printf_c_locale(&mut text, format.as_str(), &mut [argument]).ok()?;
        self.text.extend_from_slice(text.as_bytes());
        Some(())
    }

    /// Strings are bytes in any encoding, so widths and precisions count bytes.
    fn pad(&mut self, style: &str, bytes: &[u8]) -> Option<()> {
        let number = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u16>().ok() };
        let numbers = style.trim_start_matches(['-', '+', ' ', '#', '0']);
        let (width, bytes) = match numbers.split_once('.') {
            Some((width, precision)) => (width, &bytes[..bytes.len().min(number(precision)?.into())]),
            None => (numbers, bytes),
        };
        let spaces = vec![b' '; usize::from(number(width)?).saturating_sub(bytes.len())];
        let parts = if style.contains('-') { [bytes, &spaces] } else { [&spaces, bytes] };
        self.text.extend(parts.concat());
        Some(())
    }
}
