//! The parameters of a kernel, and calls between functions.
//!
//! A function takes all its arguments in one array and gives its result in another, eight bytes to a lane.

use cruller_ir::kernel::{ArgumentKind, ImageDescriptor};
use cruller_ir::{FunctionId, Space, Type, Value};

use super::operand::{Class, Operand};
use super::{Emitter, Unit};
use crate::LaunchWords;
use crate::access::WIDEST;

const SLOT: usize = 8;

fn slots(name: &str, lanes: usize) -> String {
    format!(".param .align {SLOT} .b8 {name}[{}]", SLOT * lanes.max(1))
}

impl Unit<'_> {
    /// The declarations of the arrays for a function's result and arguments.
    fn arrays(&self, id: FunctionId, [result, arguments]: [&str; 2]) -> [String; 2] {
        let function = &self.module[id];
        let lanes = function.params().iter().map(|&param| usize::from(function.ty(param).lanes())).sum();
        [slots(result, function.result.lanes().into()), slots(arguments, lanes)]
    }

    pub(super) fn function_head(&self, id: FunctionId) -> String {
        let [result, arguments] = self.arrays(id, ["$result", "$arguments"]);
        format!(".func ({result}) {}${id}({arguments})", self.entry)
    }
}

impl Emitter<'_> {
    pub(super) fn entry_head(&self) -> String {
        let arguments = self.function.params().iter().filter_map(|&param| self.accesses.argument(param));
        let mut parameters = Vec::from_iter(arguments.map(|(index, argument)| {
            let (size, align) = match argument.kind {
                ArgumentKind::Value | ArgumentKind::Struct => (argument.size.max(1), argument.align.clamp(1, WIDEST)),
                ArgumentKind::Pointer => (8, 8),
                ArgumentKind::Sampler => (4, 4),
                _ => (size_of::<ImageDescriptor>() as u32, 8),
            };
            format!("\n\t.param .align {align} .b8 $argument{index}[{size}]")
        }));
        if self.reads_launch_words {
            parameters.push(format!("\n\t.param .align 8 .b8 $launch[{}]", size_of::<LaunchWords>()));
        }
        let [x, y, z] = self.unit.specialization.block();
        format!(".visible .entry {}({}\n)\n.reqntid {x}, {y}, {z}", self.unit.entry, parameters.join(","))
    }

    pub(super) fn receive_kernel_arguments(&mut self) {
        for &param in self.function.params() {
            let Some((index, argument)) = self.accesses.argument(param) else { continue };
            let (ty, lanes) = (self.function.ty(param), self.lanes(&[param]));
            if argument.kind == ArgumentKind::Struct || argument.kind.is_image() {
                emit!(self, "cvta.param.u64 {}, $argument{index}", lanes[0]);
                continue;
            }
            let bytes = ty.with_lanes(1).bytes() as usize;
            for (lane, to) in lanes.iter().enumerate() {
                emit!(self, "ld.param.u{} {to}, [$argument{index}+{}]", bytes * 8, lane * bytes);
            }
            if ty == Type::Ptr(Space::Local) {
                let start = self.compute(Class::Double, "mov.u64", format_args!("$shared"));
                emit!(self, "add.s64 {0}, {0}, {start}", lanes[0]);
            }
        }
    }

    pub(super) fn receive_arguments(&mut self) {
        self.read_slots("$arguments", self.function.params());
    }

    pub(super) fn give_result(&mut self, values: &[Value]) {
        self.write_slots("$result", values);
        emit!(self, "ret");
    }

    pub(super) fn call(&mut self, value: Value, callee: FunctionId) {
        let node = &self.function[value];
        let [result, arguments] = self.unit.arrays(callee, ["$taken", "$given"]);
        emit!(self, "{{ {result}; {arguments}");
        self.write_slots("$given", &node.args);
        emit!(self, "call ($taken), {}${callee}, ($given)", self.unit.entry);
        if node.ty != Type::Void {
            self.read_slots("$taken", &[value]);
        }
        self.text += "\t}\n";
    }

    fn write_slots(&mut self, array: &str, values: &[Value]) {
        for (slot, mut from) in self.lanes(values).into_iter().enumerate() {
            if from.class() == Class::Predicate {
                from = self.compute(Class::Word, "selp.b32", format_args!("1, 0, {from}"));
            }
            emit!(self, "st.param.{} [{array}+{}], {from}", from.class(), slot * SLOT);
        }
    }

    fn read_slots(&mut self, array: &str, values: &[Value]) {
        for (slot, to) in self.lanes(values).into_iter().enumerate() {
            if let Operand::Register(Class::Predicate, _) = to {
                let word = self.compute(Class::Word, "ld.param.b32", format_args!("[{array}+{}]", slot * SLOT));
                emit!(self, "setp.ne.b32 {to}, {word}, 0");
            } else {
                emit!(self, "ld.param.{} {to}, [{array}+{}]", to.class(), slot * SLOT);
            }
        }
    }
}
