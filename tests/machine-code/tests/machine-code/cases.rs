//! What random programs are unlikely to meet, on every instruction set that runs here.

use cruller_ir::text::parse;
use cruller_kernel::cpu::Isa;

/// Runs `@main`, whose vector types end in `xW`, on some words, and checks what they begin with afterwards.
fn check(program: &str, words: &[u32], wanted: &[u32]) {
    let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    for isa in Isa::ALL.into_iter().filter(|isa| isa.is_supported()) {
        let module = parse(&program.replace("xW", &format!("x{}", isa.lanes()))).unwrap();
        let after = crate::run(&module, module.find_function("main").unwrap(), isa, &bytes(words)).unwrap();
        assert_eq!(after[..4 * wanted.len()], bytes(wanted), "on {isa:?}");
    }
}

#[test]
fn large_frames_are_aligned_and_stay_on_the_given_stack() {
    let program = "function @main(%0: ptr.global) {
          %1: ptr.private = alloca.1000008.64
          store.4 %1, 7:i32
          call @inner %0, %1
          return
        }
        function @inner(%0: ptr.global, %1: ptr.private) {
          %2: ptr.private = alloca.3000008.64
          %3: i32 = load.4 %1
          store.4 %2, %3 [volatile]
          %4: i32 = load.4 %2 [volatile]
          %5: i64 = ptr_to_int %2
          %6: i32 = trunc %5
          %7: i32 = and %6, 63:i32
          %8: i32 = iadd %4, %7
          store.4 %0, %8
          return
        }";
    check(program, &[0], &[7]);
}

#[test]
fn lanes_outside_the_mask_touch_no_memory() {
    let program = "function @main(%0: ptr.global) {
          %1: i32xW = load.4 %0
          %2: boolxW = ine %1, 5:i32xW
          %3: ptr.global = int_to_ptr 0:i64
          %4: i32xW = masked_load %3, %2
          %5: i32xW = gather.4 %3, %1, %2
          masked_store %3, %1, %2
          scatter.4 %3, %1, %1, %2
          %6: i32xW = or %4, %5
          store.4 %0, %6
          return
        }";
    check(program, &[5; 16], &[0; 4]);
}

/// The product is halfway between two floats, and the addend is too small to show in a double.
#[test]
fn a_multiply_add_is_rounded_once() {
    let program = "function @main(%0: ptr.global) {
          %1: f32xW = load.4 %0
          %2: ptr.global = ptr_add %0, 64:i64
          %3: f32xW = load.4 %2
          %4: f32xW = fma %1, %1, %3
          store.4 %0, %4
          return
        }";
    let (factor, tiny) = (1.0 + 0.5f32.powi(12), 0.5f32.powi(80));
    let addends = [tiny, -tiny, 0.0, 0.5f32.powi(23) - 0.5f32.powi(47)];
    let words: Vec<u32> = [factor; 16].into_iter().chain(addends.repeat(4)).map(f32::to_bits).collect();
    check(program, &words, &addends.map(|addend| factor.mul_add(factor, addend).to_bits()));
}

#[test]
fn a_compared_vector_need_not_be_aligned() {
    let program = "function @main(%0: ptr.global) {
          %1: f32xW = load.4 %0
          %2: ptr.global = ptr_add %0, 4:i64
          %3: f32xW = load.4 %2
          %4: boolxW = flt %1, %3
          %5: i32xW = zext %4
          store.4 %0, %5
          return
        }";
    let words: Vec<u32> = (0..17).map(|index| (index as f32 % 2.0).to_bits()).collect();
    check(program, &words, &[1, 0, 1, 0]);
}
