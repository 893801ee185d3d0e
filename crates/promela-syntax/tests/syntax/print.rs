//! Prints a tree in one fixed form, with every grouping shown.

use everyrun_promela_syntax::Syntax;
use everyrun_promela_syntax::ast::*;

pub fn last_body(syntax: &Syntax) -> &[Statement] {
    match syntax.items.last() {
        Some(Item::Proctype(Proctype { body, .. }) | Item::Claim(Claim { body, .. })) => body,
        other => panic!("{other:?} has no body"),
    }
}

pub fn items(items: &[Item]) -> String {
    join(items, "; ", |item| match item {
        Item::Variable(variable) => declaration(variable),
        Item::Mtype(constants) => mtype(constants),
        Item::Typedef(Typedef { name, fields }) => {
            format!("typedef {} {{{}}}", name.text, join(fields, "; ", declaration))
        }
        Item::Proctype(proctype) => format!(
            "{}{}{}({}){}{} {{{}}}",
            optional("active ", proctype.active.as_ref().map(|count| expr(count) + " ")),
            if proctype.deterministic { "deterministic " } else { "" },
            proctype.name.text,
            join(&proctype.parameters, "; ", declaration),
            optional(" priority ", proctype.priority.as_ref().map(expr)),
            optional(" provided ", proctype.provided.as_ref().map(expr)),
            statements(&proctype.body),
        ),
        Item::Claim(Claim { kind, name, body, .. }) => {
            format!("{kind:?}{} {{{}}}", named(" ", name), statements(body))
        }
        Item::Ltl(Ltl { name, tokens, .. }) => {
            format!("ltl{} {{{}}}", named(" ", name), join(tokens, " ", |t| t.text().to_owned()))
        }
    })
}

pub fn statements(body: &[Statement]) -> String {
    join(body, "; ", statement)
}

fn statement(Statement { labels, kind, .. }: &Statement) -> String {
    use StatementKind::*;
    let options = |options: &[Vec<_>]| join(options, " :: ", |option| statements(option));
    let text = match kind {
        Declare(variable) => declaration(variable),
        Mtype(constants) => mtype(constants),
        Exclusive { send, channels } => {
            format!("{} {}", if *send { "xs" } else { "xr" }, join(channels, ",", reference))
        }
        Condition(condition) => expr(condition),
        Assign { target, value } => format!("{} = {}", reference(target), expr(value)),
        Send { channel, values, sorted } => {
            format!("{}{}{}", reference(channel), doubled("!", *sorted), join(values, ",", expr))
        }
        Receive { channel, patterns, random, keep: true } => {
            receive(channel, *random, "<", patterns) + ">"
        }
        Receive { channel, patterns, random, .. } => receive(channel, *random, "", patterns),
        Assert(condition) => format!("assert {}", expr(condition)),
        Print { format, arguments } => format!("print {format:?} [{}]", join(arguments, ",", expr)),
        SetPriority { process, priority } => format!("set {} {}", expr(process), expr(priority)),
        Else => "else".to_owned(),
        Break => "break".to_owned(),
        Goto(label) => format!("goto {}", label.text),
        If(choices) => format!("if {} fi", options(choices)),
        Do(choices) => format!("do {} od", options(choices)),
        ForRange { variable, low, high, body } => {
            format!("for {} {{{}}}", range(variable, low, high), statements(body))
        }
        ForIn { variable, collection, body } => {
            format!(
                "for {} in {} {{{}}}",
                reference(variable),
                reference(collection),
                statements(body)
            )
        }
        Select { variable, low, high, literal } => {
            format!("{} {}", if *literal { "choose" } else { "count" }, range(variable, low, high))
        }
        Block { kind, body } => format!("{kind:?}{{{}}}", statements(body)),
        Unless { body, escape } => format!("({} unless {})", statement(body), statement(escape)),
    };
    join(labels, "", |label| format!("{}: ", label.text)) + &text
}

fn declaration(variable: &Declaration) -> String {
    let initializer = variable.initializer.as_ref().map(|initializer| match initializer {
        Initializer::Value(value) => expr(value),
        Initializer::List(values) => format!("{{{}}}", join(values, ",", expr)),
        Initializer::Channel(size, fields) => {
            format!("{} of {}", expr(size), join(fields, ",", ty))
        }
    });
    format!(
        "{}{} {}{}{}",
        if variable.hidden { "hidden " } else { "" },
        ty(&variable.ty),
        variable.name.text,
        index(variable.length.as_ref()),
        optional(" = ", initializer),
    )
}

fn ty(ty: &Type) -> String {
    match ty {
        Type::Mtype(subtype) => format!("Mtype{}", named(":", subtype)),
        Type::Named(name) => name.text.clone(),
        other => format!("{other:?}"),
    }
}

fn mtype(MtypeDeclaration { subtype, names }: &MtypeDeclaration) -> String {
    format!("mtype{} {}", named(":", subtype), join(names, ",", |name| name.text.clone()))
}

fn expr(expression: &Expr) -> String {
    use ExprKind::*;
    match &expression.kind {
        Constant(value) => value.to_string(),
        Reference(variable) => reference(variable),
        Unary(operator, operand) => format!("{operator:?}({})", expr(operand)),
        Binary(operator, left, right) => format!("{operator:?}({}, {})", expr(left), expr(right)),
        Conditional(a, b, c) => format!("({} -> {} : {})", expr(a), expr(b), expr(c)),
        Channel(query, channel) => format!("{query:?}({})", reference(channel)),
        Poll { channel, patterns, random } => receive(channel, *random, "[", patterns) + "]",
        Run { proctype, arguments, priority } => {
            let priority = optional(" priority ", priority.as_deref().map(expr));
            format!("run {}({}){priority}", proctype.text, join(arguments, ",", expr))
        }
        Process(query, process) => format!("{query:?}({})", expr(process)),
        RemoteLabel { proctype, pid, label } => {
            format!("{}{}@{}", proctype.text, index(pid.as_deref()), label.text)
        }
        RemoteVariable { proctype, pid, variable } => {
            format!("{}{}'s {}", proctype.text, index(pid.as_deref()), reference(variable))
        }
        other @ (Timeout | NonProgress) => format!("{other:?}"),
    }
}

fn receive(channel: &Reference, random: bool, open: &str, patterns: &[Pattern]) -> String {
    let patterns = join(patterns, ",", |pattern| match pattern {
        Pattern::Reference(variable) => reference(variable),
        Pattern::Match(value) => format!("={}", expr(value)),
    });
    format!("{}{}{open}{patterns}", reference(channel), doubled("?", random))
}

fn reference(reference: &Reference) -> String {
    join(&reference.path, ".", |part| part.name.text.clone() + &index(part.index.as_deref()))
}

fn range(variable: &Reference, low: &Expr, high: &Expr) -> String {
    format!("{} {}..{}", reference(variable), expr(low), expr(high))
}

fn index(index: Option<&Expr>) -> String {
    optional("[", index.map(|index| expr(index) + "]"))
}

fn named(prefix: &str, name: &Option<Name>) -> String {
    optional(prefix, name.as_ref().map(|name| name.text.clone()))
}

fn optional(prefix: &str, text: Option<String>) -> String {
    text.map(|text| format!("{prefix}{text}")).unwrap_or_default()
}

fn doubled(operator: &str, double: bool) -> String {
    operator.repeat(1 + usize::from(double))
}

fn join<T>(elements: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    elements.iter().map(print).collect::<Vec<_>>().join(separator)
}
