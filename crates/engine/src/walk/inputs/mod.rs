//! The model's inputs: reading their sizes, and applying what the user says about them.

mod assuming;
mod naming;
mod values;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, Expr};
use shapecheck_onnx::{Source, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::log::ClaimKind;
use super::names::is_placeholder;
use super::store::Slot;
use super::symbols::{Loss, Site};
use crate::{Cause, Code, Condition, Diagnostic, Error, Formula, Severity, Tensor, Type};

/// How many pins may lead through one another.
const MAX_PIN_DEPTH: usize = 64;

/// The inputs of a model that are not constants, and the names of their sizes.
#[derive(Default)]
pub struct Inputs {
    /// The names of the input sizes, in order of appearance, with those that are pinned.
    pub names: Vec<Arc<str>>,
    /// What each name, and each spelling in the model, stands for.
    sizes: FxHashMap<Arc<str>, Dim>,
    /// The sizes whose own names cannot stand in a formula.
    pub aliases: Vec<Alias>,
    /// The type of each input as the user must see it: with pins and aliases, but without what the nodes demand.
    pub types: Vec<(ValueId, Type)>,
    /// The model's names that are believed to tie axes together, with the formulas last.
    pub ties: Vec<Tie>,
    /// Those that are not believed.
    pub dropped: Vec<DroppedName>,
    /// Whether the user has given an input another element type, and so asks about another model than the file's.
    pub are_retyped: bool,
    /// The inputs whose elements the user has fixed.
    pub values: Vec<(ValueId, Tensor)>,
    /// The names that pins have brought in.
    pub new_names: Vec<String>,
    /// The user's assumptions that are about unknowns or about the elements of inputs, with the pins applied.
    pub assumed_of_data: Vec<Condition>,
    /// The names in those that stand for nothing so far.
    pub unanchored: Vec<String>,
}

/// A name that several axes share, or that is a formula of other names.
#[derive(Clone)]
pub struct Tie {
    /// The name in the model.
    pub name: String,
    /// Whether it is a formula.
    pub is_formula: bool,
    /// The inputs that have it.
    pub inputs: Vec<ValueId>,
}

/// The name that stands in formulas for an input size whose own name cannot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alias {
    /// The name in formulas.
    pub name: String,
    /// The name in the model.
    pub original: String,
}

/// A name of the model's that is not believed to stand for one size, or for its formula.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DroppedName {
    /// The name in the model. A pin or an assumption that uses it applies to each of its axes.
    pub name: String,
    /// The names that those axes have instead.
    pub sizes: Vec<String>,
}

impl Inputs {
    /// The dim that a name stands for.
    pub fn size(&self, name: &str) -> Option<Dim> {
        self.sizes.get(name).copied()
    }

    /// The names that are not believed.
    pub fn dropped_names(&self) -> Vec<String> {
        self.dropped.iter().map(|dropped| dropped.name.clone()).collect()
    }

    /// Whether a name says nothing where the model declares a type with it.
    pub(crate) fn distrusts(&self, name: &str) -> bool {
        is_placeholder(name) || self.dropped.iter().any(|dropped| dropped.name == name)
    }

    /// What formulas call the size that the model calls so: its alias, if it has one.
    pub fn in_formulas<'n>(&'n self, name: &'n str) -> &'n str {
        self.aliases.iter().find(|alias| alias.original == name).map_or(name, |alias| &alias.name)
    }

    /// The names of the sizes that the user means by this one: itself, and each axis that it was dropped from.
    pub fn meant_by<'n>(&'n self, name: &'n str) -> Vec<&'n str> {
        let dropped = self.dropped.iter().filter(|dropped| dropped.name == name);
        let own = self.sizes.contains_key(name).then_some(name);
        dropped.flat_map(|dropped| &dropped.sizes).map(String::as_str).chain(own).collect()
    }

    /// The dims that a user means by a name.
    pub fn sizes_named(&self, name: &str) -> Vec<Dim> {
        self.meant_by(name).into_iter().filter_map(|name| self.size(name)).collect()
    }
}

/// An input's type, as the model or else the user spells it.
struct Declared {
    value: ValueId,
    ty: Type<Spelled>,
    is_the_users: bool,
}

/// The work of reading the inputs.
struct Reader<'e> {
    engine: &'e Engine,
    inputs: Inputs,
    /// The names that stand for a formula of the others, from the model or the user.
    formulas: FxHashMap<Arc<str>, Expr>,
}

impl Engine {
    pub(super) fn read_inputs(&self) -> Result<Inputs, Error> {
        let declared = self.declared_inputs()?;
        let mut reader = Reader { engine: self, inputs: Inputs::default(), formulas: FxHashMap::default() };
        reader.inputs.are_retyped = declared.iter().any(|input| input.is_the_users && self.is_retyped(input));
        let untied = reader.sort_ties(&declared);
        let named = reader.name_sizes(&declared, &untied);
        let implied = reader.read_values(&named)?;
        let equations = reader.pin(&implied)?;
        for (value, ty) in named {
            reader.fill(value, &ty)?;
        }
        for (condition, reason) in equations {
            reader.assume(&condition, reason)?;
        }
        for condition in &self.settings.assumptions {
            reader.assume(condition.expr(), "given by the user")?;
        }
        Ok(reader.inputs)
    }

    fn is_retyped(&self, input: &Declared) -> bool {
        let own = wire::declared(self.model.declared_type(input.value));
        own.is_none_or(|own| own.skeleton(&()) != input.ty.skeleton(&()))
    }

    /// The type of each input that is not a constant. Those that are get their slots.
    fn declared_inputs(&self) -> Result<Vec<Declared>, Error> {
        let inputs = &self.model.graph(self.model.main_graph()).inputs;
        let names = || inputs.iter().map(|&value| self.model.value_name(value));
        let mut chosen = self.settings.inputs.iter().map(|it| &it.0).chain(self.settings.values.iter().map(|it| &it.0));
        if let Some(name) = chosen.find(|name| !names().any(|real| real == *name)) {
            return Err(Error::no_such_name("input", name, names()));
        }
        let frozen = self.settings.freeze_initializers || !self.model.has_overridable_initializers();
        let mut declared = Vec::new();
        for (&value, name) in inputs.iter().zip(names()) {
            let replaced = self.settings.inputs.iter().rfind(|(replaced, _)| replaced == name);
            let ty = match (replaced, self.model.value_source(value)) {
                (Some((_, ty)), _) => ty.map_sizes(|size| Spelled::from(size)),
                (None, Source::DefaultedInput(tensor))
                    if frozen && self.settings.values.iter().all(|it| it.0 != name) =>
                {
                    self.set_slot(value, self.stored_slot(tensor));
                    continue;
                }
                (None, _) => {
                    self.model.declared_type(value).map_or(Ok(Type::Unknown), wire::decode).unwrap_or_else(|fault| {
                        let message = format!("the declared type of the input {name} {fault}");
                        self.report_once(Diagnostic::new(Severity::Error, Code::BadDeclaration, message));
                        Type::Unknown
                    })
                }
            };
            if ty.sizes().iter().any(|size| matches!(size, Spelled::Number(..0))) {
                return Err(Error::Invalid(format!("the input {name} cannot have a negative size")));
            }
            let ty = if ty == Type::Unreachable { Type::Unknown } else { ty };
            declared.push(Declared { value, ty, is_the_users: replaced.is_some() });
        }
        Ok(declared)
    }
}

impl Reader<'_> {
    /// Replaces the pinned names. A pin on a name that is a formula is an equation, which is returned.
    fn pin(&mut self, implied: &[(String, Formula)]) -> Result<Vec<(Expr, &'static str)>, Error> {
        let mut equations = Vec::new();
        let mut pins = FxHashMap::<Arc<str>, Expr>::default();
        for (_, size) in &self.engine.settings.dims {
            if let Some(Expr::Name(name)) = size.expr()
                && self.inputs.meant_by(name).is_empty()
            {
                self.add(name.clone());
                self.inputs.new_names.push(name.to_string());
            }
        }
        for (name, size) in implied.iter().chain(&self.engine.settings.dims) {
            let size =
                size.expr().cloned().ok_or_else(|| Error::Invalid(format!("{name} cannot be pinned to an unknown")))?;
            let name = self.inputs.in_formulas(name);
            match self.formulas.get(name) {
                Some(formula) => {
                    equations.push((
                        Expr::compare(formula.clone(), shapecheck_dim::Comparison::Eq, size),
                        "pinned by the user",
                    ));
                }
                None if self.inputs.meant_by(name).is_empty() => return Err(self.no_such_size(name)),
                None => pins.extend(self.inputs.meant_by(name).into_iter().map(|name| (name.into(), size.clone()))),
            }
        }
        let mut defined: Vec<Arc<str>> = pins.keys().chain(self.formulas.keys()).cloned().collect();
        defined.sort();
        pins.extend(self.formulas.drain());
        for name in &defined {
            self.define(name, &mut pins, &mut Vec::new())?;
        }
        for Alias { name, original } in &self.inputs.aliases {
            self.inputs.sizes.insert(original.as_str().into(), self.inputs.sizes[name.as_str()]);
        }
        Ok(equations)
    }

    /// Makes a name stand for its formula, after the names in that formula.
    fn define(
        &mut self,
        name: &str,
        pending: &mut FxHashMap<Arc<str>, Expr>,
        path: &mut Vec<String>,
    ) -> Result<(), Error> {
        if path.iter().any(|outer| outer == name) || path.len() == MAX_PIN_DEPTH {
            return Err(Error::Invalid(format!("the pin of {name} leads back to itself, or through too many others")));
        }
        let Some(expr) = pending.remove(name) else { return Ok(()) };
        path.push(name.into());
        expr.names().into_iter().try_for_each(|inner| self.define(inner, pending, path))?;
        path.pop();
        let imported = self.engine.solver().import(&expr, &mut |name| self.inputs.size(name));
        let dim = imported.map_err(|name| self.no_such_size(name))?;
        let is_size = self.engine.solver().at_least(dim, Dim::Const(0));
        if !dim.is_known() || is_size == Cond::FALSE {
            return Err(Error::Invalid(format!("{name} cannot be {expr}: a size is an integer from 0 to 2^63 - 1")));
        }
        self.inputs.sizes.insert(name.into(), dim);
        Ok(())
    }

    fn fill(&mut self, value: ValueId, ty: &Type<Spelled>) -> Result<(), Error> {
        let engine = self.engine;
        let ty = ty.map_sizes(|size| match size {
            Spelled::Number(size) => Dim::Const(*size),
            Spelled::Text(text) => self.inputs.size(text).unwrap_or(Dim::Unknown),
            Spelled::Anonymous => Dim::Unknown,
        });
        let shown: Type<Formula> = ty.map_sizes(|&dim| engine.formula(dim));
        self.inputs.types.push((value, shown));
        engine.set_slot(value, Slot::of(engine.intern(&ty)));
        let site = Site::Value(value);
        if engine.slot(value).is_shapeless() || ty.inner().is_some() {
            engine.record_loss(value, Loss { site, cause: Cause::Input });
        }
        if !self.fix_elements(value, &ty)? {
            engine.name_elements(value, Loss { site, cause: Cause::Data });
        }
        for size in ty.sizes() {
            let is_size = engine.solver().at_least(size, Dim::Const(0));
            if is_size != Cond::TRUE && size.is_known() {
                self.learn(is_size, "an input's size is not negative", &engine.formula(size))?;
            }
        }
        Ok(())
    }

    fn learn(&self, cond: Cond, reason: &'static str, shown: &dyn std::fmt::Display) -> Result<(), Error> {
        if self.engine.solver().learn(cond).is_err() {
            return Err(Error::Invalid(format!("`{shown}` is impossible, given the other pins and assumptions")));
        }
        if cond != Cond::TRUE {
            self.engine.claim(ClaimKind::Assumption, cond, None, reason);
        }
        Ok(())
    }

    fn no_such_size(&self, name: &str) -> Error {
        let is_the_models = |name: &&str| self.inputs.new_names.iter().all(|new| new != name);
        Error::no_such_name("input size", name, self.inputs.names.iter().map(|name| &**name).filter(is_the_models))
    }
}
