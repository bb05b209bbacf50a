//! Random programs compute the same after they have been rewritten, as the interpreter sees it.

use cruller_interpret::{Argument, Machine, Program};
use cruller_ir::shader::Stage;
use cruller_shader::{Options, compile};
use fastrand::Rng;

const SCALARS: [&str; 8] = ["a", "b", "c", "v.x", "v.z", "w.y", "s.n", "pair[1]"];
const VECTORS: [&str; 3] = ["v", "w", "s.m"];

/// Writes functions over a fixed set of variables, so that values keep replacing and outliving each other.
struct Generator {
    random: Rng,
    /// How many functions can be called.
    callees: u32,
    loops: u32,
    is_old: bool,
}

impl Generator {
    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.random.usize(..words.len())]
    }

    fn letters(&mut self, count: usize) -> String {
        (0..count).map(|_| self.pick(&["x", "y", "z", "w"])).collect()
    }

    fn operator(&mut self) -> &'static str {
        self.pick(&["+", "-", "*", "^", "&", "|"][..if self.is_old { 3 } else { 6 }])
    }

    fn scalar(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.random.u32(..if depth == 0 { 4 } else { 12 }) {
            0 => self.random.i32(-3..9).to_string(),
            1 if self.loops > 0 => format!("i{}", self.random.u32(..self.loops)),
            1..4 => self.pick(&SCALARS).into(),
            4 => format!("({} ? {} : {})", self.condition(less), self.scalar(less), self.scalar(less)),
            5 => format!("{}.{}", self.vector(less), self.letters(1)),
            6 => format!("(- {})", self.scalar(less)),
            7 if self.callees > 0 => {
                format!("f{}({}, {})", self.random.u32(..self.callees), self.scalar(less), self.scalar(less))
            }
            _ => format!("({} {} {})", self.scalar(less), self.operator(), self.scalar(less)),
        }
    }

    fn vector(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.random.u32(..if depth == 0 { 1 } else { 8 }) {
            0 | 1 => self.pick(&VECTORS).into(),
            2 => format!("{}.{}", self.vector(less), self.letters(4)),
            3 => {
                let (pair, operator) = (format!("{}.{}", self.vector(less), self.letters(2)), self.operator());
                format!("ivec4({pair}, v.x {operator} w.y, {} {operator} w.x)", self.scalar(less))
            }
            4 => {
                let operator = self.operator();
                let lanes = [(); 4].map(|()| format!("v.{} {operator} w.{}", self.letters(1), self.letters(1)));
                format!("ivec4({})", lanes.join(", "))
            }
            5 => format!("({} {} {})", self.vector(less), self.operator(), self.scalar(less)),
            _ => format!("({} {} {})", self.vector(less), self.operator(), self.vector(less)),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.random.u32(..if depth == 0 { 1 } else { 6 }) {
            1 => format!("!({})", self.condition(less)),
            2 => format!("({} {} {})", self.condition(less), self.pick(&["&&", "||", "^^"]), self.condition(less)),
            3 => format!("{}.xy {} {}.yx", self.vector(less), self.pick(&["==", "!="]), self.vector(less)),
            _ => format!("{} {} {}", self.scalar(less), self.pick(&["<", "<=", ">", "!="]), self.scalar(less)),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let mut text: String = (0..self.random.u32(1..4)).map(|_| self.statement(depth) + "\n").collect();
        text += &match self.random.u32(..12) {
            0 => format!("return {};", self.scalar(1)),
            1 | 2 if self.loops > 0 => self.pick(&["break;", "continue;"]).into(),
            _ => String::new(),
        };
        format!("{{\n{text}\n}}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.random.u32(..if depth == 0 { 7 } else { 14 }) {
            0 => format!("{} = {};", self.pick(&SCALARS), self.scalar(2)),
            1 => format!("{} {}= {};", self.pick(&SCALARS), self.operator(), self.scalar(1)),
            2 => format!("{} = {};", self.pick(&VECTORS), self.vector(2)),
            3 => format!("{}.{} = {}.xw;", self.pick(&VECTORS), self.pick(&["xy", "zx", "yw"]), self.vector(1)),
            4 => format!("{{ int old = a; a = b; b = {}; c = old; }}", self.pick(&["c", "old", "old + 1"])),
            5 => format!("{} = {};", self.pick(&SCALARS), self.pick(&SCALARS)),
            6 => format!("{}++;", self.pick(&SCALARS)),
            7 | 8 => format!("if ({}) {}", self.condition(2), self.block(less)),
            9 | 10 => format!("if ({}) {} else {}", self.condition(1), self.block(less), self.block(less)),
            11 if !self.is_old => {
                let case = |label| format!("{label}: {} {}\n", self.block(less), self.pick(&["", "break;", "break;"]));
                let cases = ["case 0", "default", "case 1: case 3"].map(case).concat();
                format!("switch ({} & 3) {{\n{cases}}}", self.scalar(1))
            }
            _ => self.repetition(less),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (i, trips) = (format!("i{}", self.loops), self.random.u32(2..6));
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        match self.random.u32(..if self.is_old { 1 } else { 4 }) {
            1 => format!("{{ int {i} = 0; do {body} while (++{i} < {trips}); }}"),
            2 => format!("{{ int {i} = a & 1; while ({i}++ < {trips}) {body} c += {i}; }}"),
            _ => format!("for (int {i} = 0; {i} < {trips}; {i}++) {body}"),
        }
    }

    fn program(&mut self) -> String {
        let mut text = format!("#version {}\n", if self.is_old { "100" } else { "330" });
        text += "struct S { int n; ivec4 m; };\n";
        for index in 0..self.random.u32(1..4) {
            self.callees = index;
            let statements: String = (0..3).map(|_| self.statement(3) + "\n").collect();
            text += &format!(
                "int f{index}(int a, int b) {{\nint c = a - b; int pair[2]; pair[1] = b;\n\
                 ivec4 v = ivec4(a, b, c, 1), w = v.yzwx * 3; S s; s.n = 2; s.m = v + w;\n{statements}\
                 v = v * 3 + w * 5 + s.m * 7;\n\
                 return a + 3 * b + 5 * c + 7 * v.x + 11 * v.y + 13 * v.z + 17 * v.w + 19 * s.n + pair[1];\n}}\n"
            );
        }
        text
    }
}

/// What each function gives for a few arguments. A shader without `main` keeps all of its functions.
fn results(source: &str) -> Vec<Vec<u64>> {
    let output = cruller_front_glsl::compile("test.vert", source.as_bytes(), Stage::Vertex, &Default::default());
    let mut module = output.module.unwrap_or_else(|| panic!("{source}{}", output.log));
    for id in module.functions.keys() {
        let mut function = std::mem::take(&mut module[id]);
        cruller_opt::promote(&module, &mut function);
        module[id] = function;
    }
    let mut results = Vec::new();
    for id in (0..).map_while(|index| module.find_function(&format!("f{index}"))) {
        let program = Program::new(&module, &module[id]).unwrap_or_else(|fault| panic!("{source}{fault}"));
        for pair in [[0, 0], [1, 2], [5, 3], [-2, 7], [4, -9], [-1, -1]] {
            let arguments = pair.map(|number: i32| Argument::Bits(number.cast_unsigned().into()));
            results.push(Machine::new(&program).call(&arguments).unwrap());
        }
    }
    results
}

#[test]
fn rewritten_programs_compute_the_same() {
    let count = std::env::var("CRULLER_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    cruller_ir::on_large_stack(|| {
        for seed in 0..count {
            let source =
                Generator { random: Rng::with_seed(seed), callees: 0, loops: 0, is_old: seed % 4 == 3 }.program();
            let options = Options { unoptimized: seed % 3 == 1, minify: seed % 3 == 2, ..Options::default() };
            let output = compile("test.vert", &source, &options).unwrap_or_else(|error| panic!("{source}{error}"));
            let text = String::from_utf8(output.code).unwrap();
            assert!(results(&source) == results(&text), "seed {seed}:\n{source}\n{text}");
            let has_other_loop = text.contains("while") || text.contains("(;");
            assert!(!(source.contains("#version 100") && has_other_loop), "seed {seed}:\n{source}\n{text}");
        }
    });
}
