//! The inputs: which axes are freed, what they were, and what they are called from now on.

use rustc_hash::FxHashMap;
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::edit::Draft;
use shapecheck_onnx::{Source, ValueId};
use shapecheck_types::internal::*;
use shapecheck_types::{ElemType, Error, Formula, FormulaKind, Solver, Type};

use super::obstacles::refusal;
use super::{RelaxOptions, Site};

const BATCH: &str = "batch";

pub(super) const NAME_THE_AXES: &str = "name the axes to free with --input, or a size that is the batch with --samples";

pub(super) struct Interface {
    /// The name of the size that counts the samples, if any axis has it.
    pub batch: Option<String>,
    /// Whether nobody has named the batch, so that axis 0 is taken for it.
    pub is_presumed: bool,
    /// The values at which the sizes that the model declares are taken.
    pins: Vec<(String, i64)>,
    /// The inputs that are tensors of a known rank.
    inputs: Vec<Input>,
}

struct Input {
    name: String,
    elem: Option<ElemType>,
    has_default: bool,
    /// Whether the user has fixed its elements.
    is_fixed: bool,
    axes: Vec<Axis>,
}

pub(super) struct Axis {
    /// Its size in the original, in the original's names.
    pub old: Formula,
    /// What the result declares.
    pub new: Spelled,
    pub role: Role,
    is_retyped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Kept,
    Length,
    Batch,
}

impl Interface {
    pub fn new(facts: &Facts, options: &RelaxOptions) -> Result<Self, Error> {
        let mut inputs: Vec<Input> =
            facts.inputs().types.iter().filter_map(|(input, ty)| Input::of(facts, *input, ty)).collect();
        for (name, ty) in &options.inputs {
            let names = || facts.inputs().types.iter().map(|it| facts.model().value_name(it.0));
            let missing = || match names().any(|it| it == name) {
                true => Error::Invalid(format!("`{name}` is no tensor of a known rank, so it has no axis to free")),
                false => Error::no_such_name("input", name, names()),
            };
            inputs.iter_mut().find(|input| input.name == *name).ok_or_else(missing)?.retype(ty)?;
        }
        let name = options.samples.as_deref().unwrap_or(BATCH);
        let spelled = Spelled::from(&Formula::name(name)?);
        // The model may spell a name that formulas cannot hold, and the user its alias.
        let is_batch = |axis: &Axis| axis.new == spelled || options.inputs.is_empty() && axis.old.to_string() == name;
        let is_named = inputs.iter().flat_map(|input| &input.axes).any(is_batch);
        let is_presumed = !is_named && options.inputs.is_empty();
        if is_presumed {
            let is_unclear = |it: &&(ValueId, Type)| !matches!(&it.1, Type::Tensor(tensor) if tensor.shape.is_some());
            if let Some((input, ty)) = facts.inputs().types.iter().find(is_unclear) {
                let message =
                    format!("the input {} is {ty}, so it has no axis 0 to free", facts.model().value_name(*input));
                return Err(refusal(message, NAME_THE_AXES));
            }
            inputs
                .iter_mut()
                .filter(|input| !input.has_default && !input.is_fixed)
                .filter_map(|input| input.axes.first_mut())
                .for_each(|it| it.new = spelled.clone());
        }
        for input in &mut inputs {
            input.axes.iter_mut().filter(|axis| is_batch(axis)).for_each(|axis| axis.role = Role::Batch);
            input.check_batch(name)?;
        }
        let has_batch = inputs.iter().flat_map(|input| &input.axes).any(|axis| axis.role == Role::Batch);
        match (has_batch, options.inputs.is_empty()) {
            (false, true) => Err(Error::Invalid("the model has no input with an axis to free".into())),
            (false, false) if options.samples.is_some() => {
                Err(Error::Invalid(format!("no axis of the inputs is `{name}`")))
            }
            _ => Ok(Self { batch: has_batch.then(|| name.into()), is_presumed, pins: Vec::new(), inputs }),
        }
    }

    /// Each axis, with its input's name and its number.
    pub fn axes(&self) -> impl Iterator<Item = (&str, usize, &Axis)> {
        self.inputs.iter().flat_map(|input| input.axes.iter().enumerate().map(|(at, axis)| (&*input.name, at, axis)))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (&str, usize, &Axis)> {
        self.axes().filter(move |it| it.2.role == role)
    }

    /// Whether an axis that is free already gets another name.
    pub fn renames(&self) -> bool {
        self.with_role(Role::Kept).any(|(_, _, axis)| axis.is_retyped && axis.new != Spelled::from(&axis.old))
    }

    /// Where the axes of a role are in a model.
    pub fn sites(&self, facts: &Facts, role: Role) -> Vec<Site> {
        let inputs = facts.inputs().types.iter().map(|it| (facts.model().value_name(it.0), it.0));
        let inputs: FxHashMap<&str, ValueId> = inputs.collect();
        self.with_role(role).filter_map(|(name, axis, _)| Some(Site { value: *inputs.get(name)?, axis })).collect()
    }

    /// Gives the sizes that the model declares their old values. Each axis that is a number then, and is not to stay
    /// one, must be freed.
    pub fn pin(&mut self, pins: Vec<(String, i64)>) {
        let pinned = |name: &str| pins.iter().find(|pin| pin.0 == name).map(|pin| Formula::from(pin.1));
        for axis in self.inputs.iter_mut().flat_map(|input| &mut input.axes) {
            let is_pinned = axis.old.names().into_iter().any(|name| pinned(name).is_some());
            let number = axis.old.evaluate(|name| pinned(name)?.constant()).and_then(|it| i64::try_from(it).ok());
            axis.old = number.map_or_else(|| axis.old.substitute(pinned), Formula::from);
            match (axis.role, &axis.new, number) {
                // A size without a name promises nothing, so its one value is simply declared.
                (Role::Kept, Spelled::Anonymous, Some(number)) if is_pinned => axis.new = Spelled::Number(number),
                (Role::Kept, Spelled::Text(_) | Spelled::Anonymous, _) if is_pinned || number.is_some() => {
                    axis.role = Role::Length
                }
                _ => {}
            }
        }
        self.pins = pins;
    }

    /// What a user who meets a refusal should know of the choices that were made here.
    pub fn advice(&self) -> Vec<String> {
        let pins = listed(self.pins.iter().map(|(name, size)| format!("{name} == {size}")));
        let taken =
            format!("the model was taken at {pins}; --traced gives other sizes, and --dim keeps one at its number");
        let presumed = format!("axis 0 of every input was taken for the batch; if that is wrong, {NAME_THE_AXES}");
        let is_doubtful = self.is_presumed && self.with_role(Role::Batch).count() > 1;
        let defaults =
            "some inputs have initializers, which a caller may override; --freeze-initializers makes them constants";
        let defaults = self.inputs.iter().any(|input| input.has_default).then(|| defaults.into());
        [(!self.pins.is_empty()).then_some(taken), is_doubtful.then_some(presumed), defaults]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Refuses sizes that say nothing of the model at others.
    pub fn check_old_sizes(&self) -> Result<(), Error> {
        if let Some((input, at, axis)) =
            self.with_role(Role::Length).find(|it| it.2.old.constant().is_some_and(|it| it <= 1))
        {
            let message =
                format!("axis {at} of {input} is {}, where a table or a mask looks like a broadcast", axis.old);
            let advice =
                format!("if it counts the samples, say `--samples {}`; otherwise export at a larger size", axis.new);
            return Err(refusal(message, advice));
        }
        let mut firsts = FxHashMap::default();
        for (input, at, axis) in self.axes().filter(|it| matches!(it.2.new, Spelled::Text(_))) {
            let (first_input, first_at, first) = *firsts.entry(&axis.new).or_insert((input, at, axis));
            // Two names for a batch that is free already are tied, and then proved apart.
            let are_free = [first, axis].iter().all(|it| it.role != Role::Length && it.old.constant().is_none());
            if first.old != axis.old && !are_free {
                let both = format!(
                    "axis {first_at} of {first_input} is {} and axis {at} of {input} is {}",
                    first.old, axis.old
                );
                return Err(refusal(format!("{both}, so they cannot both be {}", axis.new), NAME_THE_AXES));
            }
        }
        let old_size = |name: &str| firsts.get(&Spelled::Text(name.into())).map(|it| it.2.old.clone());
        for (input, at, axis) in self.with_role(Role::Length).filter(|it| it.2.new != Spelled::Anonymous) {
            let formula = axis.new.to_string().parse::<Formula>().ok().filter(|it| old_size(&it.to_string()).is_some());
            let formula = formula.filter(|it| !matches!(it.kind(), FormulaKind::Name(_)));
            let is_true = |it: &Formula| {
                Solver::new().simplify(&(it.substitute(old_size) - axis.old.clone())).constant() == Some(0)
            };
            if formula.is_some_and(|it| !it.names().into_iter().all(|name| old_size(name).is_some()) || !is_true(&it)) {
                let message = format!(
                    "axis {at} of {input} is {}, and no sizes that the other axes name make {} equal to it",
                    axis.old, axis.new
                );
                return Err(refusal(message, "give the axis a name of its own"));
            }
        }
        match self.with_role(Role::Batch).find(|it| it.2.old.constant() == Some(0)) {
            Some((input, at, _)) => Err(refusal(format!("axis {at} of {input} is empty"), NAME_THE_AXES)),
            None => Ok(()),
        }
    }

    /// Declares the new types in a draft. Unless `frees_batch`, a batch that was a number stays that.
    pub fn declare(&self, draft: &mut Draft, frees_batch: bool) -> Result<(), Error> {
        let size = |axis: &Axis| match axis.old.constant().filter(|_| axis.role == Role::Batch && !frees_batch) {
            Some(number) => Spelled::Number(number),
            None => axis.new.clone(),
        };
        for input in &self.inputs {
            let ty = Type::tensor(input.elem, Some(input.axes.iter().map(size).collect()));
            let value = draft.find_value(draft.main_graph(), &input.name);
            let declared = value.and_then(|value| draft.set_input_type(value, wire::to_proto(&ty).as_ref()));
            declared.map_err(|error| Error::Invalid(format!("`{}` cannot be declared anew: {error}", input.name)))?;
        }
        Ok(())
    }
}

impl Input {
    fn of(facts: &Facts, input: ValueId, ty: &Type) -> Option<Self> {
        let (Type::Tensor(tensor), settings) = (ty, facts.settings()) else { return None };
        // The model's own spelling is kept, unless the user's pins have a say in it.
        let is_own = settings.dims.is_empty() && settings.inputs.is_empty() && !settings.separate_axes;
        let declared = wire::declared(facts.model().declared_type(input)).filter(|_| is_own);
        let axis = |(at, old): (usize, &Formula)| {
            let spelled = declared.as_ref().and_then(|ty| ty.shape()?.get(at).cloned());
            Axis { old: old.clone(), new: spelled.unwrap_or_else(|| old.into()), role: Role::Kept, is_retyped: false }
        };
        let axes = tensor.shape.as_ref()?.iter().enumerate().map(axis).collect();
        let has_default = facts.model().value_source(input) != Source::Input;
        let is_fixed = facts.inputs().values.iter().any(|it| it.0 == input);
        Some(Self { has_default, is_fixed, name: facts.model().value_name(input).into(), elem: tensor.elem, axes })
    }

    fn retype(&mut self, ty: &Type) -> Result<(), Error> {
        let misfit = |why: String| Error::Invalid(format!("`{}` cannot become {ty}: {why}", self.name));
        let shape = ty.shape().filter(|shape| matches!(ty, Type::Tensor(_)) && shape.rank() == self.axes.len());
        let shape = shape.ok_or_else(|| misfit(format!("it is a tensor of rank {}", self.axes.len())))?;
        if let Some((elem, _)) = self.elem.zip(ty.elem()).filter(|(old, new)| old != new) {
            return Err(misfit(format!("its elements are {elem}")));
        }
        for (at, (axis, new)) in self.axes.iter().zip(shape.iter()).enumerate() {
            if new.constant().is_some() && axis.old != *new {
                return Err(misfit(format!(
                    "axis {at} is {}; give it a name here, and pin that with `fold --dim`",
                    axis.old
                )));
            }
        }
        self.axes.iter_mut().zip(shape.iter()).for_each(|(axis, new)| (axis.new, axis.is_retyped) = (new.into(), true));
        Ok(())
    }

    fn check_batch(&self, name: &str) -> Result<(), Error> {
        let mentions = |axis: &Axis| {
            let formula = if let Spelled::Text(text) = &axis.new { text.parse::<Formula>().ok() } else { None };
            axis.role == Role::Batch || formula.is_some_and(|it| it.names().contains(&name))
        };
        let all: Vec<_> = self.axes.iter().filter(|axis| mentions(axis)).collect();
        match all[..] {
            [] | [Axis { role: Role::Batch, .. }] => Ok(()),
            _ => Err(Error::Invalid(format!(
                "`{name}` counts the samples, so it must be one whole axis of `{}`",
                self.name
            ))),
        }
    }
}
