//! Writes a random kernel whose every result is defined, whatever the order in which its work-items run.
//!
//! Indices are reduced into range, divisors are never 0 or -1, every variable starts with a value, and no NaN's bits
//! or zero's sign can be seen where a device may choose them. An item writes only its own cells of global memory, and
//! local memory only between two barriers. Each atomic counter gets one commutative op.

mod expressions;
mod idioms;
mod places;
mod runs;
mod statements;
mod types;

use fastrand::Rng;
pub use types::Type;

use crate::piece::Piece;

/// How many cells of each output buffer belong to one work-item.
pub const SLOTS: usize = 4;
/// The words of `strips` that each item has to itself.
pub const STRIP: usize = 104;
/// How many elements of the widest type an input buffer has, as a mask.
pub const INPUT_MASK: usize = 255;
/// The largest stride, plus the largest offset, of a read by global id.
pub const INPUT_REACH: usize = 12;
pub const COUNTERS: usize = 64;

/// The shape of the launch and the types of the buffers.
#[derive(Clone)]
pub struct Setting {
    pub global: Vec<usize>,
    /// Without one, the kernel never asks about its group.
    pub local: Option<Vec<usize>>,
    pub offset: Vec<usize>,
    /// OpenCL C 2.0, which brings generic pointers and smaller groups at the edges.
    pub is_version_2: bool,
    /// Of `rows` and `twin`, whose cell `slot * items + id` belongs to an item.
    pub row: Type,
    /// Of `columns`, whose cell `id * SLOTS + slot` does.
    pub column: Type,
    /// Of the local array.
    pub tile: Type,
    /// `rows` and `twin` are the same buffer.
    pub overlaps: bool,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    /// Zero unless it is an array.
    length: usize,
}

struct Helper {
    result: Type,
    params: Vec<Type>,
}

/// What the code being written may see and do.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Those that may not be assigned to, and whether each is the same throughout the group.
    counters: Vec<(String, bool)>,
    /// What the function returns, if it is a helper.
    result: Option<Type>,
    /// Every item that has not returned gets here together.
    is_uniform: bool,
    can_break: bool,
    can_continue: bool,
    /// How often this code may run for one item.
    weight: usize,
}

struct Generator {
    rng: Rng,
    setting: Setting,
    scope: Scope,
    helpers: Vec<Helper>,
    /// The types of the members of `struct S`, and of the array that helpers are lent.
    members: [Type; 3],
    /// How many more statements to write.
    fuel: usize,
    names: usize,
    /// Out of 16, how often a type is a vector.
    vectors: u32,
}

pub fn generate(seed: u64) -> (Piece, Setting) {
    let mut rng = Rng::with_seed(seed);
    let (setting, vectors) = (launch(&mut rng), [0, 0, 2, 6][rng.usize(..4)]);
    let (scope, members) = (Scope::default(), [Type::INT; 3]);
    let mut generator = Generator { rng, setting, scope, helpers: Vec::new(), members, fuel: 0, names: 0, vectors };
    let [row, column, tile, members @ ..] = [(); 6].map(|()| generator.any_type());
    (generator.setting.row, generator.setting.column, generator.setting.tile) = (row, column, tile);
    generator.members = members;
    (generator.program(), generator.setting)
}

fn launch(rng: &mut Rng) -> Setting {
    const GROUPS: [&[usize]; 16] = [
        &[1],
        &[5],
        &[16],
        &[24],
        &[32],
        &[64],
        &[100],
        &[4, 4],
        &[16, 4],
        &[8, 3],
        &[32, 2],
        &[1, 6],
        &[17, 2],
        &[2, 3, 2],
        &[16, 2, 2],
        &[4, 1, 5],
    ];
    let (local, is_version_2) = (GROUPS[rng.usize(..GROUPS.len())].to_vec(), rng.u8(..4) == 0);
    let has_groups = rng.u8(..3) != 0;
    let most_groups = if local.len() == 1 { 3 } else { 2 };
    let mut extent = |size: usize| {
        size * rng.usize(1..=most_groups)
            - if is_version_2 || !has_groups { rng.usize(..size) * rng.usize(..2) } else { 0 }
    };
    let global: Vec<usize> = local.iter().map(|&size| extent(size)).collect();
    let has_offset = rng.u8(..4) == 0;
    let offset = global.iter().map(|_| if has_offset { rng.usize(..40) } else { 0 }).collect();
    let (local, overlaps) = (has_groups.then_some(local), rng.bool());
    Setting { global, local, offset, is_version_2, row: Type::INT, column: Type::INT, tile: Type::INT, overlaps }
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn scalar_type(&mut self) -> Type {
        let any = Type { scalar: self.rng.usize(..Type::SCALARS), lanes: 1 };
        self.pick(&[any, any, any, Type::INT, Type::UINT, Type::FLOAT])
    }

    fn any_type(&mut self) -> Type {
        let lanes = if self.rng.u32(..16) < self.vectors { self.pick(&[2, 2, 3, 4, 4, 4, 8, 16]) } else { 1 };
        self.scalar_type().with_lanes(lanes)
    }

    /// The group's extent, in a program that asks about it.
    fn group_items(&self) -> Option<usize> {
        self.setting.local.as_ref().filter(|_| self.scope.result.is_none()).map(|local| local.iter().product())
    }

    fn program(&mut self) -> Piece {
        let [first, second, _] = self.members;
        let table: Vec<String> = (0..16).map(|_| self.rng.i32(-99..999).to_string()).collect();
        let mut parts = vec![Piece::frame(
            format!(
                "typedef struct {{ {first} a; {second} b[3]; union {{ ulong l; uint w[2]; uchar c[8]; }} u; }} S;\n\
                 typedef struct {{ int a; short b; uchar c[2]; uint d; }} Record;\n\
                 constant int table[16] = {{{}}};\n",
                table.join(", ")
            ),
            [],
        )];
        parts.extend((0..self.rng.usize(..4)).map(|_| self.helper()));
        parts.push(self.kernel());
        Piece::sequence(parts)
    }

    /// The members of a struct as variables. `access` is its name with `.` or `->`.
    fn members_of(&self, access: &str) -> Vec<Variable> {
        let int = |scalar| Type { scalar, lanes: 1 };
        let members = [
            ("a", self.members[0], 0),
            ("b", self.members[1], 3),
            ("u.l", int(7), 0),
            ("u.w", int(5), 2),
            ("u.c", int(1), 8),
        ];
        members.map(|(name, ty, length)| Variable { name: format!("{access}{name}"), ty, length }).into()
    }

    fn declarations(&mut self, count: usize) -> Piece {
        let mut lines = Vec::new();
        for _ in 0..count {
            let length = if self.one_in(4) { self.pick(&[1, 2, 3, 4, 4, 8, 9, 16, 40]) } else { 0 };
            let variable = Variable { name: self.name("v"), ty: self.any_type(), length };
            let (Variable { name, ty, .. }, value) = (&variable, self.expression(variable.ty, 1));
            lines.push(match length {
                0 => Piece::frame(format!("{ty} {name} = @;\n"), [value]),
                _ if self.rng.bool() => Piece::frame(format!("{ty} {name}[{length}] = {{@}};\n"), [value]),
                _ => {
                    let fill = format!("for (int i = 0; i < {length}; i++) {name}[i] = @ + ({ty})(i);");
                    Piece::frame(format!("{ty} {name}[{length}]; {fill}\n"), [value])
                }
            });
            self.scope.variables.push(variable);
        }
        Piece::sequence(lines)
    }

    fn helper(&mut self) -> Piece {
        let helper =
            Helper { result: self.any_type(), params: (0..self.rng.usize(1..4)).map(|_| self.any_type()).collect() };
        let (result, lent) = (helper.result, self.members[2]);
        let mut variables = self.members_of("s->");
        variables.push(Variable { name: "lent".into(), ty: lent, length: 4 });
        let mut params = String::new();
        for &ty in &helper.params {
            let name = self.name("p");
            params += &format!(", {ty} {name}");
            variables.push(Variable { name, ty, length: 0 });
        }
        self.scope = Scope { variables, result: Some(result), weight: 6, ..Scope::default() };
        self.fuel = self.rng.usize(1..8);
        let count = self.rng.usize(..3);
        let parts = [self.declarations(count), self.block(3), self.expression(result, 2)];
        let attribute = self.pick(&["", "", "__attribute__((noinline)) "]);
        let head = format!(
            "{attribute}{result} helper{}({SHARED_PARAMETERS}, S *s, {lent} *lent{params})",
            self.helpers.len()
        );
        self.helpers.push(helper);
        Piece::statement(format!("{head} {{\n@@return @;\n}}"), parts)
    }

    fn kernel(&mut self) -> Piece {
        let Setting { row, column, tile, .. } = self.setting;
        let lent = self.members[2];
        self.scope = Scope { is_uniform: true, weight: 1, ..Scope::default() };
        let [x, y, z] = [0, 1, 2].map(|axis| match self.setting.offset.get(axis) {
            Some(0) | None => format!("get_global_id({axis})"),
            Some(_) => format!("get_global_id({axis}) - get_global_offset({axis})"),
        });
        let id = ["x", "y * (int)get_global_size(0) + x", "(z * get_global_size(1) + y) * get_global_size(0) + x"];
        let id_type = self.pick(&["int", "int", "uint", "size_t"]);
        let mut head = format!(
            "kernel void run(global const uint *words, global const float *reals, global {row} *rows, global {row} *twin,\n\
             global {column} *columns, global uint *counters, global uint *sums, global uint *strips,\n\
             int items, uint k, Record record) {{\n\
             int x = {x}, y = {y}, z = {z};\n{id_type} id = {};\n",
            id[self.setting.global.len() - 1]
        );
        if let Some(items) = self.group_items() {
            head += &format!(
                "int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);\n\
                 int group = get_local_size(0) * get_local_size(1) * get_local_size(2);\n\
                 local {tile} tile[{items}];\nlocal uint tally[4];\n\
                 tile[lid] = ({tile})(lid);\nif (lid == 0) tally[0] = tally[1] = tally[2] = tally[3] = 0;\n\
                 barrier(CLK_LOCAL_MEM_FENCE);\n"
            );
        }
        head += &format!("S s = {{0}}, t = {{0}};\n{lent} lent[4] = {{({lent})(x), ({lent})(2)}};\nuint sum = 0;\n");
        self.scope.variables = [self.members_of("s."), self.members_of("t.")[..2].into()].concat();
        self.scope.variables.push(Variable { name: "lent".into(), ty: lent, length: 4 });
        let count = self.rng.usize(2..9);
        let declarations = self.declarations(count);
        self.fuel = self.pick(&[3, 8, 15, 30, 45]);
        let mut body = Vec::new();
        while self.fuel > 0 {
            body.push(self.statement(4));
        }
        let observed: Vec<_> = self.scope.variables.clone().into_iter().filter(|_| !self.one_in(4)).collect();
        body.extend(observed.iter().map(observe));
        Piece::frame(head + "@@sums[id] = sum;\n}\n", [declarations, Piece::sequence(body)])
    }
}

/// What every function can read.
const SHARED_PARAMETERS: &str = "global const uint *words, global const float *reals, int id, uint k";

/// Folds every lane of a variable into `sum`.
fn observe(Variable { name, ty, length }: &Variable) -> Piece {
    let (lane, bits) = (ty.with_lanes(1), ty.with_lanes(1).unsigned());
    let each_lane = (0..ty.lanes).map(|index| {
        let component = if ty.lanes > 1 { format!(".s{index:x}") } else { String::new() };
        let mixed = if bits.bits() == 64 { "b ^ b >> 32" } else { "b" };
        format!("{{ {lane} e = value{component}; {bits} b = e == e ? as_{bits}(e) : 7; sum = sum * 31 + ({mixed}); }} ")
    });
    let fold = each_lane.collect::<String>();
    match length {
        0 => Piece::statement(format!("{{ {ty} value = {name}; {fold}}}"), []),
        _ => Piece::statement(format!("for (int i = 0; i < {length}; i++) {{ {ty} value = {name}[i]; {fold}}}"), []),
    }
}
