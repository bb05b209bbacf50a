//! Errors and warnings. In `tests/diagnostics`, each line that gets one ends in a comment with the start of it.

use cruller_opencl_c::{Options, limits};

use crate::{build, files_in};

/// The line number and first line of each diagnostic in a log.
fn reported(log: &str) -> Vec<(usize, &str)> {
    let lines: Vec<_> = log.lines().collect();
    let pairs = lines.windows(2).filter(|pair| pair[0].starts_with("error") || pair[0].starts_with("warning"));
    pairs.map(|pair| (pair[1].split(':').nth(1).map_or(0, |line| line.parse().unwrap()), pair[0])).collect()
}

#[test]
fn each_mistake_gets_one_message_on_its_line() {
    let mut failures = Vec::new();
    for (path, source, options) in files_in("diagnostics") {
        let log = build(&source, &options).log;
        let mut unexplained = reported(&log);
        for (line, text) in (1..).zip(source.lines()) {
            let Some((_, expected)) = text.split_once("// ") else { continue };
            match unexplained.iter().position(|&(at, message)| at == line && message.starts_with(expected)) {
                Some(index) => _ = unexplained.remove(index),
                None => failures.push(format!("{}:{line}: missing {expected}", path.display())),
            }
        }
        failures.extend(unexplained.iter().map(|(line, message)| format!("{}:{line}: {message}", path.display())));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_log_shows_the_line_and_a_caret() {
    let log = build("kernel void blur(float2 rg) {\n    float a = rg.z;\n}", &Options::default()).log;
    let expected = "\
error: `float2` has no component `z`
 --> test.cl:2:18
  |
2 |     float a = rg.z;
  |                  ^ it has only `x` and `y`
";
    assert_eq!(log, expected);
}

#[test]
fn warnings_can_be_silenced_or_made_errors() {
    let source = "#pragma OPENCL EXTENSION cl_no_such_thing : enable\nkernel void k() {}";
    let plain = build(source, &Options::default());
    assert!(plain.result.is_some() && plain.log.starts_with("warning"));
    assert_eq!(build(source, &Options { ignore_warnings: true, ..Options::default() }).log, "");
    assert!(build(source, &Options { warnings_are_errors: true, ..Options::default() }).result.is_none());
}

#[test]
fn nesting_is_accepted_up_to_its_limit_and_refused_beyond() {
    let shapes = [
        ("x = ", "(", "x", ")", ";"),
        ("x = ", "-~", "x", "", ";"),
        ("x = ", "(int)", "x", "", ";"),
        ("x = ", "abs(", "x", ")", ";"),
        ("x = ", "p[", "x", "]", ";"),
        ("x = ", "x ? 1 : ", "x", "", ";"),
        ("", "x = ", "x", "", ";"),
        ("", "{", "x++;", "}", ""),
        ("", "if (x) ", "x++;", "", ""),
        ("", "while (x) ", "x++;", "", ""),
        ("int ", "*", "y", "", ";"),
        ("int ", "(", "y", ")", ";"),
        ("int y", "", "", "[1]", ";"),
        ("int y = ", "{", "1", "}", ";"),
        ("", "struct { ", "int a;", "} b;", ""),
        ("", "typeof(", "x", ")", " y;"),
    ];
    for (before, open, middle, close, after) in shapes {
        let nested = |depth: usize| {
            let body = [before, &open.repeat(depth), middle, &close.repeat(depth), after].concat();
            build(format!("kernel void k(global int *p, int x) {{ {body} }}"), &Options::default())
        };
        assert!(nested(limits::NESTING as usize / 2 - 1).result.is_some(), "{open}{close}");
        let log = nested(100_000).log;
        assert!(log.starts_with("error: this is nested more than") && log.len() < 2000, "{open}{close}: {log:.200}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    let sum = |terms: u32| format!("kernel void k(global int *p) {{ *p = p[1]{}; }}", " + p[2]".repeat(terms as usize));
    assert!(build(sum(limits::EXPRESSION_HEIGHT - 10), &Options::default()).result.is_some());
    assert!(build(sum(limits::EXPRESSION_HEIGHT), &Options::default()).log.contains("chains more than"));
    let arms: String = (0..5000).map(|arm| format!("if (x == {arm}) *p = {arm}; else ")).collect();
    assert!(build(format!("kernel void k(global int *p, int x) {{ {arms} ; }}"), &Options::default()).result.is_some());
}

#[test]
fn a_few_words_cannot_describe_any_amount_of_data() {
    for (statement, limit) in [
        ("{ int a[] = {[40000000] = 1}; }", limits::INITIAL_BYTES),
        ("{ char a[] = {[0 ... 3000000] = 1}; }", limits::RANGE_VALUES),
        ("switch (x) { case 0 ... 60000: ; }", limits::RANGE_VALUES),
    ] {
        let log = build(format!("kernel void k(int x) {{ {} }}", statement.repeat(100)), &Options::default()).log;
        assert!(log.contains(&format!("over the limit of {limit}")), "{statement}: {log:.200}");
    }
}

#[test]
fn typedefs_count_as_nesting() {
    let chain = |count| (0..count).map(|n| format!("typedef T{n} *T{}[1];", n + 1)).collect::<String>();
    let log = |count: u32| build(format!("typedef int T0; {}", chain(count)), &Options::default()).log;
    assert_eq!(log(limits::NESTING / 2), "");
    assert!(log(limits::NESTING).starts_with("error: this is nested more than"));
}
