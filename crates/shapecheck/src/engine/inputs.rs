//! The model's inputs: reading their sizes, and applying what the user says about them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Expr, Interval, is_name};
use shapecheck_onnx::{Source, ValueId};

use super::Engine;
use super::log::ClaimKind;
use super::store::Slot;
use super::symbols::{Loss, Meaning, Site};
use crate::types::Place;
use crate::types::wire::{self, Spelled};
use crate::{Alias, Cause, Code, Diagnostic, Error, Formula, Severity, Type};

/// How many pins may lead through one another.
const MAX_PIN_DEPTH: usize = 64;

#[derive(Default)]
pub(crate) struct Inputs {
    /// The names of the input sizes, in order of appearance, with those that are pinned.
    pub names: Vec<Arc<str>>,
    /// What each name, and each spelling in the model, stands for.
    sizes: FxHashMap<Arc<str>, Dim>,
    pub aliases: Vec<Alias>,
    /// The type of each input as the user must see it: with pins and aliases, but without what the nodes demand.
    pub types: Vec<(ValueId, Type)>,
}

impl Inputs {
    pub fn size(&self, name: &str) -> Option<Dim> {
        self.sizes.get(name).copied()
    }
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
        let named = reader.name_sizes(&declared);
        let equations = reader.pin()?;
        for (value, ty) in named {
            reader.fill(value, &ty)?;
        }
        for (condition, reason) in equations {
            reader.assume(&condition, reason)?;
        }
        for condition in &self.options.assumptions {
            reader.assume(&condition.0, "given by the user")?;
        }
        Ok(reader.inputs)
    }

    /// The type of each input that is not a constant. Those that are get their slots.
    fn declared_inputs(&self) -> Result<Vec<(ValueId, Type<Spelled>)>, Error> {
        let inputs = &self.model.graph(self.model.main_graph()).inputs;
        let names = || inputs.iter().map(|&value| self.model.value_name(value));
        if let Some((name, _)) = self.options.inputs.iter().find(|(name, _)| !names().any(|real| real == name)) {
            return Err(Error::no_such_name("input", name, names()));
        }
        let frozen = self.options.freeze_initializers || !self.model.has_overridable_initializers();
        let mut declared = Vec::new();
        for (&value, name) in inputs.iter().zip(names()) {
            let replaced = self.options.inputs.iter().rfind(|(replaced, _)| replaced == name);
            let ty = match (replaced, self.model.value_source(value)) {
                (Some((_, ty)), _) => ty.map_sizes(&mut |size, _| Spelled::from(size)),
                (None, Source::DefaultedInput(tensor)) if frozen => {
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
            declared.push((value, if ty == Type::Unreachable { Type::Unknown } else { ty }));
        }
        Ok(declared)
    }
}

impl Reader<'_> {
    /// Gives a symbol to each name, and a name to each size that lacks a usable one.
    fn name_sizes(&mut self, declared: &[(ValueId, Type<Spelled>)]) -> Vec<(ValueId, Type<Spelled>)> {
        // Real names come first, so that none that we make up can take one.
        for (_, ty) in declared {
            ty.map_sizes(&mut |size, _| match size {
                Spelled::Text(text) if is_name(text) && self.inputs.size(text).is_none() => {
                    self.add(text.as_str().into())
                }
                _ => {}
            });
        }
        let real: FxHashSet<Arc<str>> = self.inputs.names.iter().cloned().collect();
        let mut renamed = FxHashMap::<String, String>::default();
        let mut rename = |value: ValueId, ty: &Type<Spelled>| {
            let input = self.engine.model.value_name(value);
            let holds_sequence = [Some(ty), ty.inner()].iter().any(|ty| matches!(ty, Some(Type::Sequence(_))));
            let mut axis = 0..;
            ty.map_sizes(&mut |size, place| match (size, axis.next().unwrap_or_default()) {
                (Spelled::Anonymous, axis) if place == Place::Single => {
                    let stem = if holds_sequence { format!("{input}_length") } else { format!("{input}_{axis}") };
                    Spelled::Text(self.make_up(&stem))
                }
                (Spelled::Text(text), axis) if !real.contains(text.as_str()) => Spelled::Text(
                    renamed.entry(text.clone()).or_insert_with(|| self.read_odd_name(text, &real, input, axis)).clone(),
                ),
                _ => size.clone(),
            })
        };
        declared.iter().map(|(value, ty)| (*value, rename(*value, ty))).collect()
    }

    /// What to call a size whose name cannot stand in a formula: the name itself if it is a formula, or an alias.
    fn read_odd_name(&mut self, text: &str, real: &FxHashSet<Arc<str>>, input: &str, axis: usize) -> String {
        let is_formula = |expr: &Expr| {
            let names = expr.names();
            !expr.is_condition() && !names.is_empty() && names.iter().all(|name| real.contains(*name))
        };
        if let Some(expr) = text.parse().ok().filter(is_formula) {
            let reason = format!("axis {axis} of {input} is {expr}, as its name says");
            self.engine.claim(ClaimKind::Proviso, Cond::UNKNOWN, None, reason);
            self.formulas.insert(text.into(), expr);
            return text.into();
        }
        let name = self.make_up(text);
        self.inputs.aliases.push(Alias { name: name.clone(), original: text.into() });
        name
    }

    fn make_up(&mut self, stem: &str) -> String {
        let name = self.engine.symbols.borrow_mut().unused(stem);
        self.add(name.clone());
        name.to_string()
    }

    fn add(&mut self, name: Arc<str>) {
        let (symbol, dim) = self.engine.given(Interval::SIZE, Meaning::InputSize);
        self.engine.symbols.borrow_mut().christen(symbol, name.clone());
        self.inputs.names.push(name.clone());
        self.inputs.sizes.insert(name, dim);
    }

    /// Replaces the pinned names. A pin on a name that is a formula is an equation, which is returned.
    fn pin(&mut self) -> Result<Vec<(Expr, &'static str)>, Error> {
        let mut equations = Vec::new();
        let mut pins = FxHashMap::<Arc<str>, Expr>::default();
        for (name, size) in &self.engine.options.dims {
            let size =
                size.0.clone().ok_or_else(|| Error::Invalid(format!("{name} cannot be pinned to an unknown")))?;
            let name =
                self.inputs.aliases.iter().find(|alias| alias.original == *name).map_or(name, |alias| &alias.name);
            match self.formulas.get(name.as_str()) {
                Some(formula) => {
                    equations.push((
                        Expr::compare(formula.clone(), shapecheck_dim::Comparison::Eq, size),
                        "pinned by the user",
                    ));
                }
                None if self.inputs.size(name).is_some() => _ = pins.insert(name.as_str().into(), size),
                None => return Err(self.no_such_size(name)),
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
        let ty = ty.map_sizes(&mut |size, _| match size {
            Spelled::Number(size) => Dim::Const(*size),
            Spelled::Text(text) => self.inputs.size(text).unwrap_or(Dim::Unknown),
            Spelled::Anonymous => Dim::Unknown,
        });
        let shown: Type<Formula> = ty.map_sizes(&mut |&dim, _| engine.formula(dim));
        self.inputs.types.push((value, shown));
        engine.set_slot(value, Slot::of(engine.intern(&ty)));
        let site = Site::Value(value);
        if engine.slot(value).is_shapeless() || ty.inner().is_some() {
            engine.record_loss(value, Loss { site, cause: Cause::Input });
        }
        engine.name_elements(value, Loss { site, cause: Cause::Data });
        for size in ty.sizes() {
            let is_size = engine.solver().at_least(size, Dim::Const(0));
            if is_size != Cond::TRUE && size.is_known() {
                self.learn(is_size, "an input's size is not negative", &engine.formula(size))?;
            }
        }
        Ok(())
    }

    fn assume(&mut self, condition: &Expr, reason: &'static str) -> Result<(), Error> {
        let imported = self.engine.solver().import_cond(condition, &mut |name| self.inputs.size(name));
        self.learn(imported.map_err(|name| self.no_such_size(name))?, reason, condition)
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
        Error::no_such_name("input size", name, self.inputs.names.iter().map(|name| &**name))
    }
}
