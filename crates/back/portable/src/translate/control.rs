//! Regions become blocks, and the results and parameters of constructs become those blocks' parameters.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self as clif, Block, BlockArg, ExtFuncData, InstBuilder, TrapCode, UserExternalName};
use cruller_ir::{EntityRef, FunctionId, Node, Op, Region, Target, Value};
use smallvec::SmallVec;

use super::operand::{Kind, Operand};
use super::{Translator, signature};

impl Translator<'_> {
    pub(super) fn body(&mut self) {
        let entry = self.block_for(self.function.params());
        self.enter(entry);
        self.region(self.function.body, None);
    }

    pub(super) fn new_block(&mut self) -> Block {
        self.cursor.func.dfg.make_block()
    }

    /// Goes on writing in a block that is still empty.
    pub(super) fn enter(&mut self, block: Block) {
        self.cursor.func.layout.append_block(block);
        self.cursor.goto_bottom(block);
    }

    pub(super) fn add_parameter(&mut self, block: Block, kind: Kind) -> Operand {
        self.by_part(kind, |this, _| this.cursor.func.dfg.append_block_param(block, kind.register()))
    }

    /// A block whose parameters are these values.
    fn block_for(&mut self, values: &[Value]) -> Block {
        let block = self.new_block();
        for &value in values {
            self.operands[value] = Some(self.add_parameter(block, Kind::of(self.function.ty(value))));
        }
        block
    }

    pub(super) fn jump(&mut self, block: Block, operands: &[Operand]) {
        let registers = operands.iter().flat_map(Operand::registers);
        let args: SmallVec<[BlockArg; 8]> = registers.map(|&register| register.into()).collect();
        self.cursor.ins().jump(block, &args);
    }

    fn jump_with(&mut self, block: Block, values: &[Value]) {
        let operands: SmallVec<[Operand; 4]> = values.iter().map(|&value| self.operand(value)).collect();
        self.jump(block, &operands);
    }

    /// Ends the block, and gives the two that control may go to: if the condition holds, and if not.
    pub(super) fn fork(&mut self, condition: Operand) -> [Block; 2] {
        let [then, otherwise] = [self.new_block(), self.new_block()];
        self.cursor.ins().brif(condition.value(), then, &[], otherwise, &[]);
        [then, otherwise]
    }

    fn region(&mut self, region: Region, on_yield: Option<Block>) {
        self.nodes(region);
        let exit = &self.function[region].exit;
        match exit.target {
            Target::Yield => self.jump_with(on_yield.expect("a body never yields"), &exit.values),
            Target::Break(label) => self.jump_with(self.ends[label].expect("the construct is open"), &exit.values),
            Target::Return => _ = self.cursor.ins().return_(&[]),
            Target::Unreachable => _ = self.cursor.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    pub(super) fn construct(&mut self, node: &Node) {
        let (function, label) = (self.function, node.op.label().expect("the op is a construct"));
        let (regions, end) = (&function[label].regions, self.block_for(&function[label].results));
        self.ends[label] = Some(end);
        match node.op {
            Op::Block(_) => self.region(regions[0], Some(end)),
            Op::Loop(_) => {
                let head = self.block_for(&function[regions[0]].params);
                self.jump_with(head, &node.args);
                self.enter(head);
                self.region(regions[0], Some(head));
            }
            _ => {
                let arms: SmallVec<[Block; 2]> = regions.iter().map(|_| self.new_block()).collect();
                match node.op {
                    Op::If(_) => self.branch(node.args[0], [arms[0], arms[1]]),
                    _ => self.switch(node.args[0], &function[label].cases, &arms),
                }
                for (&arm, &region) in arms.iter().zip(regions) {
                    self.enter(arm);
                    self.region(region, Some(end));
                }
            }
        }
        self.enter(end);
    }

    fn branch(&mut self, condition: Value, [then, otherwise]: [Block; 2]) {
        let node = &self.function[condition];
        if node.op == Op::Not {
            return self.branch(node.args[0], [otherwise, then]);
        }
        let condition = self.operand(condition);
        self.cursor.ins().brif(condition.value(), then, &[], otherwise, &[]);
    }

    fn switch(&mut self, selector: Value, cases: &[(u64, u32)], arms: &[Block]) {
        let mut cases: Vec<(u64, Block)> = cases.iter().map(|&(bits, arm)| (bits, arms[arm as usize])).collect();
        cases.sort_unstable();
        let selector = self.operand(selector);
        let selector = self.extend(Op::ZExt, selector);
        self.search(selector, &cases, arms[arms.len() - 1]);
    }

    /// A binary search among sorted cases.
    fn search(&mut self, selector: Operand, cases: &[(u64, Block)], default: Block) {
        match *cases {
            [] => self.jump(default, &[]),
            [(bits, arm)] => {
                let is_equal = self.with(Op::IEq, selector, bits);
                self.cursor.ins().brif(is_equal.value(), arm, &[], default, &[]);
            }
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let is_low = self.with(Op::ULt, selector, high[0].0);
                for (block, half) in self.fork(is_low).into_iter().zip([low, high]) {
                    self.enter(block);
                    self.search(selector, half, default);
                }
            }
        }
    }

    pub(super) fn call(&mut self, callee: FunctionId, args: &[Value]) {
        let args: SmallVec<[clif::Value; 4]> = args.iter().map(|&arg| self.operand(arg).value()).collect();
        let output = &mut *self.cursor.func;
        let name = output.declare_imported_user_function(UserExternalName::new(0, callee.index() as u32));
        let signature = output.import_signature(signature(&self.module[callee], self.isa));
        let data = ExtFuncData { name: clif::ExternalName::User(name), signature, colocated: true, patchable: false };
        let callee = output.import_function(data);
        self.cursor.ins().call(callee, &args);
    }
}
