//! Writing the model back with the inferred types.
//!
//! A runtime reads some declarations as part of the program, so replacing one is a rewrite like any other. Two rules
//! keep it safe. A written type never says less than the declared one did. And some declarations are *kept* as they
//! are, which `Analysis::kept_values` lists.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_onnx::{Annotations, GraphId, Pieces, Source, ValueId, is_same_file, write_atomically};

use super::{Analysis, Precision};
use crate::engine::Engine;
use crate::engine::names::listed;
use crate::types::wire::{self, Encoder, Spelled};
use crate::{Code, Diagnostic, Error, Formula, Severity, Type};

/// An analysis's types, encoded.
pub(crate) struct Encoded<'a> {
    analysis: &'a Analysis,
    distinct: Vec<Option<Vec<u8>>>,
    /// The inputs of the model, and the values that keep a part of their declarations.
    special: FxHashMap<ValueId, Option<Vec<u8>>>,
    /// The outputs of graphs that do.
    outputs: FxHashMap<(GraphId, usize), Option<Vec<u8>>>,
    kept: FxHashSet<ValueId>,
}

fn spelled(ty: &Type) -> Type<Spelled> {
    ty.map_sizes(&mut |size, _| size.into())
}

impl Encoded<'_> {
    fn inferred(&self, value: ValueId) -> Option<&[u8]> {
        self.distinct[self.analysis.descriptions.place(value)].as_deref()
    }
}

impl Annotations for Encoded<'_> {
    #[inline]
    fn value_type(&self, value: ValueId) -> Option<&[u8]> {
        match self.analysis.model.0.value_source(value) {
            Source::Node(_) if self.analysis.descriptions.of(value).precision != Precision::Partial => {
                self.inferred(value)
            }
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
        let value = self.analysis.model.0.graph(graph).outputs[position];
        match self.outputs.get(&(graph, position)) {
            _ if self.keeps(value) => None,
            Some(completed) => completed.as_deref(),
            None => self.inferred(value),
        }
    }
}

impl Analysis {
    pub(crate) fn encoded(&self) -> Encoded<'_> {
        let (model, descriptions, engine) = (&self.model.0, &self.descriptions, &*self.engine());
        let mut sizes = Encoder::new(|&size: &Dim| Spelled::from(&descriptions.formula(size)));
        let mut formulas = Encoder::new(|formula: &Formula| Spelled::from(formula));
        let distinct = descriptions.distinct.iter().map(|description| sizes.encode(&description.dims)).collect();

        let completed = |value: ValueId, declared: Option<&[u8]>, keeps_numbers: bool| {
            let declared = wire::decode(declared?).ok()?.map_sizes(&mut |size, _| match size {
                Spelled::Number(_) if keeps_numbers => size.clone(),
                // It may be stale, and a name would now claim to equal our sizes of that name.
                _ => Spelled::Anonymous,
            });
            Some(wire::encode(&spelled(descriptions.ty(value)).completed_by(&declared)))
        };
        let partial = self.values_of_precision(Precision::Partial);
        let mut special: FxHashMap<_, _> =
            partial.filter_map(|value| Some((value, completed(value, model.declared_type(value), false)?))).collect();
        special.extend(engine.inputs.types.iter().map(|(value, ty)| (*value, formulas.encode(ty))));

        let mut outputs = FxHashMap::default();
        for graph in (0..model.graph_count()).map(GraphId::from_index) {
            let results = model.graph(graph).outputs.iter().enumerate();
            for (position, &value) in results.filter(|&(_, &it)| descriptions.of(it).precision == Precision::Partial) {
                // A Loop and a Scan take the sizes of their results from what the body declares.
                let ty = completed(value, model.declared_output_type(graph, position), graph != model.main_graph());
                outputs.extend(ty.map(|ty| ((graph, position), ty)));
            }
        }
        let mut kept = self.kept_values(engine);
        // Mere names show a runtime nothing, so an input may still get those. Its entry as an output stays.
        let is_only_named = |(input, ty): &&(ValueId, Type)| kept.contains(input) && !self.shows_more(*input, ty);
        let named: FxHashSet<ValueId> = engine.inputs.types.iter().filter(is_only_named).map(|input| input.0).collect();
        for (position, _) in
            model.graph(model.main_graph()).outputs.iter().enumerate().filter(|it| named.contains(it.1))
        {
            outputs.insert((model.main_graph(), position), None);
        }
        kept.retain(|value| !named.contains(value));
        Encoded { analysis: self, distinct, special, outputs, kept }
    }

    fn values_of_precision(&self, precision: Precision) -> impl Iterator<Item = ValueId> {
        let occurs = self.descriptions.distinct.iter().any(|description| description.precision == precision);
        let all = (0..if occurs { self.model.0.value_count() } else { 0 }).map(ValueId::from_index);
        all.filter(move |&value| self.descriptions.of(value).precision == precision)
    }

    /// The values whose declarations stay as they are: those that are never computed, those of a function that a dead
    /// branch calls, the interface of a subgraph that a kernel feeds, and those that lead to a hazard.
    fn kept_values(&self, engine: &Engine) -> FxHashSet<ValueId> {
        let (model, mut kept) = (&self.model.0, engine.hidden_values());
        kept.extend(self.values_of_precision(Precision::Unreachable));
        for graph in engine.kernel_fed.borrow().iter().map(|&graph| model.graph(graph)) {
            kept.extend(graph.inputs.iter().chain(&graph.outputs));
        }
        let dead_calls = engine.dead_calls.borrow();
        for graph in (0..model.graph_count()).map(GraphId::from_index).filter(|_| !dead_calls.is_empty()) {
            if engine.enclosing_function(graph).is_some_and(|function| dead_calls.contains(&function)) {
                kept.extend(engine.values_of(graph));
            }
        }
        kept
    }

    /// Whether an input's type has another rank or other numbers than the model declares.
    fn shows_more(&self, input: ValueId, ty: &Type) -> bool {
        let number = |size: &Spelled| if let &Spelled::Number(size) = size { Some(size) } else { None };
        let declared = self.model.0.declared_type(input).and_then(|bytes| wire::decode(bytes).ok());
        declared.map(|it| it.map_sizes(&mut |size, _| number(size)))
            != Some(ty.map_sizes(&mut |size, _| size.constant()))
    }

    /// Each input that a written model cannot give its chosen type, with that type.
    pub(crate) fn undeclared_inputs(&self) -> Vec<(String, Type)> {
        let engine = self.engine();
        let hidden = engine.hidden_values();
        let left =
            engine.inputs.types.iter().filter(|(input, ty)| hidden.contains(input) && self.shows_more(*input, ty));
        left.map(|(input, ty)| (self.model.0.value_name(*input).into(), ty.clone())).collect()
    }

    /// The same in words.
    pub(crate) fn undeclared_choices(&self) -> Vec<String> {
        self.undeclared_inputs().into_iter().map(|(name, ty)| format!("{name} is {ty}")).collect()
    }

    /// Says why the written model has fewer types than this analysis, if it does.
    ///
    /// onnxruntime infers shapes as it loads a model, and some models load only because that inference learns little.
    /// The values that lead to such a place keep their declarations.
    pub fn withheld(&self) -> Option<Diagnostic> {
        let (choices, engine) = (self.undeclared_choices(), self.engine());
        let hidden = engine.hidden_values();
        let is_withheld = |&&value: &&ValueId| {
            matches!(self.model.0.value_source(value), Source::Node(_))
                && self.descriptions.of(value).precision != Precision::Unreachable
        };
        let count = hidden.iter().filter(is_withheld).count() + choices.len();
        let hazard = *engine.log.borrow().hazards.first().filter(|_| count > 0)?;
        let values = if count == 1 { "1 value that leads".into() } else { format!("{count} values that lead") };
        let message = format!("the written model does not tell the types of {values} to this node");
        let warning = Diagnostic::new(Severity::Warning, Code::KeptDeclarations, message)
            .at(engine.locate(hazard.node))
            .note(format!("it {}", hazard.kind.consequence()));
        Some(match choices.is_empty() {
            true => warning,
            false => warning
                .note(format!("the result holds only where {}, which it cannot declare", listed(choices.into_iter()))),
        })
    }

    fn annotated(&self) -> Result<Pieces, Error> {
        crate::model::within_limit(self.given.0.annotated(&self.encoded()))
    }

    /// The encoded model, with the inferred types in its value_info and outputs. Every other byte is kept. It fails
    /// past 2 GiB, where [`Editor::save`](crate::Editor::save) moves the weights to a data file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.annotated()?.to_vec())
    }

    /// Writes what [`Self::to_bytes`] gives, atomically. References to external data stay as they are, and their files
    /// are not copied.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.given.check_target(path)?;
        self.given.0.protect_links(path).map_err(|error| Error::unsaved(path, error))?;
        let replaces_source = self.model.0.path().is_some_and(|source| is_same_file(source, path));
        let annotated = self.annotated()?;
        write_atomically(path, replaces_source, annotated.len(), |file| annotated.write_to(file))
            .map_err(|source| Error::Unwritable { path: path.into(), source })
    }
}
