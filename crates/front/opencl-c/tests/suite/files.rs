//! Files as editors save them give the same module as a clean one.

use cruller_ir::text::print;
use cruller_opencl_c::Options;

use crate::build;

const SOURCE: &str =
    "// café, 5 µs\n#define TWICE(v) \\\n  (v + v)\nkernel void k(global int *p) {\n  *p = TWICE(*p); /* ÿ */\n}\n";

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let module = |bytes: &[u8]| {
        let output = build(bytes, &Options::default());
        assert_eq!(output.log, "");
        print(&output.result.unwrap())
    };
    let variants: [Vec<u8>; 7] = [
        format!("\u{feff}{SOURCE}").into(),
        SOURCE.replace('\n', "\r\n").into(),
        SOURCE.replace('\n', "\r").into(),
        SOURCE.chars().map(|letter| letter as u8).collect(),
        format!("{SOURCE}// no line end").into(),
        SOURCE.replace("  ", "\u{a0}").into(),
        format!("{SOURCE}\0").into(),
    ];
    for variant in variants {
        assert_eq!(module(&variant), module(SOURCE.as_bytes()));
    }
}
