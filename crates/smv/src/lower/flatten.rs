//! Instantiating modules, from `main` down, and declaring what is in them.

use everyrun_circuit::Lit;
use everyrun_core::nearest;
use everyrun_logic::{Error, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Closure, Context, Entity, Lowering, SELECTOR, Scope, Time, Variable, qualified};
use crate::domain::{Constant, Domain};
use crate::syntax::{Expr, Item, Kind, Module, Name, Role, Type};
use crate::value::Value;
use crate::{Result, limits, operators};

/// Each item of each instance, with its scope.
pub type Items<'a> = Vec<(usize, &'a Item)>;

/// A variable whose type has not been evaluated.
#[derive(Clone)]
struct Declaration<'a> {
    name: Name,
    role: Role,
    type_: &'a Type,
    scope: usize,
}

struct Flattener<'a, 'b> {
    lowering: &'b mut Lowering,
    modules: FxHashMap<&'a str, &'a Module>,
    /// The modules that are being instantiated or included.
    open: Vec<&'a str>,
    items: Items<'a>,
    /// These wait for all instances, since a bound may be a definition in a later one.
    declarations: Vec<Declaration<'a>>,
    processes: Vec<Constant>,
}

impl Lowering {
    /// Declares every name.
    pub(super) fn flatten<'a>(&mut self, modules: &'a [Module]) -> Result<Items<'a>> {
        let mut flattener = Flattener {
            lowering: self,
            modules: FxHashMap::default(),
            open: Vec::new(),
            items: Vec::new(),
            declarations: Vec::new(),
            processes: vec![Constant::Symbol("main".into())],
        };
        for module in modules {
            if flattener.modules.insert(&module.name.text, module).is_some() {
                return Err(twice(&module.name));
            }
        }
        let main = flattener.modules.get("main").map_or(&modules[0].name, |it| &it.name);
        let named = |text: &str| Name { text: text.into(), span: main.span.clone() };
        flattener.instantiate(named(""), &named("main"), Vec::new(), 0)?;
        let Flattener { items, declarations, processes, .. } = flattener;
        self.declare_processes(processes, named(SELECTOR))?;
        for &(scope, item) in &items {
            // Such as `left.ack := …`, which defines a name in the instance that `left` stands for.
            if let Item::Define(target, expr) = item
                && !matches!(target.kind, Kind::Name(_))
            {
                let text = self.fixed_name(target, scope)?;
                self.define(Name { text, span: target.span.clone() }, expr, scope)?;
            }
        }
        declarations.into_iter().try_for_each(|it| self.declare_variables(it))?;
        // Last, so that it gives way to a variable of that name.
        for Scope { path, process } in self.scopes.iter().filter(|_| self.running.len() > 1) {
            self.names.entry(qualified(path, "running")).or_insert(Entity::Running(*process));
        }
        // What the bounds have needed was evaluated without the assignments.
        self.values.clear();
        Ok(items)
    }

    fn declare(&mut self, name: &Name, entity: Entity) -> Result<()> {
        let message = if self.names.len() >= limits::NAMES {
            format!("the model has more than {} names", limits::NAMES)
        } else if name.text.len() > limits::NAME_BYTES {
            format!("the full name of this is longer than {} bytes", limits::NAME_BYTES)
        } else {
            return self
                .names
                .insert(name.text.clone(), entity)
                .map_or(Ok(()), |_| Err(twice(name)));
        };
        Err(Error::new(&name.span, message).with_help("use smaller arrays, or fewer instances"))
    }

    fn define(&mut self, name: Name, expr: &Expr, scope: usize) -> Result<()> {
        if expr.kind == Kind::Array {
            let elements = self.declare_array(name, (0, expr.operands.len() as i128 - 1))?;
            return elements.zip(&expr.operands).try_for_each(|it| self.define(it.0, it.1, scope));
        }
        self.definitions.push(Closure { expr: expr.clone(), scope });
        self.declare(&name, Entity::Definition(self.definitions.len() - 1))
    }

    /// Gives the names of its elements.
    fn declare_array(
        &mut self,
        name: Name,
        (low, high): (i128, i128),
    ) -> Result<impl Iterator<Item = Name> + use<>> {
        self.declare(&name, Entity::Array(low, high))?;
        let Name { text, span } = name;
        Ok((low..=high).map(move |it| Name { text: format!("{text}[{it}]"), span: span.clone() }))
    }

    fn declare_processes(&mut self, processes: Vec<Constant>, selector: Name) -> Result<()> {
        if processes.len() == 1 {
            self.running = vec![Lit::TRUE];
            return Ok(());
        }
        let domain = Domain::enumeration(processes.clone());
        self.declare_variable(selector, Role::Input, domain.clone())?;
        let Value::Symbolic(moves, _) = domain.decode(&mut self.aig, &self.variables[0].code)
        else {
            unreachable!("processes have names");
        };
        self.running = processes.iter().map(|it| moves[it.to_string().as_str()]).collect();
        Ok(())
    }

    fn declare_variables(&mut self, declaration: Declaration) -> Result<()> {
        let Declaration { name, role, type_, scope } = declaration;
        let domain = match type_ {
            Type::Array(indices, type_) => {
                let indices = self.range(indices, scope)?;
                let element = |name| Declaration { name, role, type_, scope };
                let mut elements = self.declare_array(name, indices)?.map(element);
                return elements.try_for_each(|it| self.declare_variables(it));
            }
            Type::Boolean => Domain::Boolean,
            Type::Range(ends) => self.range(ends, scope).map(|it| Domain::Range(it.0, it.1))?,
            Type::Enumeration(values) => self.enumeration(values, &name.span)?,
            Type::Word(width, sign) => {
                let bits = self.evaluate(width, Context::at(scope, Time::Now))?.constant();
                Domain::Word(
                    bits.and_then(operators::width).map_err(|it| it.at(&width.span))?,
                    *sign,
                )
            }
            Type::Instance { .. } => unreachable!("instances have been made"),
        };
        self.declare_variable(name, role, domain)
    }

    fn declare_variable(&mut self, name: Name, role: Role, domain: Domain) -> Result<()> {
        self.declare(&name, Entity::Variable(self.variables.len()))?;
        self.spend(1, &name.span)?;
        let [leaves, choice] =
            [(); 2].map(|()| (0..domain.width()).map(|_| self.aig.leaf()).collect::<Vec<_>>());
        let is_valid = match role {
            Role::Input => domain.is_valid(&mut self.aig, &leaves),
            _ => Lit::TRUE,
        };
        let code = leaves.iter().map(|&bit| self.aig.and(bit, is_valid)).collect();
        let (name, nexts) = (name.text, Default::default());
        self.variables.push(Variable {
            name,
            role,
            domain,
            leaves,
            code,
            choice,
            nexts,
            present: None,
        });
        Ok(())
    }

    fn range(&mut self, [low, high]: &[Expr; 2], scope: usize) -> Result<(i128, i128)> {
        let (span, context) = (low.span.start..high.span.end, Context::at(scope, Time::Now));
        let (low, high) = (self.evaluate(low, context)?, self.evaluate(high, context)?);
        if std::mem::take(&mut self.effects).fault.lit != Lit::FALSE {
            return Err(Error::new(&span, "this has no value").with_help("do not divide by zero"));
        }
        operators::range(&low, &high).map_err(|it| it.at(&span))
    }

    fn enumeration(&mut self, values: &[Expr], span: &Span) -> Result<Domain> {
        self.spend(values.len(), span)?;
        let has = |value| values.iter().any(|it| it.kind == Kind::Boolean(value));
        if values.len() == 2 && has(true) && has(false) {
            return Ok(Domain::Boolean);
        }
        let (mut constants, mut seen) = (Vec::new(), FxHashSet::default());
        for value in values {
            let constant = match (&value.kind, value.spelling()) {
                (Kind::Integer(number), _) => Constant::Integer(*number),
                (_, Some(name)) => Constant::Symbol(name.into()),
                _ => {
                    return Err(Error::new(&value.span, "this cannot be in an enumeration")
                        .with_help("list only names and numbers"));
                }
            };
            if let Constant::Symbol(symbol) = &constant {
                self.symbols.insert(symbol.clone());
            }
            constants.extend(seen.insert(constant.clone()).then_some(constant));
        }
        Ok(Domain::enumeration(constants))
    }
}

fn twice(name: &Name) -> Error {
    Error::new(&name.span, format!("`{}` is declared twice", name.text)).with_help("rename one")
}

fn is_of_instances(type_: &Type) -> bool {
    match type_ {
        Type::Array(_, element) => is_of_instances(element),
        _ => matches!(type_, Type::Instance { .. }),
    }
}

impl<'a> Flattener<'a, '_> {
    /// Opens the module called `name`, which is given so many `arguments`.
    fn enter(&mut self, name: &Name, arguments: usize) -> Result<&'a Module> {
        let Name { text, span } = name;
        let Some(&module) = self.modules.get(text.as_str()) else {
            let help = nearest(text, self.modules.keys().copied().chain(["boolean"]))
                .map_or(format!("add `MODULE {text}`"), |it| format!("did you mean `{it}`?"));
            return Err(Error::new(span, format!("there is no module `{text}`")).with_help(help));
        };
        let (message, help) = match module.parameters.len() {
            _ if self.open.contains(&text.as_str()) => {
                (format!("the module `{text}` contains itself"), "pass the instance as a parameter")
            }
            _ if self.open.len() >= limits::MODULE_NESTING => (
                format!("modules are nested more than {} deep", limits::MODULE_NESTING),
                "merge some",
            ),
            wanted if wanted != arguments => (
                format!("`{text}` is given {arguments} of its parameters, and it has {wanted}"),
                "give one argument for each parameter",
            ),
            _ => {
                self.open.push(&module.name.text);
                return Ok(module);
            }
        };
        Err(Error::new(span, message).with_help(help))
    }

    /// The items of `module`, with those of another in place of each `ISA`.
    fn gather(&mut self, module: &'a Module, items: &mut Vec<&'a Item>) -> Result<()> {
        self.lowering.spend(module.items.len(), &module.name.span)?;
        for item in &module.items {
            if let Item::Isa(name) = item {
                let included = self.enter(name, 0)?;
                self.gather(included, items)?;
                self.open.pop();
            } else {
                items.push(item);
            }
        }
        Ok(())
    }

    fn instantiate(
        &mut self,
        name: Name,
        module: &Name,
        arguments: Vec<Closure>,
        process: usize,
    ) -> Result<()> {
        let (module, scope) = (self.enter(module, arguments.len())?, self.lowering.scopes.len());
        self.lowering.declare(&name, Entity::Instance)?;
        self.lowering.scopes.push(Scope { path: name.text.clone(), process });
        let inner = |text: &str, span: &Span| Name {
            text: qualified(&name.text, text),
            span: span.clone(),
        };
        for (Name { text, span }, argument) in module.parameters.iter().zip(arguments) {
            self.lowering.define(inner(text, span), &argument.expr, argument.scope)?;
        }
        let mut items = Vec::new();
        self.gather(module, &mut items)?;
        for &item in &items {
            self.items.push((scope, item));
            match item {
                Item::Constant(name) => _ = self.lowering.symbols.insert(name.text.as_str().into()),
                Item::Define(target, expr) if let Kind::Name(text) = &target.kind => {
                    self.lowering.define(inner(text, &target.span), expr, scope)?;
                }
                _ => {}
            }
        }
        for item in items {
            if let Item::Variable(role, Name { text, span }, type_) = item {
                self.member(Declaration { name: inner(text, span), role: *role, type_, scope })?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn member(&mut self, declaration: Declaration<'a>) -> Result<()> {
        let Declaration { name, role, type_, scope } = declaration.clone();
        match type_ {
            Type::Instance { module, .. } if role != Role::State => {
                Err(Error::new(&module.span, format!("`{}` is not a type", module.text))
                    .with_help("declare instances of modules under VAR"))
            }
            Type::Instance { module, arguments, is_process } => {
                let mut process = self.lowering.scopes[scope].process;
                if *is_process {
                    if name.text == "main" {
                        return Err(twice(&name));
                    }
                    process = self.processes.len();
                    self.processes.push(Constant::Symbol(name.text.as_str().into()));
                }
                let arguments = arguments.iter().map(|it| Closure { expr: it.clone(), scope });
                self.instantiate(name, module, arguments.collect(), process)
            }
            Type::Array(indices, type_) if is_of_instances(type_) => {
                let indices = self.lowering.range(indices, scope)?;
                let mut elements = self.lowering.declare_array(name, indices)?;
                elements.try_for_each(|name| self.member(Declaration { name, role, type_, scope }))
            }
            _ => {
                self.declarations.push(declaration);
                Ok(())
            }
        }
    }
}
