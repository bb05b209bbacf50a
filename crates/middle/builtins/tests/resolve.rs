//! Overload resolution, with clang's answers as the expected ones.

use cruller_builtins::Scalar::{Char, Double, Float, Int, Short, Uchar, Uint};
use cruller_builtins::{Body, Options, Pointee, Scalar, Space, Type, exists, instances, resolve};

fn one(scalar: Scalar) -> Type {
    Type::Number(scalar, 1)
}

fn pointer(space: Space, scalar: Scalar) -> Type {
    Type::Pointer(space, Pointee::Number(scalar, 1))
}

fn outcome(name: &str, arguments: &[Type]) -> String {
    resolve(name, arguments, Options::default()).map_or_else(|mismatch| mismatch.message, |found| found.to_string())
}

#[test]
fn arguments_convert_as_in_clang() {
    let float4 = Type::Number(Float, 4);
    let cases: &[(&str, &[Type], &str)] = &[
        ("max", &[one(Char), one(Char)], "char max(char, char)"),
        ("mul24", &[one(Uchar), one(Short)], "int mul24(int, int)"),
        ("pow", &[one(Float), one(Int)], "float pow(float, float)"),
        ("pow", &[float4, one(Float)], "float4 pow(float4, float4)"),
        ("clamp", &[float4, one(Int), one(Double)], "float4 clamp(float4, float, float)"),
        ("native_sqrt", &[one(Int)], "float native_sqrt(float)"),
        ("get_global_id", &[one(Int)], "ulong get_global_id(uint)"),
        ("convert_uchar4_sat_rte", &[float4], "uchar4 convert_uchar4_sat_rte(float4)"),
        ("vload3", &[one(Int), pointer(Space::Constant, Short)], "short3 vload3(ulong, constant short *)"),
        ("atomic_add", &[pointer(Space::Local, Uint), one(Int)], "uint atomic_add(local uint *, uint)"),
        ("atomic_load", &[pointer(Space::Private, Int)], "int atomic_load(generic int *)"),
        ("frexp", &[one(Float), pointer(Space::Global, Uint)], "float frexp(float, global int *)"),
    ];
    for &(name, arguments, expected) in cases {
        assert_eq!(outcome(name, arguments), expected);
    }
}

#[test]
fn mismatches_say_why() {
    let cases: &[(&str, &[Type], &str)] = &[
        ("max", &[one(Int), one(Uint)], "the call `max(int, uint)` is ambiguous"),
        ("sqrt", &[one(Int)], "the call `sqrt(int)` is ambiguous"),
        ("sqrt", &[Type::Number(Int, 2)], "no overload matches the call `sqrt(int2)`"),
        ("sqrt", &[], "`sqrt` takes 1 argument, not 0"),
        ("read_imagef", &[one(Int)], "`read_imagef` takes 2 or 3 arguments, not 1"),
        ("sine", &[one(Float)], "there is no builtin called `sine`"),
    ];
    for &(name, arguments, expected) in cases {
        assert_eq!(outcome(name, arguments), expected);
    }
    let mismatch = resolve("max", &[one(Int), one(Uint)], Options::default()).unwrap_err();
    let rivals: Vec<_> = mismatch.candidates.iter().map(ToString::to_string).collect();
    assert_eq!(rivals, ["int max(int, int)", "uint max(uint, uint)"]);
    assert!(exists("vstorea_half3_rtz") && !exists("convert_float_sat"));
}

#[test]
fn relaxed_maths_picks_another_body() {
    let body = |relaxed_math| resolve("rsqrt", &[one(Float)], Options { relaxed_math }).unwrap().body();
    assert_eq!(body(true), Body::Op("fast_rsqrt".into()));
    assert!(matches!(body(false), Body::Text(_)));
}

#[test]
fn every_overload_can_be_reached_and_expanded() {
    for instance in instances() {
        let parameters: Vec<_> = instance.parameters().collect();
        let reaches = |relaxed_math| resolve(instance.name(), &parameters, Options { relaxed_math }) == Ok(instance);
        assert!(reaches(false) || reaches(true), "{instance}");
        let (Body::Op(text) | Body::Text(text)) = instance.body();
        assert!(!text.contains('$'), "{text}");
    }
}
