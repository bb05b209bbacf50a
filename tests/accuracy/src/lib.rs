//! Measures the error of each maths builtin, in units in the last place (ULP), on the first visible device.
//!
//! Halves and floats are compared with a reference in `f64`. For doubles that reference only ranks the samples, and
//! the most suspect ones are then compared with one of 192 bits.

#![forbid(unsafe_code)]

mod functions;
mod sample;
mod wide;

use cruller_runtime::{Buffer, Context, Device, NdRange, Program, Queue, QueueOptions, Result};

pub use functions::{FUNCTIONS, Function};
use wide::Wide;

/// A floating-point type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub name: &'static str,
    mantissa: i32,
    bias: i32,
}

pub const HALF: Format = Format { name: "half", mantissa: 10, bias: 15 };
pub const FLOAT: Format = Format { name: "float", mantissa: 23, bias: 127 };
pub const DOUBLE: Format = Format { name: "double", mantissa: 52, bias: 1023 };

/// In the order of [`Function::bounds`].
pub const FORMATS: [Format; 3] = [HALF, FLOAT, DOUBLE];

/// One call and how wrong it was.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub x: f64,
    pub y: f64,
    pub result: f64,
    pub expected: f64,
    pub ulps: f64,
}

impl Format {
    fn ulp(self, near: f64) -> f64 {
        libm::ldexp(1.0, libm::ilogb(near).clamp(1 - self.bias, self.bias) - self.mantissa)
    }

    /// Infinite if a NaN, an infinity or the sign of a zero is wrong.
    fn error(self, result: f64, expected: f64) -> f64 {
        if !expected.is_finite() || result.is_nan() || (result == 0.0 && expected == 0.0) {
            let right = result.to_bits() == expected.to_bits() || (result.is_nan() && expected.is_nan());
            return if right { 0.0 } else { f64::INFINITY };
        }
        let overflow = libm::ldexp(1.0, self.bias + 1);
        (result.clamp(-overflow, overflow) - expected.clamp(-overflow, overflow)).abs() / self.ulp(expected)
    }
}

/// A queue on the first visible device.
pub fn queue() -> Result<Queue> {
    let device = Device::visible()[0];
    Queue::new(&Context::new(&[device]), device, QueueOptions::default())
}

/// Builds the kernel `test` and runs it on `data`, which it gets as its one argument.
pub fn run(source: &str, options: &str, range: NdRange, data: &mut [f64]) -> Result<()> {
    let (queue, buffer) = (queue()?, Buffer::from_slice(data)?);
    queue.launch(&Program::build(source, options)?.kernel("test")?, &[(&buffer).into()], range)?;
    queue.read(&buffer, 0, data)
}

/// Evaluates an expression in `x` and `y`. Gives the arguments as they were rounded to the format, and the result.
pub fn evaluate(expression: &str, format: Format, options: &str, arguments: &[[f64; 2]]) -> Result<Vec<[f64; 3]>> {
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void test(global double *rows) {{
            global double *row = rows + 3 * get_global_id(0);
            typedef {} real;
            real x = row[0], y = row[1], other;
            int n;
            row[0] = x, row[1] = y, row[2] = {expression};
        }}",
        format.name
    );
    let mut rows: Vec<_> = arguments.iter().map(|&[x, y]| [x, y, 0.0]).collect();
    run(&source, options, NdRange::new(&[rows.len()]), rows.as_flattened_mut())?;
    Ok(rows)
}

/// The worst outcome among all special values and `count` seeded samples.
pub fn measure(function: &Function, format: Format, count: usize) -> Result<Outcome> {
    let rows = evaluate(function.call, format, "", &sample::arguments(function, format, count))?;
    let outcome = |&[x, y, result]: &[f64; 3]| {
        let expected = (function.reference)(x, y);
        Outcome { x, y, result, expected, ulps: format.error(result, expected) }
    };
    let mut outcomes: Vec<_> = rows.iter().map(outcome).collect();
    outcomes.sort_by(|a, b| b.ulps.total_cmp(&a.ulps));
    if let (DOUBLE, Some(precise)) = (format, function.precise) {
        outcomes.truncate(count.isqrt());
        for outcome in &mut outcomes {
            if [outcome.x, outcome.y, outcome.result, outcome.expected].iter().all(|value| value.is_finite())
                && outcome.expected != 0.0
            {
                let error = precise(outcome.x.into(), outcome.y.into()) - Wide::from(outcome.result);
                outcome.ulps = (error / format.ulp(outcome.expected)).to_f64().abs();
            }
        }
        outcomes.sort_by(|a, b| b.ulps.total_cmp(&a.ulps));
    }
    Ok(outcomes[0])
}
