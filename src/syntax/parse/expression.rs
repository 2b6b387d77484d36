use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Builder, Pair, Parsed, Rule, child, children, error, tokens};
use crate::diag::Span;
use crate::syntax::{
    Argument, Arithmetic, Comparison, Comprehension, ComprehensionClause, Expr, ExprKind, Literal, Piece,
};

/// Jinja's precedence, loosest first. As there, `-x | abs` negates before it filters.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    let equality = left(Rule::equal) | left(Rule::not_equal) | left(Rule::within) | left(Rule::not_within);
    PrattParser::new()
        .op(left(Rule::or))
        .op(left(Rule::and))
        .op(Op::prefix(Rule::not))
        .op(equality
            | left(Rule::less)
            | left(Rule::less_equal)
            | left(Rule::greater)
            | left(Rule::greater_equal))
        .op(left(Rule::add) | left(Rule::subtract))
        .op(left(Rule::concat))
        .op(left(Rule::multiply) | left(Rule::divide) | left(Rule::floor_divide) | left(Rule::remainder))
        .op(left(Rule::power))
        .op(Op::postfix(Rule::filter) | Op::postfix(Rule::test))
        .op(Op::prefix(Rule::negate) | Op::prefix(Rule::identity))
        .op(Op::postfix(Rule::attribute) | Op::postfix(Rule::subscript) | Op::postfix(Rule::arguments))
});

impl Builder<'_> {
    pub(super) fn expr(&self, pair: &Pair) -> Parsed<Expr> {
        let mut operations = children(pair, Rule::operation).map(|operation| self.operation(&operation));
        let value = operations.next().ok_or_else(|| self.unexpected(pair))??;
        let Some(condition) = operations.next().transpose()? else { return Ok(value) };
        let otherwise = self.nested(pair, 1, || self.expr(&self.part(pair, Rule::expr)?))?;
        let span = value.span.to(&otherwise.span);
        let kind = ExprKind::Conditional {
            condition: condition.into(),
            then: value.into(),
            otherwise: otherwise.into(),
        };
        Ok(Expr { kind, span })
    }

    fn operation(&self, pair: &Pair) -> Parsed<Expr> {
        self.nested(pair, tokens(pair).count().div_ceil(2), || {
            PRECEDENCE
                .map_primary(|primary| self.primary(&primary))
                .map_prefix(|operator, operand| Ok(self.prefix(&operator, operand?)))
                .map_postfix(|operand, operator| self.postfix(operand?, &operator))
                .map_infix(|left, operator, right| self.infix(left?, &operator, right?))
                .parse(tokens(pair))
        })
    }

    fn primary(&self, pair: &Pair) -> Parsed<Expr> {
        let span = self.span(pair);
        let items = || children(pair, Rule::expr).map(|item| self.expr(&item)).collect::<Parsed<Vec<_>>>();
        let kind = match pair.as_rule() {
            Rule::string => return self.string(pair),
            Rule::number => ExprKind::Literal(number(&span)?),
            Rule::duration => ExprKind::Literal(Literal::Duration(
                pair.as_str().parse().map_err(|why: String| error(why, &span))?,
            )),
            Rule::boolean => ExprKind::Literal(Literal::Bool(pair.as_str().eq_ignore_ascii_case("true"))),
            Rule::none => ExprKind::Literal(Literal::None),
            Rule::name => ExprKind::Name(pair.as_str().to_owned()),
            Rule::list | Rule::map if child(pair, Rule::for_clause).is_some() => {
                let levels = children(pair, Rule::for_clause).chain(children(pair, Rule::if_clause)).count();
                ExprKind::Comprehension(self.nested(pair, levels, || self.comprehension(pair))?.into())
            }
            Rule::list => ExprKind::List(items()?),
            Rule::map => ExprKind::Map(
                children(pair, Rule::entry).map(|entry| self.entry(&entry)).collect::<Parsed<_>>()?,
            ),
            // With a comma it is a tuple, and a tuple is a list.
            Rule::parenthesised => match (child(pair, Rule::expr), child(pair, Rule::comma)) {
                (Some(inner), None) => ExprKind::Parenthesised(self.expr(&inner)?.into()),
                _ => ExprKind::List(items()?),
            },
            _ => return Err(self.unexpected(pair)),
        };
        Ok(Expr { kind, span })
    }

    fn comprehension(&self, pair: &Pair) -> Parsed<Comprehension> {
        let (key, item) = match child(pair, Rule::entry) {
            Some(entry) if let Some(bare) = child(&entry, Rule::key) => {
                return Err(error(
                    "a bare key is a string, so every entry would have this one",
                    &self.span(&bare),
                )
                .help(format!("for a computed key, write `({})`", bare.as_str())));
            }
            Some(entry) => self.entry(&entry).map(|(key, item)| (Some(key), item))?,
            None => (None, self.expr(&self.part(pair, Rule::expr)?)?),
        };
        let clause = |clause: Pair| {
            let value = self.operation(&self.part(&clause, Rule::operation)?)?;
            let names: Vec<_> = children(&clause, Rule::name).map(|name| self.name(&name)).collect();
            Ok(if names.is_empty() {
                ComprehensionClause::If(value)
            } else {
                ComprehensionClause::For(names, value)
            })
        };
        let clauses =
            tokens(pair).filter(|token| matches!(token.as_rule(), Rule::for_clause | Rule::if_clause));
        Ok(Comprehension { key, item, clauses: clauses.map(clause).collect::<Parsed<_>>()? })
    }

    fn entry(&self, pair: &Pair) -> Parsed<(Expr, Expr)> {
        let mut values = children(pair, Rule::expr);
        let mut next = || self.expr(&values.next().ok_or_else(|| self.unexpected(pair))?);
        let key = match child(pair, Rule::key) {
            Some(bare) => Expr {
                kind: ExprKind::String(vec![Piece::Text(bare.as_str().into())]),
                span: self.span(&bare),
            },
            None => next()?,
        };
        Ok((key, next()?))
    }

    fn prefix(&self, operator: &Pair, operand: Expr) -> Expr {
        let span = self.span(operator).to(&operand.span);
        let kind = match operator.as_rule() {
            Rule::not => ExprKind::Not(operand.into()),
            Rule::negate => ExprKind::Negate(operand.into()),
            _ => ExprKind::Parenthesised(operand.into()),
        };
        Expr { kind, span }
    }

    fn postfix(&self, operand: Expr, operator: &Pair) -> Parsed<Expr> {
        let span = operand.span.to(&self.span(operator));
        let subject = Box::new(operand);
        let arguments = || child(operator, Rule::arguments).map_or(Ok(vec![]), |list| self.arguments(&list));
        let kind = match operator.as_rule() {
            Rule::attribute => match child(operator, Rule::position).map(|position| self.span(&position)) {
                Some(span) => {
                    ExprKind::Index(subject, Expr { kind: ExprKind::Literal(number(&span)?), span }.into())
                }
                None => ExprKind::Attribute(subject, self.name(&self.part(operator, Rule::member)?)),
            },
            Rule::subscript => self.subscript(subject, operator)?,
            Rule::arguments => ExprKind::Call(subject, self.arguments(operator)?),
            Rule::filter => {
                ExprKind::Filter(subject, self.name(&self.part(operator, Rule::filter_name)?), arguments()?)
            }
            _ => ExprKind::Test {
                subject,
                name: self.name(&self.part(operator, Rule::test_name)?),
                arguments: arguments()?,
                negated: child(operator, Rule::not).is_some(),
            },
        };
        Ok(Expr { kind, span })
    }

    fn subscript(&self, subject: Box<Expr>, pair: &Pair) -> Parsed<ExprKind> {
        let mut bounds = [None, None, None];
        let mut colons = 0;
        for token in tokens(pair) {
            match (token.as_rule(), bounds.get_mut(colons)) {
                (Rule::colon, _) => colons += 1,
                (Rule::expr, Some(bound)) => *bound = Some(self.expr(&token)?),
                _ => {}
            }
        }
        match (colons, bounds) {
            (0, [Some(index), ..]) => Ok(ExprKind::Index(subject, index.into())),
            (0, _) => Err(error("these brackets need an index or a key", &self.span(pair))),
            (_, bounds) => Ok(ExprKind::Slice(subject, bounds.into())),
        }
    }

    fn arguments(&self, pair: &Pair) -> Parsed<Vec<Argument>> {
        let mut arguments: Vec<Argument> = Vec::new();
        for argument in children(pair, Rule::argument) {
            let name = child(&argument, Rule::key).map(|key| self.name(&key));
            let value = self.expr(&self.part(&argument, Rule::expr)?)?;
            let is_spread = child(&argument, Rule::spread).is_some();
            let follows_named = arguments.last().is_some_and(|last| last.name.is_some() || last.is_spread);
            if name.is_none() && !is_spread && follows_named {
                return Err(error("an argument without a name cannot follow a named one", &value.span));
            }
            arguments.push(Argument { name, value, is_spread });
        }
        Ok(arguments)
    }

    fn infix(&self, left: Expr, operator: &Pair, right: Expr) -> Parsed<Expr> {
        let span = left.span.to(&right.span);
        let kind = match (operator.as_rule(), arithmetic(operator.as_rule()), comparison(operator.as_rule()))
        {
            (Rule::and, ..) => ExprKind::And(left.into(), right.into()),
            (Rule::or, ..) => ExprKind::Or(left.into(), right.into()),
            (_, Some(operator), _) => ExprKind::Arithmetic(left.into(), operator, right.into()),
            (_, _, Some(operator)) => match left.kind {
                ExprKind::Compare(first, mut chain) => {
                    chain.push((operator, right));
                    ExprKind::Compare(first, chain)
                }
                _ => ExprKind::Compare(left.into(), vec![(operator, right)]),
            },
            _ => return Err(self.unexpected(operator)),
        };
        Ok(Expr { kind, span })
    }
}

fn arithmetic(rule: Rule) -> Option<Arithmetic> {
    Some(match rule {
        Rule::add => Arithmetic::Add,
        Rule::subtract => Arithmetic::Subtract,
        Rule::multiply => Arithmetic::Multiply,
        Rule::divide => Arithmetic::Divide,
        Rule::floor_divide => Arithmetic::FloorDivide,
        Rule::remainder => Arithmetic::Remainder,
        Rule::power => Arithmetic::Power,
        Rule::concat => Arithmetic::Concat,
        _ => return None,
    })
}

fn comparison(rule: Rule) -> Option<Comparison> {
    Some(match rule {
        Rule::equal => Comparison::Equal,
        Rule::not_equal => Comparison::NotEqual,
        Rule::less => Comparison::Less,
        Rule::less_equal => Comparison::LessEqual,
        Rule::greater => Comparison::Greater,
        Rule::greater_equal => Comparison::GreaterEqual,
        Rule::within => Comparison::In,
        Rule::not_within => Comparison::NotIn,
        _ => return None,
    })
}

fn number(span: &Span) -> Parsed<Literal> {
    let text = span.text();
    let digits = text.replace('_', "");
    let quote_it = || format!("write it as a string: \"{text}\"");
    if digits.starts_with('0') && digits[1..].starts_with(|next: char| next.is_ascii_digit() || next == 'o') {
        let as_mode =
            format!("if it is a file mode, write it as a string: \"{}\"", text.replacen('o', "", 1));
        return Err(error("a number cannot start with a zero", span).help(as_mode));
    }
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return digits
            .parse()
            .map(Literal::Int)
            .map_err(|_| error("this integer is too large", span).help(quote_it()));
    }
    match digits.parse::<f64>() {
        Ok(float) if float.is_finite() => Ok(Literal::Float(float)),
        _ if text.matches('.').count() > 1 => {
            Err(error(format!("`{text}` is not a number"), span).help(quote_it()))
        }
        _ => Err(error(format!("`{text}` is not a number or a duration"), span)
            .help("durations are written 500ms, 10s, 5m or 1h")),
    }
}
