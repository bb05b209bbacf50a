//! What a work-item asks about its launch, and does together with others.

use std::mem::offset_of;

use cruller_ir::kernel::Query;
use cruller_ir::{Scope, Value};

use super::Emitter;
use super::operand::Class::{Double, Predicate, Word};
use super::operand::Operand;
use crate::LaunchWords;

const AXES: [char; 3] = ['x', 'y', 'z'];

impl Emitter<'_> {
    pub(super) fn query(&mut self, value: Value, query: Query) {
        let (to, beyond) = (self.operand(value), Operand::Bits(Double, query.beyond_range()));
        let axis = self.function[value].args.first().map_or(Operand::Bits(Word, 0), |&axis| self.operand(axis));
        if let Operand::Bits(_, axis) = axis {
            let answer = if axis < 3 { self.answer(query, axis as usize) } else { beyond };
            return self.copy(to, answer);
        }
        self.copy(to, beyond);
        for candidate in 0..3 {
            let answer = self.answer(query, candidate);
            let is_asked = self.compute(Predicate, "setp.eq.b32", format_args!("{axis}, {candidate}"));
            emit!(self, "selp.b64 {to}, {answer}, {to}, {is_asked}");
        }
    }

    fn answer(&mut self, query: Query, axis: usize) -> Operand {
        let launch = self.unit.specialization;
        let (known, size) = (launch.answers(query, axis), launch.enqueued_size[axis]);
        match query {
            _ if known.start() == known.end() => Operand::Bits(Double, *known.start()),
            Query::LocalId => {
                let id = self.local_id(axis);
                self.widened(id)
            }
            Query::GlobalId if launch.is_whole && launch.is_small => {
                let (group, item) = (self.special("ctaid", axis), self.local_id(axis));
                let id = self.compute(Word, "mad.lo.u32", format_args!("{group}, {size}, {item}"));
                self.widened(id)
            }
            Query::GlobalId => {
                let [group, item, offset] =
                    [Query::GroupId, Query::LocalId, Query::GlobalOffset].map(|part| self.answer(part, axis));
                let id = self.compute(Double, "mad.lo.u64", format_args!("{group}, {size}, {item}"));
                self.compute(Double, "add.u64", format_args!("{id}, {offset}"))
            }
            Query::GroupId => {
                let block = self.special("ctaid", axis);
                let block = self.widened(block);
                if launch.is_whole {
                    return block;
                }
                let first = self.launch_word(offset_of!(LaunchWords, first_group), axis);
                self.compute(Double, "add.u64", format_args!("{first}, {block}"))
            }
            Query::GroupCount | Query::GlobalSize if launch.is_whole => {
                let (count, factor) = (self.special("nctaid", axis), if query == Query::GlobalSize { size } else { 1 });
                self.compute(Double, "mul.wide.u32", format_args!("{count}, {factor}"))
            }
            Query::GroupCount => {
                let items = self.answer(Query::GlobalSize, axis);
                let padded = self.compute(Double, "add.u64", format_args!("{items}, {}", size - 1));
                self.compute(Double, "div.u64", format_args!("{padded}, {size}"))
            }
            Query::GlobalSize => self.launch_word(offset_of!(LaunchWords, global_size), axis),
            _ => self.launch_word(offset_of!(LaunchWords, global_offset), axis),
        }
    }

    fn local_id(&mut self, axis: usize) -> Operand {
        let launch = self.unit.specialization;
        if launch.block() == launch.group_size {
            return self.special("tid", axis);
        }
        let (flat, stride) = (self.special("tid", 0), launch.group_size[..axis].iter().product::<u32>());
        let rest = self.compute(Word, "div.u32", format_args!("{flat}, {stride}"));
        self.compute(Word, "rem.u32", format_args!("{rest}, {}", launch.group_size[axis]))
    }

    fn special(&mut self, name: &str, axis: usize) -> Operand {
        self.compute(Word, "mov.u32", format_args!("%{name}.{}", AXES[axis]))
    }

    fn widened(&mut self, word: Operand) -> Operand {
        self.compute(Double, "cvt.u64.u32", format_args!("{word}"))
    }

    fn launch_word(&mut self, field: usize, index: usize) -> Operand {
        self.reads_launch_words = true;
        self.compute(Double, "ld.param.u64", format_args!("[$launch+{}]", field + index * size_of::<u64>()))
    }

    pub(super) fn printf_buffer(&mut self, value: Value) {
        let (to, buffer) = (self.operand(value), self.launch_word(offset_of!(LaunchWords, printf_buffer), 0));
        self.copy(to, buffer);
    }

    /// The items of the warp that get here. Outside every construct, that is all that have not returned.
    fn members(&mut self) -> Operand {
        if self.depth == 0 {
            return Operand::Bits(Word, u32::MAX.into());
        }
        let mask = self.temporary(Word);
        emit!(self, "activemask.b32 {mask}");
        mask
    }

    pub(super) fn barrier(&mut self, scope: Scope) {
        if scope == Scope::Subgroup {
            let members = self.members();
            emit!(self, "bar.warp.sync {members}");
        } else {
            emit!(self, "bar.sync 0");
        }
    }

    pub(super) fn shuffle(&mut self, value: Value) {
        let args = &self.function[value].args;
        let (to, from, lane, members) =
            (self.operand(value), self.register(args[0]), self.operand(args[1]), self.members());
        let shuffled = |emitter: &mut Self, word: Operand| {
            emitter.compute(Word, "shfl.sync.idx.b32", format_args!("{word}, {lane}, 31, {members}"))
        };
        match to.class() {
            Predicate => {
                let word = self.compute(Word, "selp.b32", format_args!("1, 0, {from}"));
                let word = shuffled(self, word);
                emit!(self, "setp.ne.b32 {to}, {word}, 0");
            }
            Word => {
                let word = shuffled(self, from);
                self.copy(to, word);
            }
            Double => {
                let [low, high] = [(); 2].map(|()| self.temporary(Word));
                emit!(self, "mov.b64 {{{low}, {high}}}, {from}");
                let [low, high] = [low, high].map(|half| shuffled(self, half));
                emit!(self, "mov.b64 {to}, {{{low}, {high}}}");
            }
        }
    }

    pub(super) fn ballot(&mut self, value: Value) {
        let (to, vote, members) = (self.operand(value), self.operand(self.function[value].args[0]), self.members());
        let votes = self.compute(Word, "vote.sync.ballot.b32", format_args!("{vote}, {members}"));
        emit!(self, "cvt.u64.u32 {to}, {votes}");
    }
}
