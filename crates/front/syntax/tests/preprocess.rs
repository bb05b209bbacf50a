//! The preprocessor, seen through the tokens and the log that it makes.

use std::borrow::Cow;

use cruller_syntax::{Context, Dialect, Kind, Options, Preprocessed, preprocess};

struct C;

impl Dialect for C {
    fn predefined(&self, name: &str) -> Option<Cow<'static, str>> {
        (name == "ANSWER").then_some(" 42".into())
    }

    fn expands_pragma(&self, word: &str) -> bool {
        word == "unroll"
    }
}

fn run(source: &[u8], options: &Options) -> (Context, Preprocessed) {
    let mut context = Context::default();
    let output = preprocess(&mut context, "main.c", source, options, &mut C);
    (context, output)
}

fn words(context: &Context, output: &Preprocessed) -> String {
    let tokens = output.tokens.iter().filter(|token| token.kind != Kind::End);
    tokens.map(|&token| context.names.spelling(token)).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn gives_with(options: &Options, source: impl AsRef<[u8]>, expected: &str) {
    let (context, output) = run(source.as_ref(), options);
    assert_eq!(context.log(), "");
    assert_eq!(words(&context, &output), expected);
}

#[track_caller]
fn gives(source: impl AsRef<[u8]>, expected: &str) {
    gives_with(&Options::default(), source, expected);
}

#[track_caller]
fn refuses(source: &str, expected: &str) {
    let options = Options { headers: vec![("loop.h".into(), b"#include \"loop.h\"".into())], ..Options::default() };
    let (context, _) = run(source.as_bytes(), &options);
    assert!(context.diagnostics.has_errors() && context.log().contains(expected), "{}", context.log());
}

#[test]
fn files_as_they_are_saved() {
    gives(b"\xEF\xBB\xBFa // caf\xE9\r\n#define B b \\\r\n c\r\nB\x0C// end", "a b c");
    gives("lo\\\nng +\\\n= \"a\\\nb\" 1\\\n.5 // \\\n hidden\nz\\\n", "long += \"ab\" 1.5 z");
}

#[test]
fn rescanning_stops_at_the_macro_itself() {
    gives("#define a a b\n#define b a\na b", "a a a b");
    gives("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
    gives("#define id(x) x\n#define me id(me)\nid(id)(1) me id", "id ( 1 ) me id");
}

#[test]
fn pasting_and_stringifying() {
    let cat = "#define cat(a, b, c) a ## b ## c\n#define one 1\n";
    gives(format!("{cat}cat(o, n, e) cat(one,,2) cat(,,) x cat(,<,<) cat(p q,r s,t)"), "1 one2 x << p qr st");
    gives("#define s(x) #x\n#define t(x) s(x)\ns( a  \"\\n\"+b ) t(ANSWER/k.h)", r#""a \"\\n\"+b" "42/k.h""#);
}

#[test]
fn variadic_macros() {
    gives("#define p(f, ...) q(f, ## __VA_ARGS__)\np(1) p(1, 2, (3, 4))", "q ( 1 ) q ( 1 , 2 , ( 3 , 4 ) )");
    gives("#define p(f, ...) f __VA_OPT__(+ (__VA_ARGS__)) ;\np(1) p(1, 2)", "1 ; 1 + ( 2 ) ;");
    gives("#define p(rest...) [rest]\np() p(a, b)", "[ ] [ a , b ]");
}

#[test]
fn conditionals() {
    gives("#if -1 < 0u || 0 && 1 / 0\na\n#elif defined ANSWER && !defined(x) && 'a' == 97\nb\n#else\nc\n#endif", "b");
    gives("#if 0\nit's /*\n#else\n*/\n#if 1\n#else\n#endif\n#else\nyes\n#endif", "yes");
    gives("#define f(x) x\nf(\n#ifdef f\n1\n#else\n2\n#endif\n)", "1");
}

#[test]
fn options_and_headers() {
    let options = Options {
        defines: vec!["ON".into(), "TWICE(x)=x+x".into(), "HEADER=<dir/a.h>".into()],
        undefines: vec!["ANSWER".into()],
        headers: vec![
            ("dir/a.h".into(), b"#pragma once\n#include \"b.h\"".into()),
            ("dir/b.h".into(), b"__FILE__".into()),
        ],
        ..Options::default()
    };
    let source = "#include HEADER\n#include HEADER\n#if __has_include(\"dir/b.h\")\nTWICE(ON) ANSWER __LINE__\n#endif";
    gives_with(&options, source, "\"dir/b.h\" 1 + 1 ANSWER 4");
}

#[test]
fn printed_text_means_the_same() {
    let source = "#undef ANSWER\n#define N 4\n#define M -\nANSWER -M\n_Pragma(\"unroll N\") for\n#line 70 \"b.c\"\nx";
    let summary = |(context, output): &(Context, Preprocessed)| {
        let places = output.tokens.iter().map(|token| format!("{:?}", context.sources.locate(token.span().start)));
        let pragma = &output.directives[0];
        let count = context.names.spelling(pragma.tokens[1]).to_owned();
        (words(context, output), places.collect::<Vec<_>>(), pragma.position, count)
    };
    let first = run(source.as_bytes(), &Options::default());
    let second = run(first.1.print(&first.0).as_bytes(), &Options::default());
    assert_eq!(summary(&first), summary(&second));
    let (text, _, position, count) = summary(&second);
    assert_eq!((&*text, position, &*count), ("ANSWER - - for x", 3, "4"));
}

#[test]
fn mistakes_name_their_place() {
    refuses("\nint @;", "main.c:2:5");
    refuses("#define H #\nH include <a.h>", "stray `#`");
    refuses("#define s(x) #x\ns(a\" b)", "not one string");
    refuses("#define s(x) #x\ns(\\)", "not one string");
    refuses("#if 1\n", "lacks its `#endif`");
    refuses("#define f(a, b)\nf(1)", "takes 2 argument(s) but is given 1");
    refuses("#define f(a)\nf(1", "lacks its `)`");
    refuses("#error out of \"luck\"", "out of \"luck\"");
    refuses("/* cut", "never closed");
    refuses("#include <nowhere.h>", "cannot find the header <nowhere.h>");
}

#[test]
fn limits_hold() {
    let doubling: String = (0..40).map(|i| format!("#define M{} (M{i} + M{i})\n", i + 1)).collect();
    refuses(&(doubling + "M40"), "expands to more than");
    let quoting = format!("#define s(x) #x\n#define t(x) s(x)\n{}{}", "t(".repeat(60), ")".repeat(60));
    refuses(&quoting, "expands to more than");
    let long = format!("#define twice(x) x x\n{}{}{}", "twice(".repeat(20), "n".repeat(60_000), ")".repeat(20));
    refuses(&long, "expands to more than");
    refuses(&format!("#line 1 \"{}\"", "n".repeat(5000)), "limit of 4096 bytes");
    refuses("#include \"loop.h\"", "nested more than");
    refuses(&format!("#if {}1\n#endif", "(".repeat(10_000)), "nested more than");
    refuses(&format!("#define f(x) x\n{}{}", "f(".repeat(1000), ")".repeat(1000)), "nested more than");
}
