//! Prints the table of worst errors in `docs/builtins.md`. The arguments are the number of samples,
//! and the start of the names to measure.

use std::env;
use std::error::Error;

use cruller_accuracy::{FORMATS, FUNCTIONS, measure};

fn main() -> Result<(), Box<dyn Error>> {
    let count = env::args().nth(1).map_or(Ok(1_000_000), |count| count.parse())?;
    println!("| Function | half | float | double |\n|---|--:|--:|--:|");
    let start = env::args().nth(2).unwrap_or_default();
    for function in FUNCTIONS.iter().filter(|function| function.call.starts_with(&start)) {
        print!("| `{}` |", function.call);
        for (format, bound) in FORMATS.into_iter().zip(function.bounds) {
            print!(" {:.2} ({bound}) |", measure(function, format, count)?.ulps);
        }
        println!();
    }
    Ok(())
}
