//! The formulas of DejaVu, MonPoly and Reelay as spec files. One parser reads all three, since
//! their operators hardly clash.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use regex::Regex;

/// Infix operators by level, the loosest first, each with our word for it.
const INFIX: [&[(&str, &str)]; 4] = [
    &[("->", "->"), ("SINCE", "since"), ("UNTIL", "until")],
    &[("|", "or"), ("OR", "or")],
    &[("&", "and"), ("&&", "and"), ("AND", "and"), ("and", "and")],
    &[("S", "since"), ("since", "since"), ("Z", "Z")],
];

pub fn dejavu(text: &str) -> Result<String> {
    let mut parser = Parser::new(text, true)?;
    let mut spec = String::new();
    while let Some(keyword) = parser.tokens.pop() {
        if keyword == "prop" {
            let (name, _colon) = (parser.next()?, parser.next()?);
            spec += &format!("property {name}: always {}\n", parser.formula(0)?);
        } else if keyword == "pred" {
            let (head, _equals) =
                (parser.next()?.to_owned() + &parser.arguments()?, parser.next()?);
            spec += &format!("let {head} = {}\n", parser.formula(0)?);
        }
    }
    Ok(spec)
}

/// MonPoly prints the values that make its formula true.
pub fn monpoly(text: &str) -> Result<String> {
    let mut parser = Parser::new(text, false)?;
    let body = parser.whole()?;
    let quantifiers: String = parser.free.iter().map(|it| format!("forall {it}: ")).collect();
    Ok(format!("property p: {quantifiers}always not {body}"))
}

pub fn reelay(text: &str) -> Result<String> {
    Ok(format!("property p: always {}", Parser::new(text, false)?.whole()?))
}

struct Parser<'a> {
    /// Those still to be read, the next one last.
    tokens: Vec<&'a str>,
    /// Whether `P` and `H` are operators.
    is_dejavu: bool,
    /// The bound variables, each with its new name. No two have the same, so `let` captures none.
    scope: Vec<(&'a str, String)>,
    free: BTreeSet<&'a str>,
    variables: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, is_dejavu: bool) -> Result<Self> {
        let mut tokens: Vec<_> = Regex::new(r#""[^"]*"|\w+|->|&&|[<>]=|[^\s{}]"#)?
            .find_iter(text)
            .map(|it| it.as_str())
            .collect();
        tokens.reverse();
        Ok(Self { tokens, is_dejavu, scope: Vec::new(), free: BTreeSet::new(), variables: 0 })
    }

    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.iter().rev().nth(ahead).copied().unwrap_or_default()
    }

    fn next(&mut self) -> Result<&'a str> {
        self.tokens.pop().context("the formula ends too soon")
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|it| *it == token).is_some()
    }

    fn fresh_variable(&mut self) -> String {
        self.variables += 1;
        format!("v{}", self.variables)
    }

    fn whole(&mut self) -> Result<String> {
        let formula = self.formula(0)?;
        ensure!(self.tokens.is_empty(), "unexpected `{}`", self.peek(0));
        Ok(formula)
    }

    fn formula(&mut self, level: usize) -> Result<String> {
        let Some(operators) = INFIX.get(level) else { return self.unary() };
        let left = self.formula(level + 1)?;
        let Some(&(_, word)) = operators.iter().find(|it| self.eat(it.0)) else { return Ok(left) };
        let (bound, right) = (self.bound()?, self.formula(level)?);
        if word != "Z" {
            return Ok(format!("({left} {word}{} {right})", spell(bound)));
        }
        // `since`, with the goal strictly before now.
        let then = self.fresh_variable();
        let is_near = distance(&then, bound);
        Ok(format!(
            "(exists {then}: {left} and previous ({left} since ({right} and time == {then})) and {is_near})"
        ))
    }

    fn unary(&mut self) -> Result<String> {
        let word = match self.next()? {
            "(" => return self.formula(0).inspect(|_| _ = self.eat(")")),
            "[" => {
                let (start, _comma, end, _close) =
                    (self.formula(0)?, self.next()?, self.formula(0)?, self.next()?);
                return Ok(format!("(not {end} since {start})"));
            }
            "Forall" | "forall" => return self.quantified("forall"),
            "Exists" | "exists" | "EXISTS" => return self.quantified("exists"),
            "!" | "NOT" | "not" => "not",
            "@" | "PREVIOUS" => "previous",
            "NEXT" => "next",
            "EVENTUALLY" => "eventually",
            "ONCE" | "once" => "once",
            "historically" => "historically",
            "P" if self.is_dejavu => "once",
            "H" if self.is_dejavu => "historically",
            first => return self.atom(first),
        };
        let (bound, operand) = (self.bound()?, self.unary()?);
        if bound.is_none() || !matches!(word, "next" | "previous") {
            return Ok(format!("({word}{} {operand})", spell(bound)));
        }
        // Our `next` and `previous` take no bound, so a variable holds the earlier time.
        let then = self.fresh_variable();
        let (earlier, later) = (format!("time == {then}"), distance(&then, bound));
        let (here, there) = if word == "next" { (earlier, later) } else { (later, earlier) };
        Ok(format!("(exists {then}: {here} and {word} ({operand} and {there}))"))
    }

    fn quantified(&mut self, word: &str) -> Result<String> {
        let binding = (self.next()?, self.fresh_variable());
        let head = format!("{word} {}", binding.1);
        self.scope.push(binding);
        let body = if self.next()? == "," { self.quantified(word)? } else { self.formula(0)? };
        self.scope.pop();
        Ok(format!("({head}: {body})"))
    }

    fn atom(&mut self, first: &'a str) -> Result<String> {
        Ok(match (first, self.peek(0)) {
            ("TRUE", _) => "true".to_owned(),
            (_, "=" | "<" | ">" | "<=" | ">=") => {
                let (relation, second) = (self.next()?, self.next()?);
                format!(
                    "({} {} {})",
                    self.value(first),
                    if relation == "=" { "==" } else { relation },
                    self.value(second)
                )
            }
            ("next", _) => format!("\"next\"{}", self.arguments()?),
            _ if first.len() == 1 && self.peek(0) == "(" => {
                format!("\"{first}\"{}", self.arguments()?)
            }
            _ => first.to_owned() + &self.arguments()?,
        })
    }

    fn arguments(&mut self) -> Result<String> {
        if !self.eat("(") {
            return Ok(String::new());
        }
        let mut all = Vec::new();
        while !self.eat(")") {
            let argument = self.next()?;
            all.push(self.value(argument));
            self.eat(",");
        }
        Ok(format!("({})", all.join(", ")))
    }

    fn value(&mut self, token: &'a str) -> String {
        let bound = self.scope.iter().rfind(|it| it.0 == token).map(|it| it.1.clone());
        self.free
            .extend((bound.is_none() && token.starts_with(char::is_alphabetic)).then_some(token));
        bound.unwrap_or_else(|| token.to_owned())
    }

    /// Reads `[2,10]`, `[2,10)`, `[2,*]`, `[2:10]`, `[:10]`, `[2:]`, `[<=10]` or `[>10]`, for whole times.
    fn bound(&mut self) -> Result<Bound> {
        let number = |token: &str| token.parse::<u64>().ok();
        if self.peek(0) != "["
            || !matches!(self.peek(1), ":" | "<=" | ">") && number(self.peek(1)).is_none()
        {
            return Ok(None);
        }
        let length = (0..self.tokens.len())
            .find(|&it| matches!(self.peek(it), "]" | ")"))
            .context("a bound is not closed")?;
        let inside: Vec<_> = (0..=length).map(|_| self.next()).collect::<Result<_>>()?;
        Ok(Some(match inside[1..] {
            [">", low, _] => (low.parse::<u64>()? + 1, None),
            [":" | "<=", high, _] => (0, number(high)),
            [low, _, high, ")"] => (low.parse()?, number(high).map(|it| it - 1)),
            _ => (inside[1].parse()?, number(inside[3])),
        }))
    }
}

type Bound = Option<(u64, Option<u64>)>;

fn spell(bound: Bound) -> String {
    bound.map_or(String::new(), |(low, high)| {
        format!("[{low},{}]", high.map_or("inf".to_owned(), |it| it.to_string()))
    })
}

/// That the time since `then` is within the bound.
fn distance(then: &str, bound: Bound) -> String {
    let (low, high) = bound.unwrap_or_default();
    let upper = high.map(|high| format!(" and time - {then} <= {high}")).unwrap_or_default();
    format!("time - {then} >= {low}{upper}")
}
