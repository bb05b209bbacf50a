//! NumPy's `.npy` files. The lanes of a vector are the last axis.

use std::io::Read;

use cruller_ir::Scalar;
use npyz::{DType, Endianness, NpyHeader, Order};

use super::array::{Array, Element};

/// NumPy's code and name for each scalar.
const TYPES: [(Scalar, &str, &str); 11] = [
    (Scalar::I8, "i1", "int8"),
    (Scalar::U8, "u1", "uint8"),
    (Scalar::I16, "i2", "int16"),
    (Scalar::U16, "u2", "uint16"),
    (Scalar::I32, "i4", "int32"),
    (Scalar::U32, "u4", "uint32"),
    (Scalar::I64, "i8", "int64"),
    (Scalar::U64, "u8", "uint64"),
    (Scalar::F16, "f2", "float16"),
    (Scalar::F32, "f4", "float32"),
    (Scalar::F64, "f8", "float64"),
];

fn code_and_name(scalar: Scalar) -> (&'static str, &'static str) {
    TYPES.iter().find(|row| row.0 == scalar).map(|&(_, code, name)| (code, name)).expect("memory holds no bool")
}

/// Reads an array of the wanted element or, if none is, of whatever scalar the file holds.
pub fn read(mut file: impl Read, wanted: Option<Element>) -> Result<Array, String> {
    let header = NpyHeader::from_reader(&mut file).map_err(|error| format!("not a .npy file: {error}"))?;
    let unknown = || format!("no kernel type matches NumPy's {}", header.dtype().descr());
    let DType::Plain(ty) = header.dtype() else { return Err(unknown()) };
    let &(scalar, ..) = TYPES.iter().find(|row| row.1 == &ty.to_string()[1..]).ok_or_else(unknown)?;
    let (held, count, width) = (Element { scalar, lanes: 1 }, header.len() as usize, scalar.bytes() as usize);
    let element = wanted.unwrap_or(held);
    let mismatch = format!("the file holds {count} of `{held}`, and the kernel takes `{element}`");
    if element.scalar != scalar {
        return Err(format!("{mismatch}; save it with `.astype(numpy.{})`", code_and_name(element.scalar).1));
    } else if !count.is_multiple_of(element.lanes) {
        return Err(mismatch);
    }

    let mut shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    let size = shape.iter().try_fold(width, |size, &side| size.checked_mul(side)).filter(|&size| size <= bytes.len());
    bytes.truncate(size.ok_or("the file ends before its array does")?);
    if ty.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        bytes = in_c_order(&bytes, width, &header);
    }
    if element.lanes > 1 && shape.pop() != Some(element.lanes) || shape.is_empty() {
        shape = vec![count / element.lanes];
    }
    shape.reverse();
    Ok(Array::from_packed(element, shape, bytes))
}

/// NumPy saves a transposed array in Fortran's order.
fn in_c_order(bytes: &[u8], width: usize, header: &NpyHeader) -> Vec<u8> {
    let mut ordered = Vec::with_capacity(bytes.len());
    for mut index in 0..header.len() {
        let mut stored_at = 0;
        for (side, stride) in header.shape().iter().zip(header.strides()).rev() {
            stored_at += index % side * stride;
            index /= side;
        }
        ordered.extend_from_slice(&bytes[stored_at as usize * width..][..width]);
    }
    ordered
}

/// The header and the data. The library would write the data a number at a time.
pub fn write(array: Array) -> [Vec<u8>; 2] {
    const START: &[u8] = b"\x93NUMPY\x01\x00";
    let lanes = Some(&array.element.lanes).filter(|&&lanes| lanes > 1);
    let shape: String = array.shape.iter().rev().chain(lanes).map(|size| format!("{size}, ")).collect();
    let (code, _) = code_and_name(array.element.scalar);
    let mut text = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({shape})}}").into_bytes();
    // The data starts at a multiple of 64, after a newline.
    let before = START.len() + size_of::<u16>();
    text.resize((before + text.len() + 1).next_multiple_of(64) - before - 1, b' ');
    text.push(b'\n');
    [[START, &(text.len() as u16).to_le_bytes(), &text].concat(), array.into_packed()]
}
