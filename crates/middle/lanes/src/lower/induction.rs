//! Separates what a loop adds to a variable from where each item started it, so that the first stays scalar and the
//! second keeps its pattern across the lanes.
//!
//! ```text
//! loop (%i = %global_id) {            loop (%moved = 0) {
//!   load %p[%i]                =>       load %p[%global_id + %moved]
//!   yield %i + %size                    yield %moved + %size
//! }                                   }
//! ```

use cruller_ir::{EntityRef, Op, Region, Target, Type, Values};

use super::Lowering;

impl Lowering<'_, '_> {
    /// Lowers the body of a loop. `initial` has the lowered first values of its parameters.
    pub(super) fn lower_loop(&mut self, region: Region, initial: &mut Values) -> Region {
        let source = &self.source[region];
        let steps: Vec<Option<Values>> = (0..source.params.len()).map(|index| self.steps(region, index)).collect();
        let starts = initial.clone();
        for (first, _) in initial.iter_mut().zip(&steps).filter(|(_, steps)| steps.is_some()) {
            let ty = self.b.ty(*first);
            *first = self.b.constant(if ty.is_int() { ty } else { Type::I64 }, 0);
        }
        let types: Vec<Type> = initial.iter().map(|&first| self.b.ty(first)).collect();
        let body = self.b.open_loop(&types);
        let params = self.b[body].params.clone();
        for (index, old) in source.params.iter().enumerate() {
            let add = if self.b.ty(starts[index]).is_int() { Op::IAdd } else { Op::PtrAdd };
            let is_separated = steps[index].is_some();
            let new = if is_separated { self.b.binary(add, starts[index], params[index]) } else { params[index] };
            self.values[old.index()] = Some(new);
        }
        let mut exit = self.lower_region(region);
        for (index, steps) in steps.iter().enumerate() {
            let Some(steps) = steps else { continue };
            let steps = self.list(steps);
            exit.values[index] = steps.iter().fold(params[index], |moved, &step| self.b.binary(Op::IAdd, moved, step));
        }
        self.b.close(exit)
    }

    /// The uniform values that each trip adds to a varying parameter, if it does nothing else to it.
    fn steps(&self, region: Region, index: usize) -> Option<Values> {
        let body = &self.source[region];
        let param = body.params[index];
        if self.program.shape.width == 1 || body.exit.target != Target::Yield || self.variance.is_uniform(param) {
            return None;
        }
        let (mut value, mut steps) = (body.exit.values[index], Values::new());
        while value != param {
            let node = &self.source[value];
            let (rest, step) = match (node.op, &node.args[..]) {
                (Op::IAdd | Op::PtrAdd, &[a, b]) if self.variance.is_uniform(b) => (a, b),
                (Op::IAdd, &[a, b]) if self.variance.is_uniform(a) => (b, a),
                _ => return None,
            };
            steps.push(step);
            value = rest;
        }
        (!steps.is_empty()).then_some(steps)
    }
}
