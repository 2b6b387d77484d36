//! The style, by example.

use crate::syntax::format_as_saved;

#[track_caller]
fn lays_out(written: &str, expected: &str) {
    assert_eq!(format_as_saved("test", written).unwrap(), expected);
}

#[test]
fn spaces() {
    lays_out("let  a=- b [ 1 : ] . c|join ( ',' , x = True )", "let a = -b[1:].c | join(',', x=true)\n");
    lays_out(
        "task t ( a :int=1, ){yield{a:1,'b':( 2, )}}",
        "task t(a: int = 1) { yield {a: 1, 'b': (2,)} }\n",
    );
    lays_out("for k,v in m{}when(a)not  in b", "for k, v in m { } when (a) not in b\n");
    lays_out("f(\"{{a|b}}  {{ c}}\",'{{a}}')", "f(\"{{ a | b }}  {{ c }}\", '{{a}}')\n");
}

#[test]
fn one_block_that_spans_lines_spreads_the_whole_statement() {
    lays_out("if a { b() } else { c()\nd() }", "if a {\n  b()\n} else {\n  c()\n  d()\n}\n");
    lays_out(
        "play 'p' { hosts 'a'\n\t\tb()\n\t\t\t\tonce }",
        "play 'p' {\n  hosts 'a'\n  b()\n    once\n}\n",
    );
}

#[test]
fn brackets_are_aligned_or_spread() {
    lays_out("copy(a,\nb,\n)", "copy(a,\n     b)\n");
    lays_out("f('語', [a,\nb])", "f('語', [a,\n         b])\n");
    lays_out("f({\na: 1\n, b: c\nif d else e})", "f({\n  a: 1,\n  b: c\n    if d else e,\n})\n");
    lays_out("yield (a\n+ b)", "yield (a\n  + b)\n");
    lays_out("f([\n])", "f([])\n");
}

#[test]
fn blank_lines() {
    lays_out("\n\na()\n\n\n\nb()\n\n", "a()\n\nb()\n");
    lays_out(
        "module m ( a :int )->( b:int )from'm.sh'  predicts",
        "module m(a: int) -> (b: int) from 'm.sh' predicts\n",
    );
    lays_out(
        "module m( in :any=none,** ,)from  ansible'm'",
        "module m(in: any = none, **) from ansible 'm'\n",
    );
    lays_out("a()\n## T.\ntask t() {\n\nb()\n\n}\nc()", "a()\n\n## T.\ntask t() {\n  b()\n}\n\nc()\n");
    lays_out(" \n", "");
}

#[test]
fn comments_stay_where_they_are() {
    lays_out(
        "do {#a\n#b \nf(1 #c\n)#d\n#e\n once\n#f\n}#g\n #h",
        "do {  #a\n  #b\n  f(1,  #c\n  )  #d\n    #e\n    once\n  #f\n}  #g\n#h\n",
    );
}

#[test]
fn a_long_string_moves_with_its_statement() {
    lays_out("do {\nf(\"\"\"\na\n\n b \n\"\"\")\n}", "do {\n  f(\"\"\"\n    a\n\n     b \n    \"\"\")\n}\n");
}

#[test]
fn a_byte_order_mark_and_crlf_are_kept() {
    lays_out("\u{feff}a( )\r\nb( )\nc( )", "\u{feff}a()\r\nb()\r\nc()\r\n");
}
