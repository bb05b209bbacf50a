//! Functions: their signatures, calls, and the graph of their blocks.

use cruller_ir::shader::Intrinsic;
use cruller_ir::{
    Exit, FlowBlock, Function, Inline, JumpTable, Label, Op, Region, Space, Type, Unroll, Values, structurize,
};
use rustc_hash::FxHashMap;
use spirv::{FunctionControl, LoopControl, Op as S};

use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::reader::Reader;
use crate::words::{Id, Instruction, Operands};

impl Reader<'_, '_> {
    /// A kernel's aggregate is passed as its leaves, and returned through a pointer before the other parameters.
    pub fn signature(&mut self, body: &[Instruction]) -> Result<Function> {
        let [result, id, control] = body[0].operands.first()?;
        // glslang spells the parameters' types after the name.
        let name = self.index.name((id, None)).split('(').next().filter(|name| !name.is_empty());
        let mut function =
            Function::declare(name.map_or_else(|| format!("function{id}"), str::to_owned), &[], self.ty(result)?);
        if self.declared(result)?.is_flattened() {
            function.add_param(function.body, Type::Ptr(Space::Private));
        }
        for [ty, id] in self.parameters(id)? {
            for (ty, _) in self.leaves(ty)? {
                let param = function.add_param(function.body, ty);
                function[param].flags = self.flags(id, ty);
            }
        }
        if control & FunctionControl::DONT_INLINE.bits() != 0 && !self.is_kernel() {
            function.inline = Inline::Never;
        }
        if self.is_kernel() {
            self.link_function(id, &mut function)?;
        } else if matches!(function.result, Type::Ref(_)) || self.module.types.holds_handles(function.result) {
            refuse!("a function cannot return a pointer or a handle");
        } else if function.name == "main" {
            function.name.push('_');
        }
        Ok(function)
    }
}

/// The blocks of one function.
#[derive(Default)]
struct Graph<'a> {
    /// The instructions after each `OpLabel`.
    blocks: FxHashMap<Id, &'a [Instruction<'a>]>,
    /// What the jump from one block to another gives the phis there.
    arguments: FxHashMap<(Id, Id), Vec<Id>>,
    /// Each block's label, and whether a jump to it has been read.
    labels: FxHashMap<Id, (Label, bool)>,
    /// Taking blocks as jumps reach them puts each after those that dominate it, and leaves out the unreachable.
    unread: Vec<Id>,
}

impl<'a> Graph<'a> {
    fn new(instructions: &'a [Instruction<'a>]) -> Result<Self> {
        let mut graph = Self::default();
        for block in instructions.chunk_by(|_, next| next.op != S::Label).filter(|block| block[0].op == S::Label) {
            let id = block[0].operands.at(0)?;
            if graph.blocks.insert(id, &block[1..]).is_some() {
                return Err(block[0].blame(format!("%{id} is defined twice").into()));
            }
            for (phi, count) in phis(block).zip(0..) {
                for &[value, from] in phi.operands.take::<2>()?.1.0.as_chunks().0 {
                    // LLVM names a block once for each case that leads here.
                    let given = graph.arguments.entry((from, id)).or_default();
                    given.extend((given.len() == count).then_some(value));
                }
            }
        }
        Ok(graph)
    }

    fn label(&mut self, function: &mut Function, block: Id) -> &mut (Label, bool) {
        self.labels.entry(block).or_insert_with(|| (function.add_label(), false))
    }

    fn reach(&mut self, function: &mut Function, block: Id) -> Label {
        let (label, was_reached) = *self.label(function, block);
        if !was_reached {
            self.labels.insert(block, (label, true));
            self.unread.push(block);
        }
        label
    }
}

fn phis<'a>(block: &'a [Instruction<'a>]) -> impl Iterator<Item = &'a Instruction<'a>> {
    let is_early = |it: &&Instruction| matches!(it.op, S::Label | S::Phi | S::Line | S::NoLine | S::ExtInst);
    block.iter().take_while(is_early).filter(|it| it.op == S::Phi)
}

impl<'a> Body<'_, 'a, '_> {
    pub fn read(mut self, instructions: &'a [Instruction<'a>]) -> Result<Function> {
        let [result, id] = instructions[0].operands.first()?;
        let params = Values::from_slice(self.b.params());
        let mut params = &params[usize::from(self.reader.declared(result)?.is_flattened())..];
        for [ty, id] in self.reader.parameters(id)? {
            let item = self.gather(id, ty, &mut params)?;
            let item = if self.reader.is_kernel() {
                self.kernel_parameter(id, ty, item)?
            } else {
                self.shader_parameter(ty, item)?
            };
            self.define(id, item, ty)?;
        }

        if self.b.name == "main" && !self.reader.is_kernel() {
            self.initialize_outputs()?;
        }

        let mut graph = Graph::new(instructions)?;
        let entry = instructions.iter().find(|it| it.op == S::Label).map_or(Ok(0), |it| it.operands.at(0))?;
        graph.reach(&mut self.b, entry);
        let mut blocks = Vec::new();
        while let Some(block) = graph.unread.pop() {
            blocks.push(self.block(&mut graph, block, result)?);
        }
        if !self.b[blocks[0].region].params.is_empty() {
            refuse!("the first block has a phi");
        }
        structurize(&mut self.b, &blocks).map_err(|error| error.to_string())?;
        Ok(self.b.finish(Exit::unreachable()))
    }

    fn block(&mut self, graph: &mut Graph<'a>, id: Id, result: Id) -> Result<FlowBlock> {
        let Some(&instructions) = graph.blocks.get(&id) else { refuse!("%{id} is not a block of this function") };
        let (label, region) = (graph.label(&mut self.b, id).0, self.b.open(&[]));
        let mut flow = FlowBlock::new(label, region);
        for phi in phis(instructions) {
            self.phi(phi, region).map_err(|error| phi.blame(error))?;
        }
        for instruction in instructions {
            let exit = self.step(graph, &mut flow, (id, result), instruction);
            if let Some(exit) = exit.map_err(|error| instruction.blame(error))? {
                self.b.close(exit);
                return Ok(flow);
            }
        }
        refuse!("the block %{id} has no terminator")
    }

    fn phi(&mut self, phi: &Instruction, region: Region) -> Result<()> {
        let [ty, id] = phi.operands.first()?;
        let mut params = Values::new();
        for (ty, _) in self.reader.leaves(ty)? {
            self.check_choosable(ty)?;
            let param = self.b.add_param(region, ty);
            self.b[param].flags = self.reader.flags(id, ty);
            params.push(param);
        }
        let item = self.gather(id, ty, &mut &params[..])?;
        self.define(id, item, ty)
    }

    /// Reads an instruction of the block `from`, and gives the block's exit if it is the terminator.
    fn step(
        &mut self,
        graph: &mut Graph<'a>,
        flow: &mut FlowBlock,
        (from, result): (Id, Id),
        instruction: &Instruction<'a>,
    ) -> Result<Option<Exit>> {
        let operands = instruction.operands;
        match instruction.op {
            S::SelectionMerge => flow.merge = Some(graph.label(&mut self.b, operands.at(0)?).0),
            S::LoopMerge => {
                let [merge, continuing, control] = operands.first()?;
                [flow.merge, flow.continuing] =
                    [merge, continuing].map(|block| Some(graph.label(&mut self.b, block).0));
                let hints = [(LoopControl::UNROLL, Unroll::Always), (LoopControl::DONT_UNROLL, Unroll::Never)];
                flow.unroll =
                    hints.iter().find(|hint| control & hint.0.bits() != 0).map_or(Unroll::Auto, |hint| hint.1);
            }
            S::Branch => return self.jump(graph, from, operands.at(0)?).map(Some),
            S::BranchConditional => {
                let [condition, if_true, if_false] = operands.first()?;
                let condition = self.value(condition)?;
                let jumps = [self.jump(graph, from, if_true)?, self.jump(graph, from, if_false)?];
                return Ok(Some(self.b.branch(condition, jumps)));
            }
            S::Switch => return self.switch(graph, from, operands).map(Some),
            S::Return => return Ok(Some(Exit::returning(&[]))),
            S::ReturnValue if self.reader.declared(result)?.is_flattened() => {
                let (out, item) = (self.b.params()[0], self.item(operands.at(0)?)?);
                self.write(out, result, &item, None)?;
                return Ok(Some(Exit::returning(&[])));
            }
            S::ReturnValue => return Ok(Some(Exit::returning(&self.first::<1>(operands)?))),
            S::Kill | S::TerminateInvocation if !self.reader.is_kernel() => {
                self.b.emit(Op::Intrinsic(Intrinsic::Discard), Type::Void, &[]);
                return Ok(Some(Exit::unreachable()));
            }
            S::Unreachable => return Ok(Some(self.b.return_anything())),
            _ => self.instruction(instruction)?,
        }
        Ok(None)
    }

    fn jump(&mut self, graph: &mut Graph<'a>, from: Id, to: Id) -> Result<Exit> {
        let Some(&target) = graph.blocks.get(&to) else { refuse!("%{to} is not a block of this function") };
        let (mut values, given) = (Values::new(), graph.arguments.get(&(from, to)).map_or(&[][..], |ids| ids));
        for (index, phi) in phis(target).enumerate() {
            let Some(&id) = given.get(index) else {
                return Err(phi.blame(format!("it has no value for %{from}").into()));
            };
            values.extend(self.leaves_as(id, phi.operands.at(0)?).map_err(|error| phi.blame(error))?);
        }
        Ok(Exit::breaking(graph.reach(&mut self.b, to), &values))
    }

    fn switch(&mut self, graph: &mut Graph<'a>, from: Id, operands: Operands) -> Result<Exit> {
        let ([selector, default], table) = operands.take()?;
        let selector = self.value(selector)?;
        let scalar = self.b.ty(selector).scalar().ok_or("the selector is not a number")?;
        let width = scalar.bits().div_ceil(32) as usize;
        let rows = table.0.chunks_exact(width + 1);
        let table =
            JumpTable::new(rows.map(|row| (Operands(&row[..width]).number() & scalar.mask(), row[width])), default)?;
        let jumps = table.targets.iter().map(|&to| self.jump(graph, from, to)).collect::<Result<_>>()?;
        Ok(self.b.dispatch(selector, table, jumps))
    }

    pub fn call(&mut self, it: Computation) -> Result<Item> {
        let ([id], operands) = it.operands.take()?;
        let (callee, params) = (self.reader.function(id)?, self.reader.parameters(id)?);
        if params.len() != operands.0.len() {
            refuse!("the function takes {} arguments", params.len());
        }
        let out = self.reader.declared(it.result)?.is_flattened().then(|| self.allocate(it.result, 1)).transpose()?;
        let mut args: Values = out.into_iter().collect();
        for (&arg, [ty, _]) in operands.0.iter().zip(params) {
            match self.reader.points_to_handle(ty) {
                true => args.push(self.load(arg)?),
                false => args.extend(self.leaves_as(arg, ty)?),
            }
        }
        let result = self.b.emit(Op::Call(callee), it.ty, &args);
        out.map_or(Ok(result.into()), |out| self.fetch(out, it.result, None))
    }
}
