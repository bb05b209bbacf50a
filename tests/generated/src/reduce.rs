//! Shrinks a failing program, from the outside in, for as long as it goes on failing.

use crate::piece::{Kind, Piece};

/// `fails` must say no to a program that does not compile.
pub fn reduce(mut program: Piece, fails: impl Fn(&Piece) -> bool) -> Piece {
    while reduce_at(&mut program, &mut Vec::new(), &fails) {}
    program
}

fn at<'a>(program: &'a mut Piece, path: &[usize]) -> &'a mut Piece {
    path.iter().fold(program, |piece, &index| &mut piece.children[index])
}

/// Returns whether the piece at `path` has shrunk.
fn reduce_at(program: &mut Piece, path: &mut Vec<usize>, fails: &impl Fn(&Piece) -> bool) -> bool {
    let mut shrunk = false;
    for candidate in candidates(at(program, path)) {
        let original = std::mem::replace(at(program, path), candidate);
        shrunk = fails(program);
        if shrunk {
            break;
        }
        *at(program, path) = original;
    }
    for index in 0..at(program, path).children.len() {
        path.push(index);
        shrunk |= reduce_at(program, path, fails);
        path.pop();
    }
    shrunk
}

/// Shorter pieces that could stand in the same place, shortest first.
fn candidates(piece: &Piece) -> Vec<Piece> {
    let mut found = match piece.kind {
        Kind::Frame => return Vec::new(),
        Kind::Statement => {
            let bodies =
                piece.children.iter().filter(|child| child.children.iter().any(|it| it.kind == Kind::Statement));
            let unwrapped = bodies.map(|body| Piece { kind: Kind::Statement, ..body.clone() });
            [Piece::new(Kind::Statement, "", [])].into_iter().chain(unwrapped).collect()
        }
        Kind::Expression(ty) => vec![Piece::new(piece.kind, format!("(({ty})1)"), [])],
    };
    if piece.kind != Kind::Statement {
        found.extend(piece.children.iter().filter(|child| child.kind == piece.kind).cloned());
    }
    let length = piece.to_string().len();
    found.retain(|candidate| candidate.to_string().len() < length);
    found
}
