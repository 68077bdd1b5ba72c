//! Writing the model back with the inferred types.
//!
//! A runtime reads some declarations as part of the program, so replacing one is a rewrite like any other. Two rules
//! keep it safe. A written type never says less than the declared one did. And some declarations are *kept* as they
//! are, which `Findings::kept_values` lists.

use std::ops::ControlFlow;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_engine::facts::Precision;
use shapecheck_onnx::{
    Annotations, Format, GraphId, Pieces, SaveOptions, Source, ValueId, is_same_file, write_atomically,
};
use shapecheck_types::internal::wire::Encoder;
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Formula, Severity, Type};

use crate::{Findings, files};

/// An analysis's types, encoded.
struct Encoded<'a> {
    analysis: &'a Findings,
    distinct: Vec<Option<Vec<u8>>>,
    /// The inputs of the model, and the values that keep a part of their declarations.
    special: FxHashMap<ValueId, Option<Vec<u8>>>,
    /// The outputs of graphs that do.
    outputs: FxHashMap<(GraphId, usize), Option<Vec<u8>>>,
    kept: FxHashSet<ValueId>,
}

fn spelled(ty: &Type) -> Type<Spelled> {
    ty.map_sizes(|size| size.into())
}

impl Encoded<'_> {
    fn inferred(&self, value: ValueId) -> Option<&[u8]> {
        self.distinct[self.analysis.facts.type_place(value)].as_deref()
    }
}

impl Annotations for Encoded<'_> {
    #[inline]
    fn value_type(&self, value: ValueId) -> Option<&[u8]> {
        match self.analysis.facts.model().value_source(value) {
            Source::Node(_) if self.analysis.facts.precision(value) != Precision::Partial => self.inferred(value),
            Source::Node(_) | Source::Input => {
                self.special.get(&value).map_or_else(|| self.inferred(value), Option::as_deref)
            }
            _ => self.special.get(&value)?.as_deref(),
        }
    }

    #[inline]
    fn keeps(&self, value: ValueId) -> bool {
        !self.kept.is_empty() && self.kept.contains(&value)
    }

    fn output_type(&self, graph: GraphId, position: usize) -> Option<&[u8]> {
        let value = self.analysis.facts.model().graph(graph).outputs[position];
        match self.outputs.get(&(graph, position)) {
            _ if self.keeps(value) => None,
            Some(completed) => completed.as_deref(),
            None => self.inferred(value),
        }
    }
}

impl Findings {
    /// The types that a written model declares.
    pub fn annotations(&self) -> impl Annotations {
        let (model, facts) = (self.facts.model(), &self.facts);
        let mut sizes = Encoder::new(|&size: &Dim| Spelled::from(&facts.spelling(size).unwrap_or(Formula::UNKNOWN)));
        let mut formulas = Encoder::new(|formula: &Formula| Spelled::from(formula));
        let distinct = facts.distinct_types().map(|(ty, _)| sizes.encode(ty)).collect();

        let completed = |value: ValueId, declared: Option<&[u8]>, keeps_numbers: bool| {
            let declared = wire::declared(declared)?.map_sizes(|size| match size {
                Spelled::Number(_) if keeps_numbers => size.clone(),
                // It may be stale, and a name would now claim to equal our sizes of that name.
                _ => Spelled::Anonymous,
            });
            Some(wire::encode(&spelled(facts.ty(value)).completed_by(&declared)))
        };
        let partial = self.values_of_precision(Precision::Partial);
        let mut special: FxHashMap<_, _> =
            partial.filter_map(|value| Some((value, completed(value, model.declared_type(value), false)?))).collect();
        special.extend(self.facts.inputs().types.iter().map(|(value, ty)| (*value, formulas.encode(ty))));

        let mut outputs = FxHashMap::default();
        for graph in model.graphs() {
            let results = model.graph(graph).outputs.iter().enumerate();
            for (position, &value) in results.filter(|&(_, &it)| facts.precision(it) == Precision::Partial) {
                // A Loop and a Scan take the sizes of their results from what the body declares.
                let ty = completed(value, model.declared_output_type(graph, position), graph != model.main_graph());
                outputs.extend(ty.map(|ty| ((graph, position), ty)));
            }
        }
        let mut kept = self.kept_values();
        // Mere names show a runtime nothing, so an input may still get those. Its entry as an output stays.
        let is_only_named = |(input, ty): &&(ValueId, Type)| kept.contains(input) && !self.shows_more(*input, ty);
        let named: FxHashSet<ValueId> =
            self.facts.inputs().types.iter().filter(is_only_named).map(|input| input.0).collect();
        for (position, _) in
            model.graph(model.main_graph()).outputs.iter().enumerate().filter(|it| named.contains(it.1))
        {
            outputs.insert((model.main_graph(), position), None);
        }
        kept.retain(|value| !named.contains(value));
        Encoded { analysis: self, distinct, special, outputs, kept }
    }

    fn values_of_precision(&self, precision: Precision) -> impl Iterator<Item = ValueId> {
        let occurs = self.facts.distinct_types().any(|(_, own)| own == precision);
        let all = (0..if occurs { self.facts.model().value_count() } else { 0 }).map(ValueId::from_index);
        all.filter(move |&value| self.facts.precision(value) == precision)
    }

    /// The values whose declarations stay as they are: those that are never computed, those of a function that a dead
    /// branch calls, the interface of a subgraph that a kernel feeds, and those that lead to a hazard.
    fn kept_values(&self) -> FxHashSet<ValueId> {
        let (model, mut kept) = (self.facts.model(), self.hidden_values().clone());
        kept.extend(self.values_of_precision(Precision::Unreachable));
        for graph in model.graphs() {
            if self.facts.is_fed_by_kernel(graph) {
                kept.extend(model.graph(graph).inputs.iter().chain(&model.graph(graph).outputs));
            }
            if model.enclosing_function(graph).is_some_and(|function| self.facts.has_dead_call(function)) {
                kept.extend(model.values_of(graph));
            }
        }
        kept
    }

    /// Whether an input's type has another rank or other numbers than the model declares.
    fn shows_more(&self, input: ValueId, ty: &Type) -> bool {
        let declared = wire::declared(self.facts.model().declared_type(input));
        declared.map(|it| it.map_sizes(Spelled::number)) != Some(ty.map_sizes(Formula::constant))
    }

    /// Each input that a written model cannot give its chosen type, with that type.
    pub fn undeclared_inputs(&self) -> Vec<(String, Type)> {
        let hidden = self.hidden_values();
        let left = self
            .facts
            .inputs()
            .types
            .iter()
            .filter(|(input, ty)| hidden.contains(input) && self.shows_more(*input, ty));
        left.map(|(input, ty)| (self.facts.model().value_name(*input).into(), ty.clone())).collect()
    }

    /// The same in words.
    pub fn undeclared_choices(&self) -> Vec<String> {
        self.undeclared_inputs().into_iter().map(|(name, ty)| format!("{name} is {ty}")).collect()
    }

    /// Says why the written model has fewer types than this analysis, if it does.
    pub fn withheld(&self) -> Option<Diagnostic> {
        let choices = self.undeclared_choices();
        let hidden = self.hidden_values();
        let is_withheld = |&&value: &&ValueId| {
            matches!(self.facts.model().value_source(value), Source::Node(_))
                && self.facts.precision(value) != Precision::Unreachable
        };
        let count = hidden.iter().filter(is_withheld).count() + choices.len();
        let hazard = *self.hazards().first().filter(|_| count > 0)?;
        let values = if count == 1 { "1 value that leads".into() } else { format!("{count} values that lead") };
        let message = format!("the written model does not tell the types of {values} to this node");
        let warning = Diagnostic::new(Severity::Warning, Code::KeptDeclarations, message)
            .at(self.facts.model().locate(hazard.node))
            .note(format!("it {}", hazard.kind.consequence()));
        self.facts.settings().levels.judge(match choices.is_empty() {
            true => warning,
            false => warning
                .note(format!("the result holds only where {}, which it cannot declare", listed(choices.into_iter()))),
        })
    }

    /// Refuses to declare types that a run with the model's own defaults would contradict.
    fn check_defaults(&self) -> Result<(), Error> {
        let model = self.facts.model();
        match self.facts.inputs().values.iter().find(|(input, value)| value.overrides(model, *input)) {
            Some((input, value)) => Err(Error::Invalid(format!(
                "the types hold only where {} is {}, and its initializer is not; a fold can store that value",
                model.value_name(*input),
                value.spelled()
            ))),
            None => Ok(()),
        }
    }

    fn annotated(&self) -> Result<Pieces, Error> {
        self.check_defaults()?;
        files::within_limit(self.facts.given_model().annotated(&self.annotations()))
    }

    /// The encoded model, with the inferred types in its value_info and outputs.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.annotated()?.to_vec())
    }

    /// Writes what [`Self::to_bytes`] gives, atomically, in the format that the extension stands for.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        files::check_target(self.facts.given_model(), path)?;
        self.facts.given_model().protect_links(path).map_err(|error| Error::unsaved(path, error))?;
        let replaces_source = self.facts.model().path().is_some_and(|source| is_same_file(source, path));
        let annotated = self.annotated()?;
        let contents = Format::of_target(path).and_then(|format| format.contents(annotated));
        let contents = contents.map_err(|error| Error::unsaved(path, error))?;
        write_atomically(path, replaces_source, |file| contents.write_to(file))
            .map_err(|source| Error::unwritable(path, source))
    }

    /// The same, with the external data copied to a file beside it. So are the weights of a model that would pass 2 GiB.
    pub fn save_with_data(&self, path: &Path) -> Result<(), Error> {
        let model = self.facts.given_model();
        files::check_target(model, path)?;
        self.check_defaults()?;
        let typed = model.with_annotations(&self.annotations());
        let typed = typed.map_err(|error| Error::Invalid(format!("the model cannot be encoded: {error}")))?;
        let saved = typed.save(path, &SaveOptions::default(), |_| {
            checkpoint();
            ControlFlow::Continue(())
        });
        saved.map(drop).map_err(|error| Error::unsaved(path, error))
    }
}
