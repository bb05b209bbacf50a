//! Has Cranelift compile a function and what it calls, and joins them into one piece of code.

use std::sync::LazyLock;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cruller_ir::{EntityRef, FunctionId, Module};

use crate::translate::translate;
use crate::{Code, routines};

/// What a call puts on the stack besides the frame that Cranelift reports: the return address and the frame pointer.
const LINKAGE_BYTES: usize = 16;

/// This processor, with every extension that it has.
static HOST: LazyLock<OwnedTargetIsa> = LazyLock::new(|| {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [("opt_level", "none"), ("enable_verifier", verifies), ("unwind_info", "false")] {
        flags.set(name, value).expect("Cranelift has the setting");
    }
    let processor = cranelift_native::builder().expect("Cranelift knows this processor");
    processor.finish(settings::Flags::new(flags)).expect("the settings suit this processor")
});

pub fn link(module: &Module, entry: FunctionId) -> Code {
    let (isa, control) = (&**HOST, &mut ControlPlane::default());
    // Labels in the text are positions in this list, which grows as calls are found.
    let mut functions = vec![entry];
    let (mut text, mut frame_bytes) = (isa.text_section_builder(module.functions.len()), 0);
    let mut done = 0;
    while let Some(&id) = functions.get(done) {
        let mut context = Context::for_function(translate(module, id, isa));
        if let Err(error) = context.compile(isa, control) {
            panic!("Cranelift refuses `{}`: {:?}", module[id].name, error.inner);
        }
        let code = &context.compiled_code().expect("the function has been compiled").buffer;
        frame_bytes += LINKAGE_BYTES + code.frame_layout().expect("a function has a frame").frame_to_fp_offset as usize;
        let start = text.append(true, code.data(), code.alignment.max(isa.function_alignment().preferred), control);
        for relocation in code.relocs() {
            let place = start + u64::from(relocation.offset);
            match (&relocation.target, relocation.kind) {
                (FinalizedRelocTarget::ExternalName(ExternalName::User(name)), kind) => {
                    let callee = FunctionId::new(context.func.params.user_named_funcs()[*name].index as usize);
                    let label = functions.iter().position(|&known| known == callee).unwrap_or_else(|| {
                        functions.push(callee);
                        functions.len() - 1
                    });
                    let is_resolved = text.resolve_reloc(place, kind, relocation.addend, label);
                    assert!(is_resolved, "a call is relative");
                }
                (FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)), Reloc::Abs8) => {
                    text.write(place, &routines::address(*call).to_le_bytes());
                }
                other => panic!("Cranelift asks for the relocation {other:?}"),
            }
        }
        done += 1;
    }
    // The text wants every label that it was promised.
    (done..module.functions.len()).for_each(|_| _ = text.append(true, &[], 1, control));
    Code { bytes: text.finish(control), frame_bytes }
}
