//! Small kernels in the text form, with the results or faults that they must give.

use cruller_interpret::{Argument, Fault, Machine, Program, Range};
use cruller_ir::kernel::printf;
use cruller_ir::{Module, Type, text, verify};

fn module(source: &str) -> Module {
    let module = text::parse(source).unwrap();
    verify(&module).unwrap();
    module
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Runs a body that finds the output in `%0`, its global id in `%2`, and the address of its own word in `%4`.
fn run(declarations: &str, body: &str, range: Range) -> Result<Vec<u32>, Fault> {
    let module = module(&format!(
        "file \"test.cl\"\n{declarations}\nfunction @main(%0: ptr.global) {{
           %1: i64 = query.global_id 0:i32\n %2: i32 = trunc %1\n %3: i64 = shl %1, 2:i64
           %4: ptr.global = ptr_add %0, %3\n{body}\n return\n}}"
    ));
    let program = Program::new(&module, &module[module.find_function("main").unwrap()])?;
    let mut machine = Machine::new(&program);
    let out = machine.buffer("out", &vec![0; 4 * (range.offset[0] + range.global_size[0]) as usize]);
    machine.limit_trips(1000);
    machine.run(&[Argument::Pointer(out)], &range)?;
    Ok(words(&machine.contents(out)))
}

fn one_group(size: u64) -> Range {
    Range::new(&[size], &[size])
}

#[test]
fn the_last_group_is_smaller() {
    let body = "%5: i64 = query.local_size 0:i32\n %6: i32 = trunc %5\n store.4 %4, %6";
    let range = Range { offset: [1, 0, 0], ..Range::new(&[5], &[3]) };
    assert_eq!(run("", body, range).unwrap(), [0, 3, 3, 3, 2, 2]);
}

#[test]
fn loop_parameters_swap_at_once() {
    let body = "%5: i32 = loop ^0 (%6: i32 = 1:i32, %7: i32 = 2:i32, %8: i32 = 0:i32) {
        %9: bool = ieq %8, %2\n if %9 {\n break ^0 %6\n }\n %10: i32 = iadd %8, 1:i32\n yield %7, %6, %10\n }
        store.4 %4, %5";
    assert_eq!(run("", body, one_group(4)).unwrap(), [1, 2, 1, 2]);
}

#[test]
fn a_barrier_does_not_wait_for_items_that_returned() {
    let wait = "global @tile: ptr.local size 16 align 4\nfunction @wait() {\n barrier.workgroup\n return\n }";
    let body = "%5: bool = ieq %2, 4:i32\n if %5 {\n return\n }
        %6: ptr.local = ptr_add @tile, %3\n store.4 %6, %2\n call @wait
        %7: i64 = isub 12:i64, %3\n %8: ptr.local = ptr_add @tile, %7\n %9: i32 = load.4 %8\n store.4 %4, %9";
    assert_eq!(run(wait, body, one_group(5)).unwrap(), [3, 2, 1, 0, 0]);
}

#[test]
fn items_meet_again_after_a_region_and_at_each_trip() {
    // Odd items vote on the first trip and even ones on the second; then all vote together.
    let body = "%5: i32 = and %2, 1:i32
        loop ^0 (%6: i32 = 1:i32) {
          %7: bool = ieq %5, %6
          if %7 {\n %8: i64 = subgroup_ballot %7\n %9: i32 = trunc %8\n store.4 %4, %9\n break ^0\n }
          yield 0:i32
        }
        %10: bool = ieq %5, %5\n %11: i64 = subgroup_ballot %10\n %12: i32 = trunc %11\n %13: i32 = shl %12, 8:i32
        %14: i32 = atomic.or %4, %13";
    let range = Range { subgroup_size: 4, ..one_group(6) };
    assert_eq!(run("", body, range).unwrap(), [0xf05, 0xf0a, 0xf05, 0xf0a, 0x301, 0x302]);
}

#[test]
fn shuffles_stay_in_their_subgroup() {
    let body = "%5: i32 = subgroup_shuffle %2, 1:i32\n store.4 %4, %5";
    assert_eq!(run("", body, Range { subgroup_size: 2, ..one_group(4) }).unwrap(), [1, 1, 3, 3]);
}

#[test]
fn masked_lanes_touch_nothing() {
    let body = "%5: boolx4 = mask_from_bits 1:i32
        %6: i32x4 = gather.4 @table, <1 900 -900 2>:i32x4, %5\n masked_store %0, %6, %5";
    let table = "global @table: ptr.constant size 8 align 4 = bytes \"0100000007\"";
    assert_eq!(run(table, body, one_group(1)).unwrap(), [7]);
}

#[test]
fn a_fault_names_the_line_the_item_and_the_object() {
    let library = "function @put(%0: ptr.global) {\n store.4 %0, 1:i32\n return\n }";
    let fault = run(library, "%5: ptr.global = ptr_add %4, 4:i64\n call @put %5 !0:7", one_group(3)).unwrap_err();
    assert_eq!(
        fault.to_string(),
        "test.cl:7: work-item (2, 0, 0): write of 4 bytes at offset 12 is out of bounds of `out`, which has 12 bytes"
    );
}

#[test]
fn a_pointer_keeps_its_object_through_memory() {
    // The distance leads exactly to another object, which only a pointer made from an integer may reach.
    let start = "%5: ptr.private = alloca.4.4\n %6: ptr.private = alloca.8.8\n %7: i64 = ptr_to_int %5
        %8: i64 = ptr_to_int %6\n %9: i64 = isub %8, %7\n %10: ptr.private = ptr_add %5, %9\n store.8 %6, %10";
    let loaded = format!("{start}\n %11: ptr.private = load.8 %6\n store.4 %11, 0:i32");
    assert!(run("", &loaded, one_group(1)).unwrap_err().cause.contains("out of bounds of a private variable"));
    let cast = format!("{start}\n %11: ptr.private = int_to_ptr %8\n store.4 %11, 0:i32");
    run("", &cast, one_group(1)).unwrap();
}

#[test]
fn what_cannot_end_well_is_a_fault() {
    let cases = [
        ("", "loop ^0 () {\n }", "limit on trips"),
        ("", "store.4 0:ptr.global, 1:i32", "every object"),
        ("global @k: ptr.constant size 4 align 4", "store.4 @k, 1:i32", "which is constant"),
        ("function @f() {\n call @f\n return\n }", "call @f", "recursive"),
        ("function @f()", "call @f", "no body"),
    ];
    for (declarations, body, cause) in cases {
        let fault = run(declarations, body, one_group(1)).unwrap_err();
        assert!(fault.cause.contains(cause), "{fault}");
    }
}

#[test]
fn printf_fills_its_buffer_and_then_fails() {
    let module = module("function @f() -> i32 {\n %0: i32 = printf 0:ptr.constant, <5 6>:i8x2\n return %0\n }");
    let program = Program::new(&module, &module[module.find_function("f").unwrap()]).unwrap();
    let mut machine = Machine::new(&program);
    let mut initial = [9u64; printf::HEADER + 7];
    (initial[printf::USED], initial[printf::CAPACITY]) = (0, 7);
    let buffer = machine.buffer("printf", initial.map(u64::to_le_bytes).as_flattened());
    machine.set_printf_buffer(buffer);
    assert_eq!([machine.call(&[]).unwrap(), machine.call(&[]).unwrap()], [[0], [u32::MAX.into()]]);
    let low_halves: Vec<u32> = words(&machine.contents(buffer)).into_iter().step_by(2).collect();
    assert_eq!(low_halves, [10, 7, 5, 0, printf::tag(Type::I8.with_lanes(2)) as u32, 5, 6, 0, 9]);
}
