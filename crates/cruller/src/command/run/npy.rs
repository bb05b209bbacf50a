//! NumPy's `.npy` files. The lanes of a vector are the last axis.

use std::io;

use cruller_ir::Scalar;
use half::f16;
use npyz::{AutoSerialize, Deserialize, NpyFile, Order, WriteOptions, WriterBuilder};

use super::array::{Array, Element};

/// A Rust type that stands for a scalar.
trait Number: AutoSerialize + Deserialize + Sized {
    fn from_lane(bits: u64) -> Self;
    fn lane(self) -> u64;
}

type Reader = fn(NpyFile<&[u8]>) -> Option<io::Result<Vec<u64>>>;
type Writer = fn(&Array, &[u64]) -> io::Result<Vec<u8>>;

macro_rules! numbers {
    ($($scalar:ident $number:ty,)*) => {
        $(impl Number for $number {
            fn from_lane(bits: u64) -> Self {
                Self::from_le_bytes(*bits.to_le_bytes().first_chunk().expect("a lane has at most 8 bytes"))
            }

            fn lane(self) -> u64 {
                self.to_le_bytes().iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
        })*

        const NUMBERS: &[(Scalar, Reader, Writer)] = &[$((Scalar::$scalar, read_as::<$number>, write_as::<$number>),)*];
    };
}

numbers! { I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64, F16 f16, F32 f32, F64 f64, }

/// Gives nothing if the file holds another type.
fn read_as<T: Number>(file: NpyFile<&[u8]>) -> Option<io::Result<Vec<u64>>> {
    Some(file.data::<T>().ok()?.map(|number| number.map(T::lane)).collect())
}

fn write_as<T: Number>(array: &Array, shape: &[u64]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = WriteOptions::new().default_dtype().shape(shape).writer(&mut bytes).begin_nd()?;
    writer.extend(array.lanes().map(T::from_lane))?;
    writer.finish()?;
    Ok(bytes)
}

/// Reads an array of the wanted element or, if none is, of whatever scalar the file holds.
pub fn read(bytes: &[u8], wanted: Option<Element>) -> Result<Array, String> {
    let open = || NpyFile::new(bytes).map_err(|error| error.to_string());
    let file = open()?;
    let mut shape: Vec<usize> = file.shape().iter().map(|&size| size as usize).collect();
    if file.order() == Order::Fortran && shape.len() > 1 {
        return Err("the array is in Fortran's order; save `numpy.ascontiguousarray` of it".into());
    }
    let found = NUMBERS.iter().find_map(|&(scalar, read, _)| Some((scalar, read(open().ok()?)?)));
    let (scalar, lanes) = found.ok_or_else(|| format!("no kernel type matches NumPy's {}", file.dtype().descr()))?;
    let (lanes, held) = (lanes.map_err(|error| error.to_string())?, Element { scalar, lanes: 1 });
    let element = wanted.unwrap_or(held);
    if element.scalar != scalar || lanes.len() % element.lanes != 0 {
        return Err(format!("the file holds {} of `{held}`, and the kernel takes `{element}`", lanes.len()));
    }
    if element.lanes > 1 && shape.pop() != Some(element.lanes) || shape.is_empty() {
        shape = vec![lanes.len() / element.lanes];
    }
    shape.reverse();
    Ok(Array::from_lanes(element, shape, lanes))
}

pub fn write(array: &Array) -> Result<Vec<u8>, String> {
    let lanes = Some(&array.element.lanes).filter(|&&lanes| lanes > 1);
    let shape: Vec<u64> = array.shape.iter().rev().chain(lanes).map(|&size| size as u64).collect();
    let (.., write) = NUMBERS.iter().find(|row| row.0 == array.element.scalar).expect("memory holds no bool");
    write(array, &shape).map_err(|error| error.to_string())
}
