//! What a module shows to the runtime and the linker.

use cruller_ir::kernel::{ArgumentKind, Qualifiers};
use cruller_opencl_c::Options;

use crate::build;

#[test]
fn a_kernel_describes_its_arguments() {
    let source = "typedef struct { char c; double d; } pair; typedef float real;
        __attribute__((reqd_work_group_size(8, 4, 1))) kernel void k(global const volatile real *restrict a,
            unsigned short b, float3 c, pair d, write_only image2d_t e, sampler_t f, local int g[]) {}";
    let module = build(source, &Options::default()).result.unwrap();
    let kernel = module.kernels().next().unwrap().1.kernel.as_ref().unwrap();
    let found: Vec<_> = kernel.arguments.iter().map(|it| (&*it.type_name, it.kind, it.size, it.qualifiers)).collect();
    let expected = [
        ("real*", ArgumentKind::Pointer, 8, Qualifiers::CONST | Qualifiers::VOLATILE | Qualifiers::RESTRICT),
        ("ushort", ArgumentKind::Value, 2, Qualifiers::empty()),
        ("float3", ArgumentKind::Value, 16, Qualifiers::empty()),
        ("pair", ArgumentKind::Struct, 16, Qualifiers::empty()),
        ("image2d_t", ArgumentKind::Image2d, 8, Qualifiers::WRITE),
        ("sampler_t", ArgumentKind::Sampler, 4, Qualifiers::empty()),
        ("int*", ArgumentKind::Pointer, 8, Qualifiers::empty()),
    ];
    assert_eq!(found, expected);
    assert_eq!(kernel.required_group_size, Some([8, 4, 1]));
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,4,1)");
}

#[test]
fn only_a_linkable_module_keeps_what_no_kernel_uses_or_lacks_a_definition() {
    let source = "int unused(int x) { return x; } static void hidden(void) {} int elsewhere(void);
        kernel void k(global int *p) { *p = elsewhere(); }";
    assert!(build(source, &Options::default()).log.contains("`elsewhere` is called but never defined"));
    let module = build(source, &Options { linkable: true, ..Options::default() }).result.unwrap();
    let functions: Vec<_> = module.functions.values().map(|it| (&*it.name, it.is_defined)).collect();
    assert_eq!(functions, [("unused", true), ("k", true), ("elsewhere", false)]);
}
