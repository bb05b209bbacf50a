//! The text form round-trips, and the verifier refuses what is malformed.

use cruller_ir::text::{parse, print};
use cruller_ir::verify;

const MODULE: &str = r#"file "a \"b\".cl"
struct #0 "Light" { "colour": f32x3, "cones": [4 x f32x2x3] }
global @table: ptr.constant size 16 align 8 exported = bytes "01ff" at 8 @table#1
global @table#1: ptr.global size 4 align 4 = zero
global @"a light": ref.private<[2 x u32]> = { 0x1, zero }

kernel @run(%0: ptr.global [restrict], %1 "n": i32)
  arguments(("out" "int*" pointer 8 4 [const]),("n" "int" value 4 4)) group_size 8 1 1 {
  %2: f32 = loop ^0 (%3: i32 = -1:i32, %4: f32 = 1e-20:f32) no_unroll !0:3 {
    %5: bool = slt %3, %1
    if %5 {
      break ^0 %4
    }
    %6: f32 = call @pick %3, <0.5 -inf 0x7fc00001>:f32x3 [fast finite]
    yield undef:i32, %6
  }
  store.4 %0, %2 !0:9
  %7: i32 = atomic.add @table#1, 1:i32
  return
}

function @pick(%0: i32, %1: f32x3) -> f32 no_inline {
  %2: f32 = switch %0 {
    case 1 4294967295 {
      %3: f32 = extract.2 %1
      yield %3
    }
    default {
      return 0.0:f32
    }
  }
  return %2
}

function @elsewhere(%0: #0) exported
"#;

#[test]
fn text_round_trips() {
    let module = parse(MODULE).unwrap();
    verify(&module).unwrap();
    assert_eq!(print(&module), MODULE);
}

#[test]
fn truncated_text_is_an_error_or_a_module() {
    let errors = (0..MODULE.len()).filter(|&length| parse(&MODULE[..length]).is_err()).count();
    assert!(errors > MODULE.len() / 2);
}

#[test]
fn the_verifier_names_each_kind_of_fault() {
    let faults = [
        ("%1: i32 = iadd %0, 1:i64\n return", "do not suit `iadd`"),
        ("block ^0 {\n %1: i32 = not %0\n }\n %2: i32 = not %1\n return", "not a visible value"),
        ("%1: i32 = block ^0 {\n }\n return", "a yield's values"),
        ("block ^0 {\n }\n break ^0", "no enclosing block"),
        ("return %0", "function's result"),
        ("yield", "cannot yield"),
    ];
    for (body, complaint) in faults {
        let module = parse(&format!("function @f(%0: i32) {{\n {body}\n }}")).unwrap();
        let message = verify(&module).unwrap_err().message;
        assert!(message.contains(complaint), "{body}: {message}");
    }
}

const SHADER: &str = r#"struct #0 "Scene" { "turn": f32x2x2 ( row_major ), "tint": f32x3, "count": u32, "far": f32 ( offset = 64 ) }
shader frag 450 core vulkan ( early_fragment_tests )
  extension "GL_KHR_shader_subgroup_basic" require
  feedback ( xfb_buffer = 1, xfb_stride = 16 )
  subroutine_type "Shade" ( f32, ref.private<f32> ) -> void
  subroutine "flat" ( 0 ) index 3
  length i32 iadd ( constant 7, i32 -1 )
global @"": ref.constant<#0> ( block, std140, binding = 2 )
global @maps: ref.constant<[length 0 x sampler2DArrayShadow]> ( highp )
global @shade: ref.constant<subroutine0>

function @main(%0: usampler2DRect, %1: f32x2) {
  %2: u32x4 = texture.sample_lod_offset %0, %1, 0.0:f32, <1 2>:i32x2
  %3: f32 = glsl.dot %1, %1
  return
}
"#;

#[test]
fn a_shader_round_trips() {
    let module = parse(SHADER).unwrap();
    verify(&module).unwrap();
    assert_eq!(print(&module), SHADER);
    assert!(verify(&parse(&SHADER.replace("dot %1, %1", "dot %1")).unwrap()).is_err());
}

#[test]
fn block_members_are_placed_by_their_packing() {
    use cruller_ir::shader::{Packing, Rules};

    let module = parse(SHADER).unwrap();
    let offsets = |packing| {
        let members =
            Rules { packing, row_major: false }.members(&module.types, module.types.structs.keys().next().unwrap());
        members.iter().map(|member| member.offset).collect::<Vec<_>>()
    };
    assert_eq!(offsets(Packing::Std140), [0, 32, 44, 64]);
    assert_eq!(offsets(Packing::Std430), [0, 16, 28, 64]);
}

#[test]
fn a_global_is_declared_once_and_before_its_use() {
    let (global, user) = ("global @g: ptr.global\n", "function @f() {\n store.4 @g, 1:i32\n return\n }\n");
    assert!(parse(&[global, user].concat()).is_ok());
    assert!(parse(&[user, global].concat()).unwrap_err().message.contains("declared before"));
    assert!(parse(&[global, user, global].concat()).unwrap_err().message.contains("defined twice"));
}
