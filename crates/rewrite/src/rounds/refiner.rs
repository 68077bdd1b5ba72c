//! What a command may add to the rounds of a fold.

use rustc_hash::FxHashMap;
use shapecheck_analysis::Findings;
use shapecheck_onnx::edit::Draft;
use shapecheck_onnx::{Annotations, GraphId, ValueId};
use shapecheck_types::{Diagnostic, Error};

use super::Work;
use crate::passes::Scene;

/// The defaults add nothing. The rounds may start again, and then do so with a fresh clone.
pub(crate) trait Refiner: Clone {
    /// The most rounds that may edit the model. Exported models need a handful.
    const MAX_ROUNDS: usize = 64;

    /// The analysis of the part of the model to work on, if that is not all of it.
    fn choose_part(&mut self, _whole: &Findings, _work: &mut Work) -> Result<Option<Findings>, Error> {
        Ok(None)
    }

    /// Edits the draft of a model in which there is nothing to fold, and says whether it has.
    fn refine(&mut self, _scene: &Scene, _draft: &mut Draft, _work: &mut Work) -> Result<bool, Error> {
        Ok(false)
    }

    /// What there is to say of the result.
    fn remarks(&self, _result: &Findings) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The encoded type that a computed value is to declare, if that is not the inferred one.
    fn value_type(&self, _name: &str, _inferred: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// The same for an output of the model.
    fn output_type(&self, _name: &str, _inferred: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

impl Refiner for () {}

/// The types that the written model declares.
pub(super) struct Types<'a> {
    inferred: Box<dyn Annotations + 'a>,
    main: GraphId,
    values: FxHashMap<ValueId, Vec<u8>>,
    outputs: Vec<Option<Vec<u8>>>,
}

impl<'a> Types<'a> {
    pub fn new(findings: &'a Findings, refiner: &impl Refiner) -> Self {
        let (model, inferred) = (findings.facts().model(), findings.annotations());
        let main = model.main_graph();
        let chosen = |(position, &output): (usize, &ValueId)| {
            refiner.output_type(model.value_name(output), inferred.output_type(main, position)?)
        };
        let outputs = model.graph(main).outputs.iter().enumerate().map(chosen).collect();
        let chosen = |value| Some((value, refiner.value_type(model.value_name(value), inferred.value_type(value)?)?));
        let values = model.values().filter(|&value| model.producer(value).is_some()).filter_map(chosen).collect();
        Self { inferred: Box::new(inferred), main, values, outputs }
    }
}

impl Annotations for Types<'_> {
    fn value_type(&self, value: ValueId) -> Option<&[u8]> {
        self.values.get(&value).map(Vec::as_slice).or_else(|| self.inferred.value_type(value))
    }

    fn keeps(&self, value: ValueId) -> bool {
        self.inferred.keeps(value)
    }

    fn output_type(&self, graph: GraphId, position: usize) -> Option<&[u8]> {
        let chosen = self.outputs.get(position).filter(|_| graph == self.main).and_then(Option::as_deref);
        chosen.or_else(|| self.inferred.output_type(graph, position))
    }
}
