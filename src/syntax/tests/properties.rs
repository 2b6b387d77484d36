//! What the formatter promises of any text.

use std::path::Path;

use fastrand::Rng;

use super::generator::Generator;
use super::shipped;
use crate::diag::Source;
use crate::expr::Directory;
use crate::syntax::{Scanner, format_as_saved, parse};

/// No string prints as this, so a span's place can be cut from a tree's dump.
const NAME: &str = "\0";

fn format(text: &str) -> String {
    format_as_saved(NAME, text).unwrap_or_else(|errors| panic!("{errors:?} in:\n{text}"))
}

fn without_places(dump: &str) -> String {
    dump.split(NAME).map(|part| part.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit())).collect()
}

/// The syntax tree with its documentation, and the comments.
fn tree(text: &str) -> (String, Vec<String>) {
    let file = parse(&Source::new(NAME, text)).unwrap_or_else(|errors| panic!("{errors:?} in:\n{text}"));
    let comments = file.comments.iter().map(|comment| comment.text().trim_end().to_owned());
    (without_places(&format!("{:?}", (&file.doc, &file.body))), comments.collect())
}

/// Of a program with errors too.
fn graph(text: &str, directory: &Path) -> String {
    let program =
        crate::graph::analyse(&Source::new(NAME, text), Directory::Disk(directory.into())).program.unwrap();
    without_places(&format!("{:?}", (program.main, program.routines, program.inputs, program.constants)))
}

/// Gives the formatted text.
fn keeps_its_promises(text: &str) -> String {
    let once = format(text);
    assert!(tree(text) == tree(&once), "the tree or the comments changed:\n{text}\n-----\n{once}");
    assert!(format(&once) == once, "not idempotent:\n{text}\n-----\n{once}\n-----\n{}", format(&once));
    once
}

/// Changes the blanks between tokens and, with `breaks`, adds line breaks and comments.
fn perturbed(text: &str, random: &mut Rng, breaks: bool) -> String {
    let (mut out, mut scanner) = (String::new(), Scanner::new(text, 0));
    while scanner.at < text.len() {
        let (at, in_code) = (scanner.at, scanner.in_code());
        let in_brackets = scanner.innermost().is_some_and(|open| matches!(open.mark, "(" | "["));
        scanner.step();
        let indents = out.trim_end_matches(' ').ends_with('\n');
        let choices: &[&str] = match &text[at..scanner.at] {
            " " if in_code && indents => &["   "],
            " " if breaks && in_brackets && !text[at..].starts_with(" in ") => {
                &[" ", " ", " ", "\n", " # why\n"]
            }
            " " if in_code => &[" ", "  ", "\t"],
            "\n" if in_code && breaks => &["\n", "\n\n\n", "# why\n", "\n      # why\n"],
            "\n" if in_code => &["\n", " \t\n"],
            "(" if in_code => &["(", "( ", " ("],
            "," if in_code => &[",", " ,"],
            other => &[other],
        };
        out.push_str(choices[random.usize(..choices.len())]);
    }
    out
}

#[test]
fn generated_programs_keep_their_tree_and_graph() {
    let seeds = std::env::var("ROLLPLAY_FORMAT_SEEDS").map_or(100, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let text = Generator::program(seed);
        assert!(graph(&text, Path::new("")) == graph(&keeps_its_promises(&text), Path::new("")), "{text}");
    }
}

#[test]
fn shipped_files_keep_their_tree_and_graph_however_they_are_broken_up() {
    let mut random = Rng::with_seed(1);
    for (index, (path, text)) in shipped().iter().enumerate() {
        let formatted = keeps_its_promises(&perturbed(text, &mut random, true));
        // A graph takes in every library that the file uses, so a few reach nearly all.
        if index % 12 == 11 {
            let directory = path.parent().unwrap();
            assert!(graph(text, directory) == graph(&formatted, directory), "{}", path.display());
        }
    }
}

#[test]
fn shipped_files_are_formatted_and_their_blanks_make_no_difference() {
    let mut random = Rng::with_seed(2);
    for (path, text) in shipped() {
        let formatted = format(&perturbed(&text, &mut random, false));
        assert!(formatted == text, "run `rollplay fmt {}`", path.display());
    }
}
