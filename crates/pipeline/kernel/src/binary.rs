//! Program binaries. The format is a promise: every later release reads every earlier version.
//!
//! ```text
//! binary = "CRULLER\0" version:u32 form:u32 count:u32 unit{count} checksum:u32
//! unit   = language:u32 length:u32 options length:u32 source
//! ```
//!
//! Numbers are little-endian, and the checksum is the CRC-32 of all that comes before it.

use crate::options::EXACT_DIVISION;
use crate::source::Unit;
use crate::{Error, Form, Language, Result};

const MAGIC: &[u8; 8] = b"CRULLER\0";
const VERSION: u32 = 2;
const FORMS: [Form; 3] = [Form::Executable, Form::Object, Form::Library];

pub fn write(form: Form, units: &[Unit]) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.extend([VERSION, form as u32, units.len() as u32].map(u32::to_le_bytes).as_flattened());
    for unit in units {
        bytes.extend((unit.language as u32).to_le_bytes());
        for field in [unit.options.as_bytes(), &unit.bytes] {
            bytes.extend((field.len() as u32).to_le_bytes());
            bytes.extend_from_slice(field);
        }
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub fn read(bytes: &[u8]) -> Result<(Form, Vec<Unit>)> {
    let invalid = |cause: &str| Error::Binary(cause.into());
    let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("this is not a binary of Cruller's"))?);
    let version = reader.number().unwrap_or_default();
    if version > VERSION {
        return Err(invalid("the binary is from a later release of Cruller"));
    }
    let (form, mut units) = reader.contents(bytes).ok_or_else(|| invalid("the binary is damaged"))?;
    if version == 1 {
        // Division was always exact then, so the option was not kept.
        units.iter_mut().for_each(|unit| unit.options += &format!(" {EXACT_DIVISION}"));
    }
    Ok((form, units))
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Ignores bytes after the checksum, since applications pad what they store.
    fn contents(&mut self, whole: &[u8]) -> Option<(Form, Vec<Unit>)> {
        let form = *FORMS.get(self.number()? as usize)?;
        let units = (0..self.number()?).map(|_| self.unit()).collect::<Option<_>>()?;
        let checksum = crc32fast::hash(&whole[..whole.len() - self.0.len()]);
        (self.number()? == checksum).then_some((form, units))
    }

    fn unit(&mut self) -> Option<Unit> {
        let language = *Language::ALL.get(self.number()? as usize)?;
        Some(Unit { language, options: str::from_utf8(self.field()?).ok()?.into(), bytes: self.field()?.into() })
    }

    fn field(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..size_of::<u32>())?.try_into().ok()?))
    }
}
