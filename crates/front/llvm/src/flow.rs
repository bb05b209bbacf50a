//! The graph of a function's blocks: labels, phis and jumps.

use std::borrow::Cow;

use cruller_ir::{Exit, Flags, FlowBlock, Function, JumpTable, Label, Location, Region, Type, Values, structurize};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::body::Body;
use crate::reader::Signature;
use crate::tokens::{Cursor, Kind};
use crate::types::Ty;

const TERMINATORS: [&str; 4] = ["br", "switch", "ret", "unreachable"];

/// Gives what has no name the number that LLVM would.
#[derive(Default)]
struct Numbering(u64);

impl Numbering {
    fn name<'a>(&mut self, given: Option<&'a str>) -> Cow<'a, str> {
        let name = given.map_or_else(|| self.0.to_string().into(), Cow::from);
        self.0 = name.parse::<u32>().map_or(self.0, |number| u64::from(number) + 1);
        name
    }
}

struct Instruction<'a> {
    statement: Cursor<'a>,
    name: Option<Cow<'a, str>>,
    opcode: &'a str,
    operands: Cursor<'a>,
}

#[derive(Default)]
struct Block<'a> {
    phis: Vec<(Ty, Instruction<'a>)>,
    instructions: Vec<Instruction<'a>>,
    /// Set once a jump to it has been read.
    label: Option<Label>,
}

#[derive(Default)]
struct Graph<'a> {
    blocks: Vec<Block<'a>>,
    numbers: FxHashMap<Cow<'a, str>, usize>,
    /// The text of what the jump from one block to another gives each phi there.
    arguments: FxHashMap<(usize, usize), Vec<Cursor<'a>>>,
    /// Taking blocks as jumps reach them puts each after those that dominate it, and leaves out the unreachable.
    unread: Vec<(usize, Label)>,
}

impl Graph<'_> {
    fn find(&self, text: &mut Cursor) -> Result<usize> {
        let name = text.name(Kind::Local)?;
        Ok(*self.numbers.get(name).ok_or_else(|| format!("there is no block `%{name}`"))?)
    }

    fn target(&self, text: &mut Cursor) -> Result<usize> {
        text.eat(",");
        text.expect("label")?;
        self.find(text)
    }

    fn reach(&mut self, function: &mut Function, block: usize) -> Label {
        *self.blocks[block].label.get_or_insert_with(|| {
            let label = function.add_label();
            self.unread.push((block, label));
            label
        })
    }

    fn collect_arguments(&mut self) -> Result<()> {
        for (to, block) in self.blocks.iter().enumerate() {
            for (count, (_, phi)) in block.phis.iter().enumerate() {
                for mut item in phi.operands.items().filter(|item| item.peek().kind != Kind::Metadata) {
                    let pair = item.group("[", "]").map_err(|error| error.on(phi.statement))?;
                    let from = self.find(&mut pair.after(",").unwrap_or_default());
                    // A block is named once for each case that leads here.
                    let given = self.arguments.entry((from.map_err(|error| error.on(phi.statement))?, to)).or_default();
                    given.extend((given.len() == count).then_some(pair));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Body<'_, 'a, '_> {
    pub fn read(mut self, signature: &Signature<'a>, statements: &'a [Cursor<'a>]) -> Result<Function> {
        let (params, mut numbering) = (Values::from_slice(self.b.params()), Numbering::default());
        let mut params = params.into_iter().skip(matches!(signature.result, Ty::Aggregate(_)).into());
        for param in &signature.params {
            self.define(numbering.name(param.name), params.by_ref().take(param.ty.leaves()?.len()).collect())?;
        }
        let mut graph = Graph::default();
        for &statement in statements {
            self.sort(&mut graph, &mut numbering, statement).map_err(|error| error.on(statement))?;
        }
        graph.collect_arguments()?;
        if graph.blocks.first().is_none_or(|entry| !entry.phis.is_empty()) {
            refuse!("a function must start with a block that has no phi");
        }
        graph.reach(&mut self.b, 0);
        let mut blocks = Vec::new();
        while let Some((block, label)) = graph.unread.pop() {
            blocks.push(FlowBlock::new(label, self.block(&mut graph, block, &signature.result)?));
        }
        structurize(&mut self.b, &blocks).map_err(|error| error.to_string())?;
        Ok(self.b.finish(Exit::unreachable()))
    }

    /// Adds a statement to its block.
    fn sort(&mut self, graph: &mut Graph<'a>, numbering: &mut Numbering, statement: Cursor<'a>) -> Result<()> {
        let (first, mut operands) = (statement.peek(), statement);
        if first.word().starts_with("#dbg_") {
            return Ok(());
        }
        let has_ended = |block: &Block| block.instructions.last().is_some_and(|it| TERMINATORS.contains(&it.opcode));
        let label = (first.kind == Kind::Label).then_some(first.text);
        if label.is_some() || graph.blocks.last().is_none_or(has_ended) {
            if graph.numbers.insert(numbering.name(label), graph.blocks.len()).is_some() {
                refuse!("two blocks have this name");
            }
            graph.blocks.push(Block::default());
        }
        let (None, Some(block)) = (label, graph.blocks.last_mut()) else { return Ok(()) };
        let name = (first.kind == Kind::Local).then(|| numbering.name(Some(operands.take().text)));
        if name.is_some() {
            operands.expect("=")?;
        }
        let opcode = operands.take().text;
        if opcode == "phi" {
            Self::modifiers(&mut operands);
            block.phis.push((self.reader.ty(&mut operands)?, Instruction { statement, name, opcode, operands }));
        } else {
            block.instructions.push(Instruction { statement, name, opcode, operands });
        }
        Ok(())
    }

    fn block(&mut self, graph: &mut Graph<'a>, block: usize, result: &Ty) -> Result<Region> {
        let region = self.b.open(&[]);
        for (ty, phi) in &graph.blocks[block].phis {
            let params = ty.leaf_types()?.into_iter().map(|ty| self.b.add_param(region, ty)).collect();
            self.define(phi.name.clone().unwrap_or_default(), params).map_err(|error| error.on(phi.statement))?;
        }
        for Instruction { statement, name, opcode, mut operands } in
            std::mem::take(&mut graph.blocks[block].instructions)
        {
            (self.b.location, self.b.flags) = (Location::new(0, statement.peek().line), Flags::empty());
            if TERMINATORS.contains(&opcode) {
                let exit = self.terminator(graph, block, opcode, &mut operands, result);
                return Ok(self.b.close(exit.map_err(|error| error.on(statement))?));
            }
            self.instruction(opcode, &mut operands)
                .and_then(|leaves| {
                    let Some(name) = name else { return Ok(()) };
                    if opcode == "alloca" && name.parse::<u32>().is_err() {
                        self.name_object(leaves[0], &name);
                    }
                    self.define(name, leaves)
                })
                .map_err(|error| error.on(statement))?;
        }
        refuse!("a block of this function does not end in a jump or a return")
    }

    fn terminator(
        &mut self,
        graph: &mut Graph<'a>,
        from: usize,
        opcode: &str,
        text: &mut Cursor<'a>,
        result: &Ty,
    ) -> Result<Exit> {
        match opcode {
            "br" if text.peek().word() == "label" => graph.target(text).and_then(|to| self.jump(graph, from, to)),
            "br" => {
                let condition = self.operand(text)?.value;
                self.check_types(&[condition], &[Type::BOOL])?;
                let (then, otherwise) = (graph.target(text)?, graph.target(text)?);
                let jumps = [self.jump(graph, from, then)?, self.jump(graph, from, otherwise)?];
                Ok(self.b.branch(condition, jumps))
            }
            "switch" => self.switch(graph, from, text),
            "ret" => {
                let mut leaves = if text.eat("void") { Values::new() } else { self.typed(text)?.1 };
                self.check_types(&leaves, &result.leaf_types()?)?;
                if let Ty::Aggregate(_) = result {
                    self.write(self.b.params()[0], result, &std::mem::take(&mut leaves), result.align())?;
                }
                Ok(Exit::returning(&leaves))
            }
            _ => Ok(self.b.return_anything()),
        }
    }

    fn jump(&mut self, graph: &mut Graph<'a>, from: usize, to: usize) -> Result<Exit> {
        if to == 0 {
            refuse!("nothing may jump to the first block");
        }
        let (mut values, mut given) = (Values::new(), graph.arguments.get(&(from, to)).into_iter().flatten().copied());
        for (ty, phi) in &graph.blocks[to].phis {
            let text = given.next().ok_or_else(|| "the phi has no value for a block that jumps here".into());
            values
                .extend(text.and_then(|mut text| self.leaves(ty, &mut text)).map_err(|error| error.on(phi.statement))?);
        }
        Ok(Exit::breaking(graph.reach(&mut self.b, to), &values))
    }

    fn switch(&mut self, graph: &mut Graph<'a>, from: usize, text: &mut Cursor<'a>) -> Result<Exit> {
        let (selector, default) = (self.operand(text)?, graph.target(text)?);
        let (mut text, mut rows) = (text.group("[", "]")?, Vec::new());
        while !text.is_empty() {
            let (case, to) = (self.operand(&mut text)?.value, graph.target(&mut text)?);
            self.check_types(&[case], &[selector.ty.ir()?])?;
            rows.push((self.b.as_constant(case).ok_or("a case must be a constant")?, to));
        }
        let table = JumpTable::new(rows, default)?;
        let jumps = table.targets.iter().map(|&to| self.jump(graph, from, to)).collect::<Result<_>>()?;
        let selector = self.widen(&selector.ty, selector.value, false);
        Ok(self.b.dispatch(selector, table, jumps))
    }
}
