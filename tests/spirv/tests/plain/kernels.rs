//! Kernels that have been through SPIR-V compute what their source does.

use cruller_kernel::spirv::specialize;
use cruller_kernel::{Compiled, Options, Source};
use cruller_spirv_tests::{kernels_from_spirv, kernels_to_spirv, run_kernel, samples};
use spirv::{Decoration, LinkageType, Op};

use crate::{assemble, instructions};

#[test]
fn samples_give_the_same_results_and_survive_a_binary() {
    for sample in samples("kernels") {
        let (program, expected) = (sample.build(), run_kernel(&sample.build(), "reference"));
        sample.check_start(&expected);
        let again = Compiled::from_binary(&kernels_from_spirv(&kernels_to_spirv(&program)).unwrap().binary()).unwrap();
        assert_eq!(run_kernel(&again, "reference"), expected, "{}", sample.name());
    }
}

#[test]
fn a_specialization_constant_takes_the_value_given() {
    let mut sample = samples("kernels").remove(0);
    sample.text = "kernel void run(global uint *words) { *words = 1234; }".into();
    let module = kernels_to_spirv(&sample.build());
    let mut all = instructions(&module);
    let at = all.iter().position(|it| it.0 == Op::Constant && it.1[2] == 1234).unwrap();
    all[at].0 = Op::SpecConstant;
    all.insert(at, (Op::Decorate, vec![all[at].1[1], Decoration::SpecId as u32, 7]));
    let module = assemble(&module, &all);

    let changed = specialize(&module, 7, &99u32.to_le_bytes()).unwrap().unwrap();
    assert_eq!([&module, &changed].map(|it| run_kernel(&kernels_from_spirv(it).unwrap(), "reference")[0]), [1234, 99]);
    assert_eq!(specialize(&module, 8, &[0; 4]).unwrap(), None);
    assert!(specialize(&module, 7, &[0; 8]).is_err());
}

#[test]
fn a_struct_is_copied_to_another_of_its_shape() {
    let mut sample = samples("kernels").remove(0);
    sample.text = "kernel void run(global uint *words) { *words = 1234; }".into();
    let mut module = kernels_to_spirv(&sample.build());
    let mut all = instructions(&module);
    let bound = u32::from_le_bytes(module[12..16].try_into().unwrap());
    let [from, to, other, original, copy, member, bound] = std::array::from_fn(|index| bound + index as u32);
    module[12..16].copy_from_slice(&bound.to_le_bytes());

    let at = all.iter().position(|it| it.0 == Op::Constant && it.1[2] == 1234).unwrap() + 1;
    let [uint, constant] = [all[at - 1].1[0], all[at - 1].1[1]];
    let declarations = [
        (Op::TypeStruct, vec![from, uint, uint]),
        (Op::TypeStruct, vec![to, uint, uint]),
        (Op::Constant, vec![uint, other, 77]),
        (Op::ConstantComposite, vec![from, original, constant, other]),
    ];
    all.splice(at..at, declarations);
    let at = all.iter().position(|it| it.0 == Op::Store).unwrap();
    all[at].1[1] = member;
    all.splice(
        at..at,
        [(Op::CopyLogical, vec![to, copy, original]), (Op::CompositeExtract, vec![uint, member, copy, 1])],
    );
    assert_eq!(run_kernel(&kernels_from_spirv(&assemble(&module, &all)).unwrap(), "reference")[0], 77);
}

#[test]
fn vectors_are_made_of_scalars_as_llvm_spirv_wants() {
    let mut sample = samples("kernels").remove(0);
    sample.text = "kernel void run(global float4 *out, float3 a, float b) { *out = (float4)(a, b); }".into();
    let all = instructions(&kernels_to_spirv(&sample.build()));
    let lengths = all.iter().filter(|it| it.0 == Op::CompositeConstruct).map(|it| it.1.len() - 2);
    assert_eq!(lengths.collect::<Vec<_>>(), [4]);
}

#[test]
fn what_a_whole_program_uses_must_be_defined() {
    let text = "constant int table[] = {3, 4}; kernel void run(global int *words) { *words = table[*words]; }";
    let module = kernels_to_spirv(&Compiled::build(Source::opencl_c(text), &Options::default()).unwrap());
    let (mut without_body, mut importing) = (instructions(&module), instructions(&module));
    let find = |op| instructions(&module).iter().position(|it| it.0 == op).unwrap();
    without_body.drain(find(Op::Label)..find(Op::FunctionEnd));
    let (table, name) = (importing[find(Op::Variable)].1[1], u32::from(b'n'));
    importing
        .insert(0, (Op::Decorate, vec![table, Decoration::LinkageAttributes as u32, name, LinkageType::Import as u32]));
    for part in [without_body, importing].map(|all| assemble(&module, &all)) {
        assert!(Compiled::compile(Source::spirv(&part), &Options::default()).is_ok());
        let error = kernels_from_spirv(&part).err().unwrap().to_string();
        assert!(error.contains("is used but never defined"), "{error}");
    }
}
