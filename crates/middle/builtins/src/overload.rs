//! Chooses among the overloads of a builtin as clang does, by the rules of C++: the winner converts no argument
//! worse than any rival.

use std::fmt::{self, Display, Formatter};

use crate::index::{Instance, overloads, type_list};
use crate::types::{Pointee, Scalar, Space, Type};

/// How many prototypes a [`Mismatch`] offers.
const CANDIDATES_SHOWN: usize = 4;

/// The build options that change what a builtin means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `-cl-fast-relaxed-math` or `-cl-unsafe-math-optimizations`: prefer the quicker, less exact versions.
    pub relaxed_math: bool,
}

/// Why a call fits no one overload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The complaint, such as "the call `max(int, uint)` is ambiguous".
    pub message: String,
    /// The few overloads that come nearest.
    pub candidates: Vec<Instance>,
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Mismatch {}

/// What it takes to pass an argument as a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    /// A scalar to a vector, or a pointer to the generic space.
    Widening,
    /// A pointer to the wrong type, which C only warns of.
    Reinterpretation,
    /// Both at once.
    WideReinterpretation,
    Impossible,
}

fn rank(argument: Type, parameter: Type) -> Rank {
    use Scalar::{Bool, Char, Double, Float, Int, Short, Uchar, Ushort};
    use Type::{Event, Number, Pointer, Sampler};
    match (argument, parameter) {
        _ if argument == parameter => Rank::Exact,
        (Number(Bool | Char | Uchar | Short | Ushort, 1), Number(Int, 1)) => Rank::Promotion,
        (Number(Float, 1), Number(Double, 1)) => Rank::Promotion,
        (Number(_, 1), Number(_, 1)) => Rank::Conversion,
        (Number(_, 1), Number(..)) => Rank::Widening,
        (Number(scalar, 1), Sampler | Event) if scalar.is_integer() => Rank::Conversion,
        (Pointer(from, source), Pointer(to, target))
            if from == to || (to == Space::Generic && from != Space::Constant) =>
        {
            match (source == target || target == Pointee::Void, from == to) {
                (true, true) => Rank::Conversion,
                (true, false) => Rank::Widening,
                (false, true) => Rank::Reinterpretation,
                (false, false) => Rank::WideReinterpretation,
            }
        }
        _ => Rank::Impossible,
    }
}

fn ranks(arguments: &[Type], candidate: Instance) -> impl Iterator<Item = Rank> {
    arguments.iter().zip(candidate.parameters()).map(|(&argument, parameter)| rank(argument, parameter))
}

/// Finds the overload of `name` that a call with these arguments means.
pub fn resolve(name: &str, arguments: &[Type], options: Options) -> Result<Instance, Mismatch> {
    let Some(named) = overloads(name) else {
        return Err(Mismatch { message: format!("there is no builtin called `{name}`"), candidates: Vec::new() });
    };
    let candidates = named.clone().filter(|candidate| {
        candidate.parameters().len() == arguments.len() && (options.relaxed_math || !candidate.is_relaxed())
    });
    if let Some(exact) = candidates.clone().find(|candidate| candidate.parameters().eq(arguments.iter().copied())) {
        return Ok(exact);
    }

    let within = |limit| -> Vec<_> {
        candidates.clone().filter(|&candidate| ranks(arguments, candidate).all(|rank| rank <= limit)).collect()
    };
    let mut viable = within(Rank::Widening);
    if viable.is_empty() {
        viable = within(Rank::WideReinterpretation);
    }
    // A relaxed version stands in for the exact one of the same signature, and is listed before it.
    let beats = |ours: Instance, theirs: Instance| {
        ranks(arguments, ours).zip(ranks(arguments, theirs)).all(|(ours, theirs)| ours <= theirs)
            && (ranks(arguments, ours).ne(ranks(arguments, theirs)) || ours.parameters().eq(theirs.parameters()))
    };
    if let Some(&best) = viable.iter().find(|&&ours| viable.iter().all(|&theirs| beats(ours, theirs))) {
        return Ok(best);
    }

    let call = format!("{name}({})", type_list(arguments.iter().copied()));
    let (message, mut candidates) = if !viable.is_empty() {
        let unbeaten = |&ours: &Instance| viable.iter().all(|&theirs| beats(ours, theirs) || !beats(theirs, ours));
        (format!("the call `{call}` is ambiguous"), viable.iter().copied().filter(unbeaten).collect::<Vec<_>>())
    } else if candidates.clone().next().is_some() {
        (format!("no overload matches the call `{call}`"), candidates.collect())
    } else {
        (wrong_count(name, named.clone(), arguments.len()), named.collect())
    };
    candidates.retain(|candidate| !candidate.is_relaxed());
    candidates.sort_by_key(|&candidate| ranks(arguments, candidate).map(|rank| 1 << rank as u32).sum::<u32>());
    candidates.truncate(CANDIDATES_SHOWN);
    Err(Mismatch { message, candidates })
}

fn wrong_count(name: &str, overloads: impl Iterator<Item = Instance>, given: usize) -> String {
    let mut counts: Vec<_> = overloads.map(|overload| overload.parameters().len().to_string()).collect();
    counts.sort();
    counts.dedup();
    let noun = if counts == ["1"] { "argument" } else { "arguments" };
    format!("`{name}` takes {} {noun}, not {given}", counts.join(" or "))
}
