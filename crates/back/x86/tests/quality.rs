//! The instructions that common patterns become.

use cruller_ir::text::parse;
use cruller_x86::{Isa, compile};

/// The listing of a function with two pointers and a count, whose vector types end in `xW`.
fn listing(isa: Isa, body: &str) -> String {
    let body = body.replace("xW", &format!("x{}", isa.lanes()));
    let module =
        parse(&format!("function @f(%0: ptr.global, %1: ptr.global, %2: i64) {{\n{body}\nreturn\n}}")).unwrap();
    cruller_ir::verify(&module).unwrap();
    let listing =
        compile(&module, module.find_function("f").unwrap(), isa, cruller_x86::Denormals::Keep).listing(&module);
    listing[listing.find("f:").unwrap()..].to_string()
}

/// The mnemonics from the first label to the jump back to it.
fn first_loop(listing: &str) -> Vec<&str> {
    let (label, rest) = listing[listing.find("\n.L").unwrap() + 1..].split_once(":\n").unwrap();
    let body = &rest[..rest.find(&format!("{label}\n")).unwrap()];
    body.lines().filter_map(|line| line.split_whitespace().next()).collect()
}

#[test]
fn a_dot_product_needs_no_moves_and_one_branch() {
    let body = "%3: f32xW = loop ^0 (%4: i64 = 0:i64, %5: f32xW = 0.0:f32xW) {
          %6: bool = sle %2, %4
          if %6 {
            break ^0 %5
          }
          %7: i64 = shl %4, 2:i64
          %8: ptr.global = ptr_add %0, %7
          %9: ptr.global = ptr_add %1, %7
          %10: f32 = load.4 %8
          %11: f32xW = splat %10
          %12: f32xW = load.4 %9
          %13: f32xW = fma %11, %12, %5
          %14: i64 = iadd %4, 1:i64
          yield %14, %13
        }
        store.4 %0, %3";
    for isa in Isa::ALL {
        let listing = listing(isa, body);
        let expected = ["vfmadd231ps", "lea", "cmp", "jg"];
        let (_, rotated) = listing.split_once("vbroadcastss").unwrap();
        let found: Vec<_> = rotated.lines().skip(1).take(4).filter_map(|line| line.split_whitespace().next()).collect();
        assert_eq!(found, expected, "{listing}");
    }
}

#[test]
fn avx512_merges_masks_and_logic() {
    let body = "%3: i32xW = load.4 %0
        %4: i32xW = load.4 %1
        %5: i32xW = loop ^0 (%6: i32xW = %3, %7: boolxW = true:boolxW) {
          %8: i32xW = and %6, %3
          %9: i32xW = not %6
          %10: i32xW = and %9, %4
          %11: i32xW = or %8, %10
          %12: i32xW = rotl %11, 7:i32xW
          %13: i32xW = select %7, %12, %6
          %14: boolxW = ult %13, %4
          %15: boolxW = and %7, %14
          %16: bool = any %15
          %17: bool = not %16
          if %17 {
            break ^0 %13
          }
          yield %13, %15
        }
        store.4 %0, %5";
    let listing = listing(Isa::Avx512, body);
    assert_eq!(first_loop(&listing), ["vmovaps", "vpternlogd", "vprold", "vpcmpltud", "kortestw", "jne"], "{listing}");
}

/// Operands come op by op, as they do when several vectors run at once.
fn matrix_block(rows: usize, columns: usize) -> String {
    let each = |count: usize, text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<String>();
    let sums = rows * columns;
    let params = each(sums, &|i| format!(", %1{i:02}: f32xW = 0.0:f32xW"));
    let loads =
        each(columns, &|i| format!("%2{i}0: ptr.global = ptr_add %3, {}:i64\n%2{i}1: f32xW = load.4 %2{i}0\n", 64 * i));
    let splats = each(rows, &|i| {
        format!(
            "%3{i}0: ptr.global = ptr_add %3, -{}:i64\n%3{i}1: f32 = load.4 %3{i}0\n%3{i}2: f32xW = splat %3{i}1\n",
            4 + 4 * i
        )
    });
    let products = each(sums, &|i| format!("%4{i:02}: f32xW = fma %3{}2, %2{}1, %1{i:02}\n", i / columns, i % columns));
    let [next, stores] = [each(sums, &|i| format!(", %4{i:02}")), each(sums, &|i| format!("store.4 %0, %5{i:02}\n"))];
    let results = each(sums, &|i| format!(", %5{i:02}: f32xW"));
    format!(
        "%7: i64{results} = loop ^0 (%3: ptr.global = %0{params}) {{\n{loads}{splats}{products}%4: ptr.global = ptr_add %3, %2
         %5: i64 = ptr_to_int %4\n%6: bool = ult %2, %5\nif %6 {{\nbreak ^0 %5{next}\n}}\nyield %4{next}\n}}\n{stores}"
    )
}

#[test]
fn a_block_of_sums_that_just_fits_stays_in_registers() {
    for (isa, rows, columns) in [(Isa::Avx2, 4, 3), (Isa::Avx512, 6, 4)] {
        let listing = listing(isa, &matrix_block(rows, columns));
        let body = first_loop(&listing);
        let vector_instructions = body.iter().filter(|mnemonic| mnemonic.starts_with('v')).count();
        assert_eq!(vector_instructions, rows * columns + rows + columns, "{listing}");
    }
}

#[test]
fn interleaved_chains_are_pulled_apart_rather_than_spilled() {
    let each = |text: &dyn Fn(usize) -> String| (0..7).map(text).collect::<String>();
    let stages = [
        each(&|i| format!("%1{i}: f32xW = fadd %3, {i}.5:f32xW\n")),
        each(&|i| format!("%2{i}: f32xW = fmul %3, {i}.5:f32xW\n")),
        each(&|i| format!("%3{i}: f32xW = fsub %3, {i}.5:f32xW\n")),
        each(&|i| format!("%4{i}: f32xW = fma %1{i}, %2{i}, %3{i}\n")),
        each(&|i| format!("store.4 %1, %4{i}\n")),
    ];
    let listing = listing(Isa::Avx2, &format!("%3: f32xW = load.4 %0\n{}", stages.concat()));
    assert!(!listing.lines().any(|line| line.contains("ymm") && line.contains("rsp")), "{listing}");
}
