//! Random programs in random layouts. They parse, but need not make sense.

use fastrand::Rng;

/// In a pattern, a capital letter stands for a part: `E` an expression, `P` an operand, `B` a block, `M`
/// modifiers. A space is a needed blank, `·` an optional one, and `¿` an optional trailing comma.
const STATEMENTS: [&str; 18] = [
    "debug·(·E¿·)M",
    "let v·=·E",
    "let r·=·stat·(·E·,·follow·=·E¿·)M",
    "set s·=·E",
    "barrier",
    "flush",
    "yield E",
    "if E·B",
    "if E·B·else if E·B·else·BM",
    "let f·=·for k·,·w in E·BM",
    "do·B·rescue·B·always·BM",
    "handler·'h'·BM",
    "play·\"p\"·{\nhosts E\norder  by E\nlockstep\ndebug(E)M\n}",
    "task t·(·p·:·int·,·q·:·any·=·E¿·)·B",
    "flow g·(·)·B",
    "module m·(·p·:·int·=·1¿·)·->·(·q·:·list¿·)·from·'m.sh'·predicts",
    "module m·(·in·:·any·,·**¿·)·from ansible·'m'",
    "use·\"std/kubernetes/inputs\" as k",
];

const EXPRESSIONS: [&str; 14] = [
    "P",
    "P",
    "P",
    "P·+·P",
    "P·-·-·P",
    "P·~·P·//·P",
    "not P and P",
    "P not  in P",
    "P·<=·P",
    "P if P else E",
    "P·|·default·(·E¿·)·|·list",
    "P is not defined",
    "P·[·E·]·.·x",
    "P·[·:·E·:·]",
];

const OPERANDS: [&str; 12] = [
    "(·E·)",
    "(·E·,·)",
    "(·E·,·E¿·)",
    "[·]",
    "[·E·,·E¿·]",
    "{·}",
    "{·k·:·E·,·(E)·:·E¿·}",
    "\"x {{·E·}}, y\"",
    "\"\"\"\n\t one {{·E·}}\n\n\t   two \n\t     \n\t {{·a·}}\\n\n  \"\"\"",
    "\"\"\" one\n    two\"\"\"",
    "\"\"\"\n \n \"\"\"",
    "a·.·get·(·E·)",
];

const ATOMS: [&str; 11] =
    ["a", "b", "1", "1 .0", "2.5", "90s", "True", "None", "'# {{ raw , '", "\"\\{{ # \\\" é😀 \"", "\"\""];

const MODIFIERS: [&str; 5] = ["when E", "as E", "until E retries 2", "once", "env E"];

pub struct Generator {
    random: Rng,
    out: String,
    brackets: usize,
    blocks: usize,
}

impl Generator {
    pub fn program(seed: u64) -> String {
        let out = "#! Doc.\ninput a: any\n## B.\ninput  b :any=1\n".into();
        let mut generator = Self { random: Rng::with_seed(seed), out, brackets: 0, blocks: 0 };
        for _ in 0..3 {
            generator.one_of(&STATEMENTS, 3);
            generator.line_end();
        }
        generator.out
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn write_one(&mut self, choices: &[&'static str]) {
        let choice = self.pick(choices);
        self.out.push_str(choice);
    }

    fn one_of(&mut self, patterns: &[&'static str], fuel: usize) {
        let pattern = self.pick(patterns);
        // A statement's own braces, and the letters of `not in`, take no line break.
        let (is_play, is_one_token) = (pattern.starts_with("play"), pattern.contains("not  in"));
        for part in pattern.chars() {
            match part {
                'E' => self.one_of(&EXPRESSIONS, fuel.saturating_sub(1)),
                'P' if fuel == 0 || self.random.bool() => self.write_one(&ATOMS),
                'P' => self.one_of(&OPERANDS, fuel),
                'B' => self.block(fuel),
                'M' => self.modifiers(fuel),
                '¿' => self.write_one(&["", ",", "\n,"]),
                '·' => self.gap(""),
                ' ' if !pattern.starts_with('"') && !is_one_token => self.gap(" "),
                _ => {
                    self.brackets += usize::from("([{".contains(part) && !is_play);
                    self.brackets -= usize::from(")]}".contains(part) && !is_play);
                    self.out.push(part);
                }
            }
        }
    }

    fn gap(&mut self, least: &'static str) {
        if self.brackets > 0 && self.random.u8(..10) == 0 {
            self.line_end();
        } else {
            self.write_one(&[least, least, " ", " \t "]);
        }
    }

    fn line_end(&mut self) {
        let comment = format!("# c{}, \"{{ ", self.out.len());
        let own_line = format!("\n   #{comment}\n");
        let ends =
            ["\n", "\n", " \n", "\n\n\n", &format!("{comment}\n"), &own_line, &format!("\n{own_line}\n")];
        self.out.push_str(ends[self.random.usize(..ends.len())]);
        self.write_one(&["", " ", "\t", "     "]);
    }

    fn block(&mut self, fuel: usize) {
        self.out.push('{');
        self.blocks += 1;
        let count = if self.blocks > 2 { 0 } else { self.random.usize(..3) };
        for index in 0..=count {
            if (1..count).contains(&index) || self.random.bool() {
                self.line_end();
            }
            if index < count {
                self.one_of(&STATEMENTS, fuel.saturating_sub(1));
            }
        }
        self.blocks -= 1;
        self.out.push('}');
    }

    fn modifiers(&mut self, fuel: usize) {
        for _ in 0..self.random.usize(..3) {
            if self.random.bool() {
                self.line_end();
                // Deeper than any line on which the statement can have started.
                let deepest = self.out.lines().map(|line| line.len() - line.trim_start().len()).max();
                self.out.push_str(&" ".repeat(deepest.unwrap()));
            }
            self.out.push(' ');
            self.one_of(&MODIFIERS, fuel.min(2));
        }
    }
}
