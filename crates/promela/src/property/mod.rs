//! Temporal properties. Each is a formula over conditions on states, whatever it was written as.

mod labels;
mod text;

use everyrun_core::Diagnostic;
use everyrun_logic::{self as logic, Binary, Formula, Kind, Unary};
use everyrun_promela_syntax::ast::{BinaryOp, UnaryOp};
use everyrun_promela_syntax::{Sources, Span};

pub use self::labels::implied;
pub use self::text::{Formulas, Given};
use self::text::{Origin, Stated};
use crate::program::{Action, Command, CommandId, Expr, ProctypeId, Program};

/// The most premises in one formula that are checked for ever being true.
const MOST_PREMISES: usize = 8;

/// A temporal property of a model.
#[derive(Clone, Debug)]
pub struct Property {
    /// The name by which users select it.
    pub name: String,
    /// What must hold in the initial state. Its atoms are the bits of the model's letters.
    pub formula: Formula<usize>,
    /// Whether a run that ends counts, as one that repeats its last state.
    pub repeats_endings: bool,
    /// Why it cannot be checked, if that is so.
    pub unsupported: Option<String>,
    /// Stronger properties, each with the warning that is due if it holds too.
    pub vacuity: Vec<(Property, Diagnostic)>,
    /// What it says, in the user's words.
    pub text: String,
    pub(crate) atoms: Vec<CommandId>,
    pub(crate) watched: Option<ProctypeId>,
    pub(crate) origin: Origin,
    pub(crate) is_given: bool,
}

impl Property {
    /// Whether the user wrote it as a formula, and not as a claim or as labels.
    pub fn is_formula(&self) -> bool {
        !self.origin.text.is_empty()
    }

    /// Whether its model has all the runs of the program. A never claim can cut some off.
    pub fn leaves_model_whole(&self) -> bool {
        self.watched.is_none()
    }
}

/// A condition on states, how it was written, and where it starts.
#[derive(Clone)]
struct Condition {
    expr: Expr,
    text: String,
    span: Span,
}

/// Makes properties of the formulas that were read.
pub struct Binder<'a> {
    program: &'a mut Program,
    sources: &'a Sources,
    conditions: Vec<Condition>,
}

impl<'a> Binder<'a> {
    /// `resolved` has the meaning of each of the formulas' expressions.
    pub fn bind(
        formulas: Formulas,
        resolved: Vec<Expr>,
        program: &'a mut Program,
        sources: &'a Sources,
    ) -> Result<Vec<Property>, Diagnostic> {
        let conditions = resolved.into_iter().zip(formulas.texts).zip(formulas.expressions);
        let conditions = conditions
            .map(|((expr, text), source)| Condition { expr, text, span: source.span })
            .collect();
        let mut binder = Self { program, sources, conditions };
        formulas.stated.iter().map(|stated| binder.with_vacuity(stated)).collect()
    }

    fn with_vacuity(&mut self, stated: &Stated) -> Result<Property, Diagnostic> {
        let mut property = self.property(stated, &stated.formula)?;
        let mut implications = Vec::new();
        positive_implications(&stated.formula, Some(true), &mut implications);
        // An implication is idle if the formula holds with `false` for its conclusion (Beer,
        // Ben-David, Eisner and Rodeh, 1997).
        for (premise, conclusion) in implications.into_iter().take(MOST_PREMISES) {
            let Ok(stronger) = stated.formula.rewrite(&mut |part| {
                Ok::<_, std::convert::Infallible>(match part.kind {
                    _ if std::ptr::eq(part, conclusion) => Some(Kind::Constant(false)),
                    Kind::Atom(atom) => Some(Kind::Atom(atom)),
                    _ => None,
                })
            });
            let message = format!(
                "`{}` holds vacuously: the premise `{}` never occurs where it matters",
                stated.name,
                self.text(premise, &stated.origin)
            );
            let help =
                Some("check that the model can reach it, and that it is spelt as meant".to_owned());
            let warning = stated.origin.diagnostic(
                &logic::Error { span: premise.span.clone(), message, help },
                self.sources,
            );
            property.vacuity.extend(self.property(stated, &stronger).ok().map(|it| (it, warning)));
        }
        Ok(property)
    }

    fn text(&self, formula: &Formula<usize>, origin: &Origin) -> String {
        origin.text[formula.span.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Each largest part with no temporal operator becomes one atom, so that `i < N -> a[i] > 0`
    /// leaves `a[i]` alone as it would in a statement.
    fn property(
        &mut self,
        stated: &Stated,
        formula: &Formula<usize>,
    ) -> Result<Property, Diagnostic> {
        let mut atoms: Vec<Condition> = Vec::new();
        let collapsed = formula.rewrite(&mut |part| {
            let condition = self.condition(part).filter(|_| !matches!(part.kind, Kind::Unary(..)));
            Ok(match condition {
                None => None,
                Some(Condition { expr: Expr::Constant(value), .. }) => {
                    Some(Kind::Constant(value != 0))
                }
                Some(condition) => {
                    let index = atoms
                        .iter()
                        .position(|it| it.text == condition.text)
                        .unwrap_or(atoms.len());
                    atoms.extend((index == atoms.len()).then_some(condition));
                    if index == 64 {
                        let (message, help) = (
                            "this formula has over 64 different conditions".to_owned(),
                            Some("split it into several properties".to_owned()),
                        );
                        return Err(stated.origin.diagnostic(
                            &logic::Error { span: formula.span.clone(), message, help },
                            self.sources,
                        ));
                    }
                    Some(Kind::Atom(index))
                }
            })
        })?;
        Ok(Property {
            name: stated.name.clone(),
            formula: collapsed,
            repeats_endings: true,
            unsupported: None,
            vacuity: Vec::new(),
            text: self.text(formula, &stated.origin),
            atoms: atoms
                .into_iter()
                .map(|it| add_atom(self.program, it.expr, it.span, Some(it.text)))
                .collect(),
            watched: None,
            origin: stated.origin.clone(),
            is_given: stated.is_given,
        })
    }

    /// `None` if the formula has a temporal operator.
    fn condition(&self, formula: &Formula<usize>) -> Option<Condition> {
        let not = |expr| Expr::Unary(UnaryOp::Not, Box::new(expr));
        Some(match &formula.kind {
            Kind::Atom(atom) => self.conditions[*atom].clone(),
            Kind::Constant(value) => Condition {
                expr: Expr::Constant((*value).into()),
                text: value.to_string(),
                span: Span::default(),
            },
            Kind::Unary(Unary::Not, operand) => {
                let operand = self.condition(operand)?;
                Condition {
                    expr: not(operand.expr),
                    text: format!("!({})", operand.text),
                    ..operand
                }
            }
            Kind::Binary(
                operator @ (Binary::And | Binary::Or | Binary::Implies | Binary::Iff),
                left,
                right,
            ) => {
                let (right, left) = (self.condition(right)?, self.condition(left)?);
                let (expr, sign) = match operator {
                    Binary::And => (Expr::binary(BinaryOp::And, left.expr, right.expr), "&&"),
                    Binary::Or => (Expr::binary(BinaryOp::Or, left.expr, right.expr), "||"),
                    Binary::Implies => {
                        (Expr::binary(BinaryOp::Or, not(left.expr), right.expr), "->")
                    }
                    _ => (Expr::binary(BinaryOp::Equal, not(left.expr), not(right.expr)), "<->"),
                };
                let span = if left.span == Span::default() { right.span } else { left.span };
                Condition { expr, text: format!("({} {sign} {})", left.text, right.text), span }
            }
            _ => return None,
        })
    }
}

fn add_atom(program: &mut Program, condition: Expr, span: Span, text: Option<String>) -> CommandId {
    program.commands.push(Command { text, ..Command::new(Action::Condition(condition), span) });
    program.commands.len() - 1
}

type Implication<'a> = (&'a Formula<usize>, &'a Formula<usize>);

/// Finds the implications that the formula relies on. `polarity` is `None` under an `iff`.
fn positive_implications<'a>(
    formula: &'a Formula<usize>,
    polarity: Option<bool>,
    out: &mut Vec<Implication<'a>>,
) {
    if let (Kind::Binary(Binary::Implies, premise, conclusion), Some(true)) =
        (&formula.kind, polarity)
        && !matches!(conclusion.kind, Kind::Constant(false))
    {
        out.push((premise, conclusion));
    }
    for (index, operand) in formula.operands().enumerate() {
        let polarity = match (&formula.kind, index) {
            (Kind::Binary(Binary::Iff, ..), _) => None,
            (Kind::Unary(Unary::Not, _) | Kind::Binary(Binary::Implies, ..), 0) => {
                polarity.map(|it| !it)
            }
            _ => polarity,
        };
        positive_implications(operand, polarity, out);
    }
}
