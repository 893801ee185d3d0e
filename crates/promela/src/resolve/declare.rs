//! Declarations: types, layout and initial values.

use everyrun_promela_syntax::Span;
use everyrun_promela_syntax::ast::{self, Initializer};

use super::names::Symbol;
use super::{Resolved, Resolver};
use crate::limits;
use crate::program::{
    Action, Channel, ChannelType, Command, Expr, Field, Place, Record, Scalar, ScalarKind, Storage,
    Type, Variable, VariableId,
};

/// What the resolver keeps of a `typedef` beyond its layout.
pub struct Typedef<'a> {
    fields: &'a [ast::Declaration],
    depth: usize,
    /// Whether any field, however deep, has an initializer.
    initialized: bool,
}

type Assignments = Vec<(Option<Place>, Expr)>;

impl<'a> Resolver<'a> {
    pub(super) fn declare_mtype(&mut self, declaration: &ast::MtypeDeclaration) {
        let subtype = self.subtype(declaration.subtype.as_ref());
        let scopes = std::mem::take(&mut self.scopes);
        // SPIN numbers each declaration from its last name to its first.
        for name in declaration.names.iter().rev() {
            let names = &mut self.program.mtypes[subtype];
            names.push(name.text.clone());
            let value = names.len();
            if value == limits::MTYPES + 1 {
                let message = format!("an mtype can have at most {} names", limits::MTYPES);
                self.error(name.span, message, "split it into subtypes, as in `mtype:colour`");
            }
            self.bind(name, Symbol::Constant(value as i32));
        }
        self.scopes = scopes;
    }

    fn subtype(&mut self, name: Option<&ast::Name>) -> usize {
        name.map_or(0, |name| {
            *self.subtypes.entry(name.text.clone()).or_insert_with(|| {
                self.program.mtypes.push(Vec::new());
                self.program.mtypes.len() - 1
            })
        })
    }

    pub(super) fn declare_typedef(&mut self, typedef: &'a ast::Typedef) {
        let symbol = self.record(typedef).map_or(Symbol::Broken, Symbol::Record);
        self.bind(&typedef.name, symbol);
    }

    fn record(&mut self, typedef: &'a ast::Typedef) -> Resolved<usize> {
        let mut record = Record { name: typedef.name.text.clone(), fields: Vec::new(), size: 0 };
        let mut kept = Typedef { fields: &typedef.fields, depth: 1, initialized: false };
        let mut names = rustc_hash::FxHashSet::default();
        for declaration in &typedef.fields {
            let name = &declaration.name;
            if !names.insert(&name.text) {
                let message = format!("the field `{}` is declared twice", name.text);
                return Err(self.error(name.span, message, "rename one of them"));
            }
            let field = self.field(declaration, record.size)?;
            record.size += self.program.field_size(&field);
            kept.initialized |= declaration.initializer.is_some();
            if let Type::Record(inner) = field.ty {
                kept.depth = kept.depth.max(self.typedefs[inner].depth + 1);
                kept.initialized |= self.typedefs[inner].initialized;
            }
            record.fields.push(field);
        }
        let span = typedef.name.span;
        if record.fields.is_empty() {
            return Err(self.error(span, "this typedef is empty", "give it a field"));
        }
        if kept.depth > limits::RECORD_DEPTH {
            let message = format!("typedefs can nest at most {} deep", limits::RECORD_DEPTH);
            return Err(self.error(span, message, "flatten some of them"));
        }
        self.program.records.push(record);
        self.typedefs.push(kept);
        Ok(self.typedefs.len() - 1)
    }

    fn ty(&mut self, ty: &ast::Type) -> Resolved<Type> {
        let scalar = |bits, kind| Type::Scalar(Scalar { bits, kind });
        Ok(match ty {
            ast::Type::Bit => scalar(1, ScalarKind::Bit),
            ast::Type::Bool => scalar(1, ScalarKind::Bool),
            ast::Type::Byte => Type::Scalar(Scalar::BYTE),
            ast::Type::Short => Type::Scalar(Scalar::SHORT),
            ast::Type::Int => Type::Scalar(Scalar::INT),
            ast::Type::Unsigned(bits) => scalar(*bits, ScalarKind::Unsigned),
            ast::Type::Mtype(subtype) => {
                scalar(8, ScalarKind::Mtype(self.subtype(subtype.as_ref())))
            }
            ast::Type::Chan => scalar(8, ScalarKind::Channel),
            ast::Type::Named(name) => match self.lookup(name)? {
                Symbol::Record(record) => Type::Record(record),
                _ => {
                    let message = format!("`{}` is not a type", name.text);
                    return Err(self.error(name.span, message, "declare types with `typedef`"));
                }
            },
        })
    }

    /// Lays `declaration` out at `offset`.
    fn field(&mut self, declaration: &ast::Declaration, offset: u32) -> Resolved<Field> {
        let mut ty = self.ty(&declaration.ty)?;
        let mut length = None;
        if let Some(source) = &declaration.length {
            length =
                Some(self.constant_in(source, 1..=limits::STORAGE, "the length of an array")?);
            if let (ast::Type::Bit | ast::Type::Bool, Type::Scalar(scalar)) = (&declaration.ty, ty)
            {
                ty = Type::Scalar(scalar.widened());
            }
        }
        let size = u64::from(self.program.type_size(ty)) * u64::from(length.unwrap_or(1));
        self.check_size(u64::from(offset) + size, declaration.span)?;
        Ok(Field { name: declaration.name.text.clone(), ty, length, offset })
    }

    fn check_size(&mut self, size: u64, span: Span) -> Resolved<()> {
        if size > u64::from(limits::STORAGE) {
            let message = format!(
                "this takes the variables to {size} bytes, and the limit is {}",
                limits::STORAGE
            );
            return Err(self.error(span, message, "use smaller arrays or channels"));
        }
        Ok(())
    }

    fn storage(&mut self) -> &mut Storage {
        match self.current {
            Some(proctype) => &mut self.program.proctypes[proctype].frame,
            None => &mut self.program.globals,
        }
    }

    /// Makes room for a variable, which has no name in scope yet.
    pub(super) fn allocate(&mut self, declaration: &ast::Declaration) -> Resolved<VariableId> {
        let offset = self.storage().size;
        let field = self.field(declaration, offset)?;
        let (id, size) = (self.program.variables.len(), self.program.field_size(&field));
        self.program.variables.push(Variable {
            field,
            owner: self.current,
            hidden: declaration.hidden,
            rebinds_channel: false,
        });
        self.storage().size += size;
        self.storage().variables.push(id);
        Ok(id)
    }

    /// Declares a variable and returns it with the assignments that give it its first value.
    fn declare(&mut self, declaration: &ast::Declaration) -> Resolved<(VariableId, Assignments)> {
        let variable = self.allocate(declaration);
        let mut assignments = Vec::new();
        let initialized = variable.and_then(|variable| {
            let field = Field { offset: 0, ..self.program.variables[variable].field.clone() };
            self.initialize(declaration, &field, (variable, 0), &mut assignments)
        });
        self.bind(&declaration.name, variable.map_or(Symbol::Broken, Symbol::Variable));
        initialized?;
        Ok((variable?, assignments))
    }

    fn initialize_on_creation(&mut self, assignments: Assignments, span: Span) {
        if !assignments.is_empty() {
            let command = self.add_command(Command::new(Action::Assign(assignments), span));
            self.storage().initializers.push(command);
        }
    }

    /// Declares a variable that has its first value from the moment that its storage exists.
    pub(super) fn declare_initialized(&mut self, declaration: &ast::Declaration) {
        if let Ok((_, assignments)) = self.declare(declaration) {
            self.initialize_on_creation(assignments, declaration.span);
        }
    }

    /// Declares a variable after the first statement. Returns the step that this is, if any.
    pub(super) fn declare_late(
        &mut self,
        declaration: &ast::Declaration,
    ) -> Resolved<Option<Action>> {
        let (variable, mut assignments) = self.declare(declaration)?;
        let Field { ty, length, .. } = self.program.variables[variable].field;
        Ok(Some(match (ty, &declaration.initializer) {
            (_, Some(Initializer::Channel(..))) => {
                self.initialize_on_creation(assignments, declaration.span);
                return Ok(None);
            }
            (Type::Record(_), _) => {
                self.initialize_on_creation(assignments, declaration.span);
                Action::SKIP
            }
            (Type::Scalar(scalar), None) => {
                let first = Place { variable, offset: 0, indices: Vec::new(), scalar };
                Action::Assign(vec![(Some(first), Expr::Constant(0))])
            }
            (Type::Scalar(_), Some(Initializer::List(_))) => Action::Assign(assignments),
            (Type::Scalar(_), Some(Initializer::Value(value))) => {
                if length > Some(1) && assignments[0].1 != Expr::Constant(0) {
                    let message = "as in SPIN, this sets only the array's first element";
                    let help = "declare the array before the first statement to set them all";
                    self.warnings
                        .push(self.sources.diagnostic(value.span, message).with_help(help));
                }
                assignments.truncate(1);
                Action::Assign(assignments)
            }
        }))
    }

    /// Returns the places that the arguments of a `run` go to.
    pub(super) fn declare_parameters(&mut self, parameters: &[ast::Declaration]) -> Vec<Place> {
        let mut places = Vec::new();
        for parameter in parameters {
            let variable = self.allocate(parameter);
            self.bind(&parameter.name, variable.map_or(Symbol::Broken, Symbol::Variable));
            let Ok(variable) = variable else { continue };
            if parameter.length.is_some() {
                self.error(
                    parameter.span,
                    "a parameter cannot be an array",
                    "wrap it in a typedef",
                );
            } else if parameter.initializer.is_some() {
                self.error(
                    parameter.span,
                    "a parameter cannot have an initial value",
                    "pass it with `run`",
                );
            }
            let scalars = self.program.scalars(self.program.variables[variable].field.ty);
            let place = |(offset, scalar)| Place { variable, offset, indices: Vec::new(), scalar };
            places.extend(scalars.into_iter().map(place));
            let _ = self.check_field_count(places.len(), parameter.span);
        }
        places
    }

    pub(super) fn check_field_count(&mut self, count: usize, span: Span) -> Resolved<()> {
        if count > limits::FIELDS {
            let message = format!("this makes {count} values, and the limit is {}", limits::FIELDS);
            return Err(self.error(span, message, "pass an index into a global array instead"));
        }
        Ok(())
    }

    /// Appends the first values of `field`, which lies in a record at `start` in a variable.
    fn initialize(
        &mut self,
        declaration: &ast::Declaration,
        field: &Field,
        (variable, start): (VariableId, u32),
        out: &mut Assignments,
    ) -> Resolved<()> {
        let stride = self.program.type_size(field.ty);
        let offsets = (0..field.length.unwrap_or(1)).map(|i| start + field.offset + i * stride);
        let span = declaration.span;
        let (scalar, initializer) = match (field.ty, &declaration.initializer) {
            (Type::Scalar(_), None) => return Ok(()),
            (Type::Scalar(scalar), Some(initializer)) => (scalar, initializer),
            (Type::Record(_), Some(_)) => {
                let help = "give its fields their values in the typedef";
                return Err(self.error(span, "a record cannot have an initial value", help));
            }
            (Type::Record(record), None) => {
                let Typedef { fields: sources, initialized, .. } = self.typedefs[record];
                let fields = self.program.records[record].fields.clone();
                for offset in offsets.filter(|_| initialized) {
                    for (source, field) in sources.iter().zip(&fields) {
                        self.initialize(source, field, (variable, offset), out)?;
                    }
                }
                return Ok(());
            }
        };
        let values = match initializer {
            Initializer::Value(value) => vec![self.expr(value)?],
            Initializer::List(values) => {
                if field.length.is_none() || values.is_empty() {
                    return Err(self.error(
                        span,
                        "only an array can have a list of values",
                        "remove the braces",
                    ));
                }
                values.iter().map(|value| self.expr(value)).collect::<Resolved<_>>()?
            }
            Initializer::Channel(..) if scalar.kind != ScalarKind::Channel => {
                return Err(self.error(
                    span,
                    "only a `chan` can be given a channel",
                    "declare it as `chan`",
                ));
            }
            Initializer::Channel(capacity, fields) => {
                let ty = self.channel_type(capacity, fields, span)?;
                let create = |offset| self.create_channel(ty, (variable, offset), span);
                offsets.clone().map(create).collect::<Resolved<_>>()?
            }
        };
        // A short list repeats its last value.
        for (index, offset) in offsets.enumerate() {
            let place = Place { variable, offset, indices: Vec::new(), scalar };
            out.push((Some(place), values[index.min(values.len() - 1)].clone()));
        }
        Ok(())
    }

    fn channel_type(
        &mut self,
        capacity: &ast::Expr,
        types: &[ast::Type],
        span: Span,
    ) -> Resolved<usize> {
        let capacity =
            self.constant_in(capacity, 0..=limits::STORAGE, "the capacity of a channel")?;
        let mut channel = ChannelType { capacity, fields: Vec::new(), message_size: 0 };
        for ty in types {
            let ty = self.ty(ty)?;
            for (_, scalar) in self.program.scalars(ty) {
                channel.fields.push((channel.message_size, scalar.narrowed()));
                channel.message_size += scalar.size();
            }
            self.check_field_count(channel.fields.len(), span)?;
        }
        match &mut channel.fields[..] {
            [] => return Err(self.error(span, "a message needs a field", "write `of { bit }`")),
            [(_, only)] => *only = only.widened(),
            _ => {}
        }
        let known = &mut self.program.channel_types;
        Ok(known.iter().position(|other| *other == channel).unwrap_or_else(|| {
            known.push(channel);
            known.len() - 1
        }))
    }

    /// Makes room for a channel and returns its id.
    fn create_channel(
        &mut self,
        ty: usize,
        declared_in: (VariableId, u32),
        span: Span,
    ) -> Resolved<Expr> {
        let Storage { size: offset, ref channels, .. } = *self.storage();
        let index = channels.len() as u32;
        if index == limits::CHANNELS {
            let message = format!("a model can have at most {} channels", limits::CHANNELS);
            return Err(self.error(span, message, "share channels, and tag the messages"));
        }
        let end = u64::from(offset) + self.program.channel_types[ty].size();
        self.check_size(end, span)?;
        self.storage().size = end as u32;
        self.storage().channels.push(Channel { ty, offset, declared_in });
        Ok(match self.current {
            Some(_) => Expr::NewChannel(index),
            None => Expr::Constant(index as i32 + 1),
        })
    }
}
