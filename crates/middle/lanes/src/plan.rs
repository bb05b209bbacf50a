//! Chooses the block of each segment.

use cruller_ir::Label;

use crate::routine::Routine;
use crate::{Block, Shape, Variance};

pub(crate) fn choose_block(
    _routine: &Routine,
    _variance: &Variance,
    _label: Label,
    shape: &Shape,
    _extents: [u64; 3],
) -> Block {
    let text = std::env::var("CRULLER_BLOCK").unwrap_or_default();
    match text.split_once('x') {
        Some((rows, columns)) => {
            Block { lanes: shape.width, rows: rows.parse().unwrap(), columns: columns.parse().unwrap() }
        }
        None if text == "scalar" => Block::SCALAR,
        None => Block::single(shape.width),
    }
}

pub(crate) fn cost(routine: &Routine, shape: &Shape) -> u64 {
    let loops = routine.function.nodes.values().any(|node| matches!(node.op, cruller_ir::Op::Loop(_)));
    routine.function.nodes.len() as u64 * if loops { 6400 } else { 50 } / u64::from(shape.width)
}
