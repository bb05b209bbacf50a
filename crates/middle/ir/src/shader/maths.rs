//! The values of GLSL's functions of whole vectors and matrices, for constant folding.
//!
//! Every component is an `f64`, which holds any 32-bit integer or float exactly. The caller rounds the result once.

use smallvec::{SmallVec, smallvec};

pub(super) type Lanes = SmallVec<[f64; 16]>;

/// A constant scalar, vector or column-major matrix.
pub(super) struct Numbers {
    pub lanes: Lanes,
    /// The length of the vector or of one column.
    pub rows: usize,
    pub signed: bool,
}

impl Numbers {
    fn columns(&self) -> usize {
        self.lanes.len() / self.rows
    }

    fn at(&self, column: usize, row: usize) -> f64 {
        self.lanes[column * self.rows + row]
    }

    /// The bits of a scalar integer.
    pub fn word(&self) -> u32 {
        bits(self.lanes[0])
    }

    pub fn map(&self, apply: impl Fn(f64) -> f64) -> Lanes {
        self.lanes.iter().map(|&x| apply(x)).collect()
    }

    pub fn zip(&self, other: &Self, apply: impl Fn(f64, f64) -> f64) -> Lanes {
        self.lanes.iter().zip(&other.lanes).map(|(&x, &y)| apply(x, y)).collect()
    }
}

pub(super) fn one(x: f64) -> Lanes {
    smallvec![x]
}

/// The 32 bits of a signed or unsigned integer.
pub(super) fn bits(x: f64) -> u32 {
    x as i64 as u32
}

fn matrix(columns: usize, rows: usize, entry: impl Fn(usize, usize) -> f64) -> Lanes {
    (0..columns * rows).map(|index| entry(index / rows, index % rows)).collect()
}

pub(super) fn dot(a: &Numbers, b: &Numbers) -> f64 {
    a.zip(b, |x, y| x * y).iter().sum()
}

pub(super) fn length(lanes: &[f64]) -> f64 {
    lanes.iter().map(|x| x * x).sum::<f64>().sqrt()
}

pub(super) fn cross(a: &Numbers, b: &Numbers) -> Lanes {
    let term = |i: usize, j: usize| a.lanes[i % 3] * b.lanes[j % 3];
    (0..3).map(|i| term(i + 1, i + 2) - term(i + 2, i + 1)).collect()
}

pub(super) fn refract(incident: &Numbers, normal: &Numbers, eta: f64) -> Lanes {
    let cosine = dot(normal, incident);
    let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
    incident.zip(normal, |i, n| if k < 0.0 { 0.0 } else { eta * i - (eta * cosine + k.sqrt()) * n })
}

pub(super) fn smooth_step(low: f64, high: f64, x: f64) -> f64 {
    let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// A vector is a row on the left and a column on the right.
pub(super) fn product(a: &Numbers, b: &Numbers) -> Lanes {
    let rows = a.lanes.len() / b.rows;
    matrix(b.columns(), rows, |column, row| (0..b.rows).map(|k| a.lanes[k * rows + row] * b.at(column, k)).sum())
}

pub(super) fn outer_product(column: &Numbers, row: &Numbers) -> Lanes {
    matrix(row.rows, column.rows, |i, j| row.lanes[i] * column.lanes[j])
}

pub(super) fn transpose(m: &Numbers) -> Lanes {
    matrix(m.rows, m.columns(), |column, row| m.at(row, column))
}

fn cofactor(m: &Numbers, column: usize, row: usize) -> f64 {
    let rows = m.rows - 1;
    let lanes = matrix(rows, rows, |i, j| m.at(i + usize::from(i >= column), j + usize::from(j >= row)));
    let minor = determinant(&Numbers { lanes, rows, signed: true });
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}

pub(super) fn determinant(m: &Numbers) -> f64 {
    if m.rows == 1 { m.lanes[0] } else { (0..m.rows).map(|row| m.at(0, row) * cofactor(m, 0, row)).sum() }
}

pub(super) fn inverse(m: &Numbers) -> Lanes {
    let determinant = determinant(m);
    matrix(m.rows, m.rows, |column, row| cofactor(m, row, column) / determinant)
}

/// Joins the components into 32 bits, the first lowest.
pub(super) fn pack(vector: &Numbers, encode: impl Fn(f64) -> u32) -> Lanes {
    let width = 32 / vector.rows;
    one(vector.lanes.iter().rev().fold(0, |word, &x| word << width | encode(x) & !(!0 << width)).into())
}

pub(super) fn pack_normalized(vector: &Numbers, signed: bool) -> Lanes {
    let (lowest, scale) = normalized_range(32 / vector.rows as u32, signed);
    pack(vector, |x| bits(f64::from((x.clamp(lowest, 1.0) * scale) as f32).round_ties_even()))
}

pub(super) fn unpack(word: &Numbers, count: u32, signed: bool, decode: impl Fn(f64) -> f64) -> Lanes {
    let width = 32 / count;
    (0..count).map(|index| decode(extract_bits(word.lanes[0], index * width, width, signed))).collect()
}

pub(super) fn unpack_normalized(word: &Numbers, count: u32, signed: bool) -> Lanes {
    let (lowest, scale) = normalized_range(32 / count, signed);
    unpack(word, count, signed, |x| (x / scale).max(lowest))
}

/// The least value of a normalised integer, and the integer that stands for 1.
fn normalized_range(width: u32, signed: bool) -> (f64, f64) {
    (if signed { -1.0 } else { 0.0 }, f64::from((1u32 << (width - u32::from(signed))) - 1))
}

fn field_mask(count: u32) -> u32 {
    !u32::MAX.unbounded_shl(count)
}

pub(super) fn extract_bits(x: f64, offset: u32, count: u32, signed: bool) -> f64 {
    let field = bits(x).unbounded_shr(offset) & field_mask(count);
    let negative = signed && field.unbounded_shr(count.wrapping_sub(1)) == 1;
    f64::from(field) - if negative { f64::from(field_mask(count)) + 1.0 } else { 0.0 }
}

pub(super) fn insert_bits(base: f64, field: f64, offset: u32, count: u32) -> f64 {
    let mask = field_mask(count).unbounded_shl(offset);
    (bits(base) & !mask | bits(field).unbounded_shl(offset) & mask).into()
}

/// The highest bit that differs from the sign, or -1.
pub(super) fn most_significant_bit(x: f64) -> f64 {
    31.0 - f64::from(if x < 0.0 { !bits(x) } else { bits(x) }.leading_zeros())
}

/// Scales in two steps, as 2 to the whole exponent may not be a finite number.
pub(super) fn scale_by_power_of_two(x: f64, exponent: f64) -> f64 {
    let half = (exponent / 2.0).trunc();
    x * half.exp2() * (exponent - half).exp2()
}
