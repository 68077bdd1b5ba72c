//! Nodes that onnxruntime's kernel runs, but that the inference which it runs at load refuses or misreads.
//!
//! Such a model works only while that inference learns too little of the node's inputs. Each method here notes a
//! [`Hazard`], so that a written model tells it no more than the original did.

use crate::prelude::*;

#[easy_ext::ext(Unseen)]
pub(crate) impl<'a> Node<'a> {
    /// Keeps these inputs as unclear as they are. `fault` completes "the node has ...".
    fn keep_unseen(&self, inputs: &[usize], fault: &'static str) {
        let given = || inputs.iter().copied().filter(|&input| self.has_input(input));
        // A stored input has nothing to hide. If all are stored, a Scan around the node must still hear of the fault.
        let are_all_stored = given().all(|input| self.is_stored(input));
        for input in given().filter(|&input| are_all_stored || !self.is_stored(input)) {
            self.note_hazard(Hazard::RefusedIfSeen { input, fault });
        }
    }

    /// Like [`Self::keep_unseen`], where the inference does not refuse the node but gives it a wrong shape.
    ///
    /// The original may show it enough for that. Then it loads only because no later node can tell, so the operands
    /// that meet in those nodes stay unclear too.
    fn keep_misread(&self, inputs: &[usize], fault: &'static str) {
        self.keep_unseen(inputs, fault);
        self.note_hazard(Hazard::Misread { fault });
    }

    /// Like [`Self::keep_unseen`], with a warning that the node breaks the standard.
    fn allow_unseen(&self, inputs: &[usize], fault: &'static str) {
        self.warn_of_difference(format_args!("has {fault}, which onnxruntime runs only if it cannot tell at load"));
        self.keep_unseen(inputs, fault);
    }

    /// Like [`Self::allow_unseen`], but an error if onnxruntime is sure to know the ranks of all these inputs.
    fn refuse_if_seen(&self, inputs: &[usize], fault: &'static str, error: impl FnOnce() -> Stop) -> Outcome {
        if inputs.iter().all(|&input| self.is_stored(input) || self.is_fed_with_rank(input)) {
            return Err(error());
        }
        self.allow_unseen(inputs, fault);
        Ok(())
    }

    /// Kernels take any tensor of one element for a scalar. The inference checks the rank of `scalar` once it knows
    /// the elements of all the `constants`.
    fn allow_constant_for_scalar(&self, scalar: usize, constants: &[usize], others: &[usize]) {
        let is_constant = |&input: &usize| self.input(input).is_constant();
        if matches!(self.rank(scalar), Some(1..)) && constants.iter().all(is_constant) {
            self.allow_unseen(&[constants, others].concat(), "a constant with an axis in place of a scalar");
        }
    }

    /// For a node that makes a whole number of its input, where a rounding error can decide the result.
    fn keep_rounded_float16(&self) {
        let input = self.input(0);
        let is_small = || input.count().is_some_and(|count| count <= MAX_FOLLOWED);
        if input.elem() == Some(ElemType::Float16) && is_small() && input.is_rounded() {
            let consequence = "makes a whole number of a float16 that onnxruntime rounds otherwise than the standard";
            self.note_hazard(Hazard::Fragile { consequence });
        }
    }

    /// onnxruntime's optimiser turns a Gather of a Range into a Slice, to which a negative limit means another place.
    /// A Range that the declared sizes let it compute at load is safe from that.
    fn keep_falling_range(&self) {
        if self.declared_type(0).is_some_and(|declared| declared.sizes().iter().any(|size| size.is_known())) {
            let consequence = "counts down, which onnxruntime's optimiser misreads unless it knows the sizes at load";
            self.note_hazard(Hazard::Fragile { consequence });
        }
    }

    /// For a kernel that writes its outputs from 1 on over these inputs, unless they are outputs of the graph too.
    fn keep_overwritten(&self, inputs: [usize; 2]) {
        let consequence = "overwrites its inputs in onnxruntime, where another graph could give other results";
        // Removing a reader, or the subgraph around the node, changes whether they are.
        if !self.is_in_main_graph() || (1..self.output_count()).any(|it| self.is_read(it)) {
            self.note_hazard(Hazard::Fragile { consequence });
        }
        inputs.into_iter().for_each(|input| self.note_hazard(Hazard::Overwrites { input, consequence }));
    }

    /// For a node whose inference copies the name of a size that the node changes. Only in a function does no true
    /// declaration of the result correct that.
    fn keep_name_unseen(&self, input: &[Dim]) {
        if self.is_in_function() && input.iter().any(|size| size.constant().is_none()) {
            self.keep_misread(&[0], "an input with named sizes, inside a function");
        }
    }
}
