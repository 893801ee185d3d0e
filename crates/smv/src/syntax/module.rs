//! Modules, their sections, and types.

use everyrun_circuit::words::Sign;
use everyrun_core::nearest;
use everyrun_logic::Error;

use super::expression::Level;
use super::parser::{Parser, SECTIONS};
use super::{Claim, Expr, Item, Module, Moment, Name, Role, Spec, Type};
use crate::Result;

impl Parser<'_> {
    pub fn modules(&mut self) -> Result<Vec<Module>> {
        let mut modules = Vec::new();
        while modules.is_empty() || !self.is_done() {
            self.expect("MODULE")?;
            let (name, parameters) = (self.name()?, self.arguments(Self::name)?);
            let mut items = Vec::new();
            while !self.is_done() && self.text() != "MODULE" {
                self.section(&mut items)?;
            }
            modules.push(Module { name, parameters, items });
        }
        Ok(modules)
    }

    /// A list in brackets, which may be empty or left out.
    fn arguments<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.eat("(") || self.eat(")") { Ok(Vec::new()) } else { self.list(")", item) }
    }

    fn section(&mut self, items: &mut Vec<Item>) -> Result<()> {
        if !self.ends_section() {
            let error = self.expected("an operator or a section such as `VAR`");
            return Err(match nearest(self.text(), SECTIONS) {
                Some(section) => error.with_help(format!("did you mean `{section}`?")),
                None => error,
            });
        }
        let keyword = self.take();
        let entry: fn(&mut Self) -> Result<Item> = match keyword.text {
            "VAR" => |this| this.variable(Role::State),
            "FROZENVAR" => |this| this.variable(Role::Frozen),
            "IVAR" => |this| this.variable(Role::Input),
            "DEFINE" | "MDEFINE" => |this| Ok(Item::Define(this.path()?, this.right_side()?)),
            "ASSIGN" => Self::assignment,
            "CONSTANTS" => {
                let names =
                    if self.eat(";") { Vec::new() } else { self.list(";", Self::declared)? };
                items.extend(names.into_iter().map(Item::Constant));
                return Ok(());
            }
            "PSLSPEC" => {
                return Err(Error::new(&keyword.span, "PSL is not supported")
                    .with_help("write the property as an LTLSPEC or a CTLSPEC"));
            }
            single => {
                items.push(self.single(single)?);
                self.eat(";");
                return Ok(());
            }
        };
        while !self.ends_section() {
            items.push(entry(self)?);
            self.expect(";")?;
        }
        Ok(())
    }

    /// A section that has one item.
    fn single(&mut self, keyword: &str) -> Result<Item> {
        Ok(match keyword {
            "ISA" => Item::Isa(self.name()?),
            "INIT" => Item::Restrict(Moment::Initial, self.expression()?),
            "INVAR" => Item::Restrict(Moment::Always, self.expression()?),
            "TRANS" => Item::Restrict(Moment::Next, self.expression()?),
            "FAIRNESS" | "JUSTICE" => Item::Justice(self.expression()?),
            "COMPASSION" => Item::Compassion(self.pair(["(", ")"])?),
            _ => Item::Spec(self.spec(keyword)?),
        })
    }

    fn pair(&mut self, [opener, closer]: [&str; 2]) -> Result<[Expr; 2]> {
        self.expect(opener)?;
        let first = self.expression()?;
        self.expect(",")?;
        let second = self.expression()?;
        self.expect(closer).map(|()| [first, second])
    }

    fn spec(&mut self, keyword: &str) -> Result<Spec> {
        let name = self.eat("NAME").then(|| self.declared()).transpose()?;
        if name.is_some() {
            self.expect(":=")?;
        }
        let start = self.at;
        let claim = match keyword {
            "INVARSPEC" => Claim::Invariant(self.expression()?),
            "LTLSPEC" => Claim::Ltl(self.expression()?),
            "SPEC" | "CTLSPEC" => Claim::Ctl(self.expression()?),
            _ if self.eat("MIN") => Claim::Min(self.pair(["[", "]"])?),
            _ if self.eat("MAX") => Claim::Max(self.pair(["[", "]"])?),
            _ => return Err(self.expected("`MIN` or `MAX`")),
        };
        Ok(Spec { name, text: self.text_from(start), span: self.span_from(start), claim })
    }

    fn path(&mut self) -> Result<Expr> {
        if !self.is_at_name() && self.text() != "self" {
            return Err(self.expected("a name"));
        }
        self.postfix()
    }

    /// A name, which may have dots and indices, as those of a flattened model do.
    fn declared(&mut self) -> Result<Name> {
        let path = self.path()?;
        let span = path.span.clone();
        let text = path.spelling().ok_or_else(|| {
            Error::new(&span, "this cannot be declared").with_help("write a plain name")
        })?;
        Ok(Name { text, span })
    }

    fn right_side(&mut self) -> Result<Expr> {
        self.expect(":=")?;
        self.expression()
    }

    fn assignment(&mut self) -> Result<Item> {
        let (moment, target) = match () {
            () if self.eat("init") => (Moment::Initial, self.bracketed()?),
            () if self.eat("next") => (Moment::Next, self.bracketed()?),
            () => (Moment::Always, self.path()?),
        };
        Ok(Item::Assign(moment, target, self.right_side()?))
    }

    fn variable(&mut self, role: Role) -> Result<Item> {
        let name = self.declared()?;
        self.expect(":")?;
        Ok(Item::Variable(role, name, self.type_()?))
    }

    fn type_(&mut self) -> Result<Type> {
        let (text, after) = (self.text(), self.peek(1).text);
        let refusal = |message, help| Err(Error::new(&self.peek(0).span, message).with_help(help));
        Ok(match (text, after) {
            ("integer" | "Integer", ";") => {
                return refusal(
                    "unbounded integers are not supported",
                    "give a range, as in `0..9`",
                );
            }
            ("real" | "Real", ";") => {
                return refusal("real numbers are not supported", "scale to a range of integers");
            }
            ("array", "word" | "Word") => {
                return refusal("arrays indexed by words are not supported", "index by a range");
            }
            ("word" | "Word", "[") | ("signed" | "unsigned", "word" | "Word") => {
                self.at += if after == "[" { 1 } else { 2 };
                self.expect("[")?;
                let width = self.expression()?;
                self.expect("]")?;
                Type::Word(width, if text == "signed" { Sign::Signed } else { Sign::Unsigned })
            }
            _ if self.eat("boolean") => Type::Boolean,
            _ if self.eat("{") => Type::Enumeration(self.list("}", Self::expression)?),
            _ if self.eat("array") => {
                let indices = self.range()?;
                self.expect("of")?;
                Type::Array(indices, Box::new(self.nested(Self::type_)?))
            }
            _ if self.eat("process") || self.is_at_name() && !self.is_at_range() => {
                Type::Instance {
                    module: self.name()?,
                    arguments: self.arguments(Self::expression)?,
                    is_process: text == "process",
                }
            }
            _ => Type::Range(self.range()?),
        })
    }

    /// A range can start with a name, as an instance does.
    fn is_at_range(&mut self) -> bool {
        let start = self.at;
        let is_range = self.above(Some(Level::Range)).is_ok() && self.text() == "..";
        self.at = start;
        is_range
    }

    fn range(&mut self) -> Result<[Expr; 2]> {
        let low = self.above(Some(Level::Range))?;
        self.expect("..")?;
        Ok([low, self.above(Some(Level::Range))?])
    }
}
