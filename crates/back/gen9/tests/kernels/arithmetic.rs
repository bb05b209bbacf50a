//! Each op on each type, with varying, uniform and constant operands.

use crate::harness::agrees;

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];

/// The expressions are in `a`, `b` and `c` of type `T`. Which NaN comes out is not defined, so all become 7.
fn each(from: &str, to: &str, expressions: &[&str]) {
    let count = expressions.len();
    let stores: String =
        (0..count).map(|at| format!("r = {}; out[{count} * I + {at}] = r != r ? 7 : r;\n", expressions[at])).collect();
    for [a, b] in [
        ["in[I]", "in[I + 60]"],
        ["in[I]", "in[get_group_id(0) + 5]"],
        ["in[3]", "in[9]"],
        ["in[I]", "37"],
        ["-5", "in[I]"],
    ] {
        let operands = format!("T a = {a}, b = {b}, c = in[get_group_id(0)]; {to} r;");
        agrees(&format!("typedef {from} T; kernel void k(global {to} *out, global T *in) {{ {operands}\n{stores} }}"));
    }
}

#[test]
fn integers() {
    let expressions = [
        "a + b",
        "a - b",
        "a * b",
        "a * 100000",
        "-a",
        "~a & b",
        "a ^ b | c",
        "abs(a)",
        "mul_hi(a, b)",
        "a << b",
        "a >> b",
        "rotate(a, b)",
        "clz(a)",
        "ctz(a)",
        "popcount(a)",
        "min(a, b)",
        "max(a, b)",
        "add_sat(a, b)",
        "a / 7",
        "a >> 8 & 255",
        "b == 0 || b == -1 ? 0 : a / b",
        "b == 0 || b == -1 ? 0 : a % b",
        "(a < b) + 2 * (a <= c) - 4 * (a == b)",
        "a > b && a != c || !(a & 4) ? a : b",
    ];
    INTEGERS.iter().for_each(|ty| each(ty, ty, &expressions));
}

#[test]
fn floats() {
    let expressions = [
        "a + b",
        "a - b",
        "a * b",
        "a / b",
        "1 / a",
        "fma(a, b, c)",
        "fma(-a, fabs(b), (T)3)",
        "-a",
        "-fabs(a)",
        "sqrt(a)",
        "floor(a)",
        "ceil(a)",
        "trunc(a)",
        "rint(a)",
        "fmin(a, b) + 0",
        "fmax(a, b) + 0",
        "a < b ? a : -b",
        "a != b",
        "!(a <= b) && !(a < c) ? 1 : 2",
        "!(a < b) || a == c ? b : c",
        "copysign(a, b)",
    ];
    ["half", "float", "double"].iter().for_each(|ty| each(ty, ty, &expressions));
}

#[test]
fn conversions() {
    let floats = ["half", "float", "double"];
    for from in INTEGERS.iter().chain(&floats) {
        let to_integers = INTEGERS.map(|to| format!("convert_{to}_sat(a)"));
        each(from, "long", &to_integers.each_ref().map(String::as_str));
        each(from, "double", &["(half)a", "(float)a", "(double)a", "(float)b"]);
    }
}

#[test]
fn library_functions() {
    each("float", "float", &["sin(a)", "exp(a)", "pow(a, b)"]);
    each("double", "double", &["cos(a)", "log(a)"]);
}

#[test]
fn the_maths_unit() {
    agrees(
        "kernel void k(global int4 *out) {
            float x = I / 9.0f + 0.1f;
            float4 quick = (float4)(native_exp2(x), native_log2(x), native_sin(x), native_cos(x));
            out[I] = fabs(quick - (float4)(exp2(x), log2(x), sin(x), cos(x))) < 1e-3f;
        }",
    );
}
