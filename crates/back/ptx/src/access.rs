//! What can be said of each access to memory: its base and alignment, and whether anything writes what it reads.

use cruller_ir::kernel::{Argument, ArgumentKind, ImageField, Qualifiers};
use cruller_ir::{Atomic, EntitySet, Flags, Function, Module, Op, Region, SecondaryMap, Space, Target, Type, Value};
use cruller_opt::Roots;

use crate::ArgumentFacts;

/// The bytes of the widest access.
pub(crate) const WIDEST: u32 = 16;

pub(crate) struct Accesses<'a> {
    function: &'a Function,
    roots: Roots,
    /// How many of a value's low bits are known to be zero.
    zeros: SecondaryMap<Value, u32>,
    written: EntitySet<Value>,
    /// Something writes to global memory through a pointer with no known root.
    writes_anywhere: bool,
}

impl<'a> Accesses<'a> {
    pub fn new(module: &Module, function: &'a Function, arguments: &[ArgumentFacts]) -> Self {
        let roots = Roots::new(&module.types, function);
        let mut this =
            Self { function, roots, zeros: SecondaryMap::new(), written: EntitySet::new(), writes_anywhere: false };
        for (value, node) in &function.nodes {
            this.zeros[value] = match node.op {
                Op::Const(bits) => bits.trailing_zeros(),
                Op::Global(_) if node.ty == Type::Ptr(Space::Local) => WIDEST.ilog2(),
                Op::Global(id) => module[id].align.max(1).ilog2(),
                _ => 0,
            };
        }
        for (&param, _) in function.params().iter().zip(arguments).filter(|(_, facts)| facts.is_aligned) {
            this.zeros[param] = WIDEST.ilog2();
        }
        function.walk(function.body, &mut |value| this.visit(value));
        this
    }

    /// A loop's parameter that moves by a step keeps the alignment that both that and its start have.
    fn visit_loop(&mut self, initial: &[Value], body: Region) {
        let (function, body) = (self.function, &self.function[body]);
        let carried = body.params.iter().zip(initial).zip(&body.exit.values);
        for ((&param, &initial), &next) in carried.filter(|_| body.exit.target == Target::Yield) {
            if let (Op::IAdd | Op::PtrAdd, &[from, step]) = (function[next].op, &function[next].args[..])
                && from == param
            {
                self.zeros[param] = self.zeros[initial].min(self.zeros[step]);
            }
        }
    }

    fn visit(&mut self, value: Value) {
        let node = &self.function[value];
        if let Op::Loop(label) = node.op {
            return self.visit_loop(&node.args, self.function[label].regions[0]);
        }
        let zeros = |index: usize| self.zeros[node.args[index]];
        self.zeros[value] = match node.op {
            Op::IAdd | Op::ISub | Op::Or | Op::PtrAdd => zeros(0).min(zeros(1)),
            Op::Select => zeros(1).min(zeros(2)),
            Op::And => zeros(0).max(zeros(1)),
            Op::IMul => (zeros(0) + zeros(1)).min(u64::BITS),
            Op::Shl => {
                let count = self.function.as_constant(node.args[1]).unwrap_or(0) as u32 % (node.ty.bytes() * 8);
                (zeros(0) + count).min(u64::BITS)
            }
            Op::SExt | Op::ZExt | Op::Trunc => zeros(0),
            Op::Alloca(_, align) => align.max(1).ilog2(),
            _ => 0,
        };
        match node.op {
            Op::Atomic(Atomic::Load) => {}
            Op::Store(_) | Op::Atomic(_) => match self.roots.origin(node.args[0]) {
                Some(origin) if matches!(origin.space, Space::Private | Space::Local) => {}
                _ => match self.roots.root(node.args[0]) {
                    Some(root) => _ = self.written.insert(root),
                    None => self.writes_anywhere = true,
                },
            },
            Op::Call(_) => self.writes_anywhere = true,
            _ => {}
        }
    }

    /// An address as a base and the constant that an instruction can add to it.
    pub fn split(&self, mut address: Value) -> (Value, i32) {
        let mut offset = 0_i32;
        while let (Op::PtrAdd, &[base, step]) = (self.function[address].op, &self.function[address].args[..])
            && let Some(sum) = self.function.as_signed(step).and_then(|step| offset.checked_add(step.try_into().ok()?))
        {
            (address, offset) = (base, sum);
        }
        (address, offset)
    }

    /// Of a load or store, up to [`WIDEST`].
    pub fn alignment(&self, access: Value) -> u32 {
        let node = &self.function[access];
        let declared = if let Op::Load(align) | Op::Store(align) = node.op { align } else { 1 };
        declared.max(1 << self.zeros[node.args[0]].min(WIDEST.ilog2())).min(WIDEST)
    }

    /// The kernel's argument that a value is, with its index.
    pub fn argument(&self, value: Value) -> Option<(usize, &'a Argument)> {
        let kernel =
            self.function.kernel.as_ref().filter(|_| self.function[value].op == Op::Param(self.function.body))?;
        let index = self.function.params().iter().position(|&param| param == value)?;
        Some((index, &kernel.arguments[index]))
    }

    /// Whether the kernel may write to the memory of a parameter.
    pub fn may_write(&self, param: Value) -> bool {
        match self.argument(param) {
            Some((_, argument)) if argument.kind.is_image() => argument.qualifiers.contains(Qualifiers::WRITE),
            _ => self.written.contains(param) || self.writes_anywhere && self.roots.has_escaped(param),
        }
    }

    /// Whether a load is from global memory that stays the same for the whole launch.
    pub fn is_read_only(&self, load: Value) -> bool {
        let (function, mut address) = (self.function, self.function[load].args[0]);
        if function[load].flags.contains(Flags::VOLATILE) {
            return false;
        }
        let Some(root) = self.roots.root(address) else {
            while function[address].op == Op::PtrAdd {
                address = function[address].args[0];
            }
            let is_read_image = |image| self.argument(image).is_some() && !self.may_write(image);
            return function[address].op == Op::Image(ImageField::Data) && is_read_image(function[address].args[0]);
        };
        let is_buffer = self.argument(root).is_some_and(|(_, argument)| argument.kind == ArgumentKind::Pointer);
        match function.ty(root) {
            Type::Ptr(Space::Constant) => is_buffer || matches!(function[root].op, Op::Global(_)),
            Type::Ptr(Space::Global) => {
                is_buffer && function[root].flags.contains(Flags::RESTRICT) && !self.may_write(root)
            }
            _ => false,
        }
    }
}
