//! Whether a value's elements depend on data, or follow from the input sizes alone. That only words the cause of an
//! unknown, and decides no type.

use shapecheck_onnx::{GraphId, ValueId};

use super::Engine;
use super::store::Elements;
use crate::Cause;

impl Engine {
    /// Why a value's elements are not known.
    pub fn cause_of_elements(&self, value: ValueId) -> Cause {
        self.leave_out_of_memo();
        if self.mode.is_rehearsal.get() || self.depends_on_data(value) { Cause::Data } else { Cause::NoFormula }
    }

    pub(super) fn forget_dependence_on_data(&self, graph: GraphId) {
        let known = &mut self.from_data.borrow_mut();
        if !known.is_empty() {
            self.model.values_of(graph).for_each(|value| _ = known.remove(&value));
        }
    }

    /// Searches the value's ancestors, depth first, until it meets data. All on the way there depend on it.
    fn depends_on_data(&self, value: ValueId) -> bool {
        let known = &mut self.from_data.borrow_mut();
        let (mut path, mut next) = (Vec::new(), Some(value));
        loop {
            if let Some(value) = next {
                match known.get(&value).copied().or_else(|| self.plainly_depends_on_data(value)) {
                    Some(true) => break,
                    Some(false) => {}
                    None => {
                        known.insert(value, false);
                        let inputs = self.model.producer(value).map_or(&[][..], |node| self.model.node_inputs(node));
                        path.push((value, inputs.iter().flatten()));
                    }
                }
            }
            let Some((_, inputs)) = path.last_mut() else { return false };
            next = inputs.next().copied();
            if next.is_none() {
                path.pop();
            }
        }
        known.extend(path.into_iter().map(|(value, _)| (value, true)));
        true
    }

    /// `None` if it depends on the inputs of the value's node.
    fn plainly_depends_on_data(&self, value: ValueId) -> Option<bool> {
        let slot = self.slot(value);
        match slot.content {
            _ if slot.is_constant() => Some(false),
            Elements::Ints(list) => {
                let store = self.store.borrow();
                let symbols = store.dims(list).iter().flat_map(|&element| self.solver().symbols(self.resolve(element)));
                Some(
                    symbols.filter_map(|symbol| self.meaning(symbol).loss()).any(|loss| loss.cause != Cause::NoFormula),
                )
            }
            _ => self.model.producer(value).is_none_or(|node| !self.is_repeatable(node)).then_some(true),
        }
    }
}
