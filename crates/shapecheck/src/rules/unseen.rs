//! Nodes that onnxruntime's kernel runs, but that the inference which it runs at load refuses or misreads.
//!
//! Such a model works only while that inference learns too little of the node's inputs. Each method here notes a
//! [hazard](crate::engine::hazard), so that a written model tells it no more than the original did.

use shapecheck_onnx::Source;

use crate::ElemType;
use crate::engine::MAX_TRACKED;
use crate::engine::hazard::{HazardKind, OVERWRITES};
use crate::rule::{Dim, Node, Outcome, Stop};
use crate::types::wire;

impl Node<'_> {
    /// Keeps these inputs as unclear as they are. `fault` completes "the node has ...".
    pub(super) fn keep_unseen(&self, inputs: &[usize], fault: &'static str) {
        let given = || inputs.iter().copied().filter(|&input| self.has_input(input));
        // A stored input has nothing to hide. If all are stored, a Scan around the node must still hear of the fault.
        let are_all_stored = given().all(|input| self.is_stored(input));
        for input in given().filter(|&input| are_all_stored || !self.is_stored(input)) {
            self.note_hazard(HazardKind::RefusedIfSeen { input, fault });
        }
    }

    /// Like [`Self::keep_unseen`], where the inference does not refuse the node but gives it a wrong shape.
    ///
    /// The original may show it enough for that. Then it loads only because no later node can tell, so the operands
    /// that meet in those nodes stay unclear too.
    pub(super) fn keep_misread(&self, inputs: &[usize], fault: &'static str) {
        self.keep_unseen(inputs, fault);
        self.note_hazard(HazardKind::Misread { fault });
    }

    /// Like [`Self::keep_unseen`], with a warning that the node breaks the standard.
    pub(super) fn allow_unseen(&self, inputs: &[usize], fault: &'static str) {
        self.warn_of_difference(format_args!("has {fault}, which onnxruntime runs only if it cannot tell at load"));
        self.keep_unseen(inputs, fault);
    }

    /// Like [`Self::allow_unseen`], but an error if onnxruntime is sure to know the ranks of all these inputs.
    pub(super) fn refuse_if_seen(
        &self,
        inputs: &[usize],
        fault: &'static str,
        error: impl FnOnce() -> Stop,
    ) -> Outcome {
        if inputs.iter().all(|&input| self.is_stored(input) || self.is_fed_with_rank(input)) {
            return Err(error());
        }
        self.allow_unseen(inputs, fault);
        Ok(())
    }

    /// Kernels take any tensor of one element for a scalar. The inference checks the rank of `scalar` once it knows
    /// the elements of all the `constants`.
    pub(super) fn allow_constant_for_scalar(&self, scalar: usize, constants: &[usize], others: &[usize]) {
        let is_constant = |&input: &usize| self.slot(input).is_constant();
        if matches!(self.rank(scalar), Some(1..)) && constants.iter().all(is_constant) {
            self.allow_unseen(&[constants, others].concat(), "a constant with an axis in place of a scalar");
        }
    }

    /// For a node that makes a whole number of its input, where a rounding error can decide the result.
    pub(super) fn keep_rounded_float16(&self) {
        let (engine, slot) = (self.engine, self.slot(0));
        let is_small = || engine.element_count(slot).is_some_and(|count| count <= MAX_TRACKED);
        let is_half = self.elem(0) == Some(ElemType::Float16);
        if is_half && slot.is_constant() && is_small() && engine.tensor(slot).is_ok() && engine.is_rounded(slot) {
            let consequence = "makes a whole number of a float16 that onnxruntime rounds otherwise than the standard";
            self.note_hazard(HazardKind::Fragile { consequence });
        }
    }

    /// onnxruntime's optimiser turns a Gather of a Range into a Slice, to which a negative limit means another place.
    /// A Range that the declared sizes let it compute at load is safe from that.
    pub(super) fn keep_falling_range(&self) {
        let declared = self.output(0).and_then(|output| wire::decode(self.engine.model.declared_type(output)?).ok());
        if declared.is_some_and(|it| it.sizes().iter().any(|size| matches!(size, wire::Spelled::Number(_)))) {
            let consequence = "counts down, which onnxruntime's optimiser misreads unless it knows the sizes at load";
            self.note_hazard(HazardKind::Fragile { consequence });
        }
    }

    /// For a kernel that writes its outputs from 1 on over these inputs, unless they are outputs of the graph too.
    pub(super) fn keep_overwritten(&self, inputs: [usize; 2]) {
        let model = &self.engine.model;
        // Removing a reader, or the subgraph around the node, changes whether they are.
        if model.node_graph(self.id) != model.main_graph() || (1..self.output_count()).any(|it| self.is_read(it)) {
            self.note_hazard(HazardKind::Fragile { consequence: OVERWRITES });
        }
        inputs.into_iter().for_each(|input| self.note_hazard(HazardKind::Overwrites { input }));
    }

    /// Whether another node reads an output.
    pub(super) fn is_read(&self, output: usize) -> bool {
        self.output(output).is_some_and(|value| self.engine.is_read(value))
    }

    /// For a node whose inference copies the name of a size that the node changes. Only in a function does no true
    /// declaration of the result correct that.
    pub(super) fn keep_name_unseen(&self, input: &[Dim]) {
        if self.is_in_function() && input.iter().any(|size| size.constant().is_none()) {
            self.keep_misread(&[0], "an input with named sizes, inside a function");
        }
    }

    pub(super) fn is_in_function(&self) -> bool {
        self.engine.enclosing_function(self.engine.model.node_graph(self.id)).is_some()
    }

    /// Whether an input is an initializer, or comes straight from a Constant.
    pub(super) fn is_stored(&self, input: usize) -> bool {
        let model = &self.engine.model;
        self.input(input).is_some_and(|value| match model.value_source(value) {
            Source::Initializer(_) => true,
            Source::Node(node) => model.node_inputs(node).is_empty() && self.slot(input).is_constant(),
            _ => false,
        })
    }

    /// Whether an input is one of the model's own, and declares its rank.
    fn is_fed_with_rank(&self, input: usize) -> bool {
        let model = &self.engine.model;
        self.input(input).is_some_and(|value| {
            let declared = model.declared_type(value).and_then(|bytes| wire::decode(bytes).ok());
            matches!(model.value_source(value), Source::Input | Source::DefaultedInput(_))
                && model.value_graph(value) == model.main_graph()
                && declared.is_some_and(|declared| declared.shape().is_some())
        })
    }
}
