//! Where a simplified model declares a type in other words than the inferred ones.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::Model;
use shapecheck_types::internal::*;
use shapecheck_types::{Formula, Type};

use crate::view::View;

#[derive(Clone)]
pub(super) struct Declarations<'m> {
    /// The types that the original's outputs declare, if their names are to be kept.
    outputs: FxHashMap<&'m str, Type<Spelled>>,
    /// The encoded type of each value that the original declares.
    declared: FxHashMap<&'m str, &'m [u8]>,
    /// The values that are spelled apart from the other operand of their Add.
    apart: FxHashSet<String>,
}

impl<'m> Declarations<'m> {
    pub fn of(original: &'m Model, keeps_output_names: bool) -> Self {
        let main = original.main_graph();
        let outputs = original.graph(main).outputs.iter().enumerate().filter(|_| keeps_output_names);
        let outputs = outputs.filter_map(|(position, &output)| {
            Some((original.value_name(output), wire::declared(original.declared_output_type(main, position))?))
        });
        let declared = original.declared_types().map(|(value, ty)| (original.value_name(value), ty)).collect();
        Self { outputs: outputs.collect(), declared, apart: FxHashSet::default() }
    }

    /// Picks one operand of each skip connection whose types the original did not show.
    ///
    /// Once onnxruntime sees that the operands have one shape, it fuses their Add with the LayerNormalization after it.
    /// On a CPU that kernel is much slower than the two. It compares sizes as text, so `(n)` beside `n` keeps it from that.
    pub fn note_skip_connections(&mut self, view: &View) {
        let sums = view.idioms().skip_sums.iter().map(|&sum| view.node(sum));
        let operands =
            sums.filter_map(|sum| sum.inputs().find(|it| it.producer().is_some() && it.sole_reader().is_some()));
        let was_shown = |name: &&str| {
            let declared = wire::declared(self.declared.get(name).copied());
            declared.is_some_and(|ty| ty.shape().is_some_and(|shape| !shape.iter().any(is_in_brackets)))
        };
        let names = operands.map(|operand| view.model.value_name(operand.id));
        self.apart = names.filter(|name| !was_shown(name)).map(String::from).collect();
    }

    pub fn value_type(&self, name: &str, inferred: &[u8]) -> Option<Vec<u8>> {
        self.apart.contains(name).then_some(())?;
        respelled(inferred, |sizes| {
            let size = sizes.iter_mut().find(|size| matches!(size, Spelled::Text(_)))?;
            *size = Spelled::Text(format!("({size})"));
            Some(())
        })
    }

    /// The inferred type of an output, with each size that the original names under that name.
    pub fn output_type(&self, name: &str, inferred: &[u8]) -> Option<Vec<u8>> {
        let names = self.outputs.get(name)?.shape()?;
        respelled(inferred, |sizes| {
            (sizes.len() == names.len()).then_some(())?;
            let named = sizes.iter_mut().zip(names.iter()).filter(|(_, name)| matches!(name, Spelled::Text(_)));
            named.for_each(|(size, name)| *size = name.clone());
            Some(())
        })
    }
}

/// No formula is printed with brackets around all of it, but `(a + 1)*(b + 1)` starts and ends with one.
fn is_in_brackets(size: &Spelled) -> bool {
    let Spelled::Text(text) = size else { return false };
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    inner.is_some_and(|inner| inner.parse::<Formula>().is_ok())
}

fn respelled(encoded: &[u8], change: impl FnOnce(&mut [Spelled]) -> Option<()>) -> Option<Vec<u8>> {
    let mut ty = wire::decode(encoded).ok()?;
    let Type::Tensor(tensor) = &mut ty else { return None };
    change(tensor.shape.as_mut()?)?;
    wire::encode(&ty)
}
