//! Builds a function's body from first node to last, exactly as told.

use std::ops::{Deref, DerefMut};

use crate::{Exit, Flags, Function, Label, Location, Node, Op, Region, Target, Type, Value, Values};

/// Appends nodes to the innermost open region. It dereferences to the function under construction.
///
/// A construct is built inside out: take a label, open, fill and close each region, then add the construct.
///
/// ```
/// use cruller_ir::{Builder, Exit, Function, Op, Type};
///
/// let mut b = Builder::new(Function::declare("magnitude", &[Type::I32], Type::I32));
/// let (x, zero) = (b.params()[0], b.int(Type::I32, 0));
/// let negative = b.compare(Op::SLt, x, zero);
/// b.open(&[]);
/// let negated = b.unary(Op::INeg, x);
/// let then = b.close(Exit::yielding(&[negated]));
/// let otherwise = b.region(Exit::yielding(&[x]));
/// let results = b.add_if(negative, then, otherwise, &[Type::I32]);
/// let function = b.finish(Exit::returning(&results));
/// assert_eq!(function[function.body].nodes.len(), 2);
/// ```
pub struct Builder {
    function: Function,
    open: Vec<Open>,
    /// Given to each new node.
    pub location: Location,
    /// Given to each new node.
    pub flags: Flags,
}

struct Open {
    region: Region,
    has_exit: bool,
}

/// One labelled stretch of a C or GLSL `switch`. It falls into the next one if its region yields.
pub struct Case {
    /// The selector's bits.
    pub values: Vec<u64>,
    pub is_default: bool,
    pub region: Region,
}

impl Builder {
    /// Opens the body of a declaration.
    pub fn new(mut function: Function) -> Self {
        function.is_defined = true;
        let open = vec![Open { region: function.body, has_exit: false }];
        Self { function, open, location: Location::NONE, flags: Flags::empty() }
    }

    /// Closes the body.
    pub fn finish(mut self, exit: Exit) -> Function {
        self.close(exit);
        self.function
    }

    /// The innermost open region.
    pub fn current(&self) -> Region {
        self.innermost().region
    }

    /// How many regions are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    fn innermost(&self) -> &Open {
        self.open.last().expect("the body is open until the builder is finished")
    }

    /// Starts a region inside the current one.
    pub fn open(&mut self, params: &[Type]) -> Region {
        let region = self.function.add_region(params);
        self.open.push(Open { region, has_exit: false });
        region
    }

    /// Ends the current region early, as a `break` or `return` statement does. What is added afterwards is dropped.
    pub fn exit(&mut self, exit: Exit) {
        if let Some(open @ Open { has_exit: false, .. }) = self.open.last_mut() {
            open.has_exit = true;
            self.function[open.region].exit = exit;
        }
    }

    pub fn has_exited(&self) -> bool {
        self.innermost().has_exit
    }

    /// Leaves the current region, which ends in `exit` unless it has ended already.
    pub fn close(&mut self, exit: Exit) -> Region {
        self.exit(exit);
        let region = self.current();
        self.open.pop();
        region
    }

    /// A region with nothing but an exit.
    pub fn region(&mut self, exit: Exit) -> Region {
        self.open(&[]);
        self.close(exit)
    }

    /// Appends a node as it is.
    #[inline]
    pub fn push(&mut self, node: Node) -> Value {
        let value = self.function.nodes.push(node);
        if let Open { region, has_exit: false } = *self.innermost() {
            self.function[region].nodes.push(value);
        }
        value
    }

    /// Appends a node with the builder's location and flags.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.push(Node { location: self.location, flags: self.flags, ..Node::new(op, ty, args) })
    }

    /// An op whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.ty(a), &[a])
    }

    /// An op whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a), &[a, b])
    }

    pub fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a).with_scalar(crate::Scalar::Bool), &[a, b])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// A pointer a constant number of bytes further on.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(Type::I64, bytes);
        self.binary(Op::PtrAdd, pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, address: Value, align: u32) -> Value {
        self.emit(Op::Load(align), ty, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, align: u32) -> Value {
        self.emit(Op::Store(align), Type::Void, &[address, value])
    }

    /// Appends the construct `op`, which takes over closed regions, and gives its results.
    pub fn add_control(&mut self, op: Op, args: &[Value], regions: &[Region], results: &[Type]) -> Values {
        let label = op.label().expect("the op is a construct");
        self.function[label].regions = regions.into();
        self.push(Node { location: self.location, ..Node::new(op, Type::Void, args) });
        results.iter().map(|&ty| self.function.add_result(label, ty)).collect()
    }

    pub fn add_block(&mut self, label: Label, body: Region, results: &[Type]) -> Values {
        self.add_control(Op::Block(label), &[], &[body], results)
    }

    pub fn add_loop(&mut self, label: Label, initial: &[Value], body: Region, results: &[Type]) -> Values {
        self.add_control(Op::Loop(label), initial, &[body], results)
    }

    pub fn add_if(&mut self, condition: Value, then: Region, otherwise: Region, results: &[Type]) -> Values {
        let label = self.add_label();
        self.add_control(Op::If(label), &[condition], &[then, otherwise], results)
    }

    /// An `if` with no results and an empty second arm.
    pub fn add_when(&mut self, condition: Value, then: Region) {
        let otherwise = self.region(Exit::yielding(&[]));
        self.add_if(condition, then, otherwise, &[]);
    }

    /// Takes `exit` if the condition holds.
    pub fn exit_if(&mut self, condition: Value, exit: Exit) {
        let then = self.region(exit);
        self.add_when(condition, then);
    }

    /// `cases` pairs a selector's bits with an index into `arms`, whose last is the default.
    pub fn add_switch(&mut self, selector: Value, cases: Vec<(u64, u32)>, arms: &[Region], results: &[Type]) -> Values {
        let label = self.add_label();
        self.function[label].cases = cases;
        self.add_control(Op::Switch(label), &[selector], arms, results)
    }

    /// Appends a `switch` as C has it, with no results. A `break` statement leaves a block that the caller wraps it in.
    ///
    /// Cases that fall into each other share one arm, which finds out where it was entered and skips what comes
    /// before. That keeps the nesting flat, and lets lanes that entered at different cases run on together.
    pub fn add_switch_with_fallthrough(&mut self, selector: Value, cases: &[Case]) {
        let falls = |function: &Function, case: &Case| function[case.region].exit.target == Target::Yield;
        let mut runs: Vec<&[Case]> = cases.chunk_by(|case, _| falls(self, case)).collect();
        let default = runs.iter().position(|run| run.iter().any(|case| case.is_default));
        let default = default.map_or(&[][..], |index| runs.remove(index));
        let mut table = Vec::new();
        for (run, arm) in runs.iter().zip(0..) {
            table.extend(run.iter().flat_map(|case| &case.values).map(|&bits| (bits, arm)));
        }
        runs.push(default);
        let arms: Vec<Region> = runs.into_iter().map(|run| self.fallthrough_arm(selector, run)).collect();
        self.add_switch(selector, table, &arms, &[]);
    }

    fn fallthrough_arm(&mut self, selector: Value, run: &[Case]) -> Region {
        let (last, earlier) = match run.split_last() {
            None => return self.region(Exit::yielding(&[])),
            Some((only, [])) => return only.region,
            Some(split) => split,
        };
        self.open(&[]);
        // The default case is entered unless a later case matches; any other, if it or an earlier one does.
        let mut entered = None;
        for (index, case) in earlier.iter().enumerate() {
            let now = if case.is_default {
                let later = self.matches(selector, None, &run[index + 1..]);
                self.unary(Op::Not, later)
            } else {
                self.matches(selector, entered, std::slice::from_ref(case))
            };
            self.add_when(now, case.region);
            entered = Some(now);
        }
        let (region, last) = (self.current(), std::mem::take(&mut self.function[last.region]));
        self.function[region].nodes.extend(last.nodes);
        self.close(last.exit)
    }

    /// Whether `already` holds or the selector has one of the cases' values.
    fn matches(&mut self, selector: Value, mut already: Option<Value>, cases: &[Case]) -> Value {
        for &bits in cases.iter().flat_map(|case| &case.values) {
            let value = self.function.constant(self.function.ty(selector), bits);
            let equal = self.compare(Op::IEq, selector, value);
            already = Some(already.map_or(equal, |already| self.binary(Op::Or, already, equal)));
        }
        already.unwrap_or_else(|| self.constant(Type::BOOL, 0))
    }
}

impl Deref for Builder {
    type Target = Function;
    #[inline]
    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Builder {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}
