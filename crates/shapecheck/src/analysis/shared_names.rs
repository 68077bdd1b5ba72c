//! Which of the names that several axes share the written types rest on.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_onnx::{Source, ValueId};

use super::Analysis;
use crate::Clause;
use crate::engine::Engine;
use crate::engine::inputs::Tie;
use crate::engine::names::listed;

/// The names that are believed to make axes equal, each with the assumption that says so. A pinned name is left out,
/// since a written model declares its number.
pub(crate) fn shared_names(engine: &Engine) -> Vec<(String, Clause)> {
    let is_open = |name: &str| engine.inputs.size(name).is_some_and(|size| size.constant().is_none());
    let assumption = |tie: &Tie| {
        let inputs = listed(tie.inputs.iter().map(|&input| engine.model.value_name(input).into()));
        let reason = format!("the axes named {} in {inputs} are equal; --separate-axes frees them", tie.name);
        (tie.name.clone(), Clause { condition: None, guard: None, node: None, reason })
    };
    engine.inputs.ties.iter().filter(|tie| !tie.is_formula && is_open(&tie.name)).map(assumption).collect()
}

impl Analysis {
    /// What a written model takes for granted beyond the [contract](Self::contract): that the axes of one name are
    /// equal, where two values get one type only for that reason. onnxruntime lets such values share their memory.
    ///
    /// This analyses the model once more, with those axes apart.
    pub fn written_assumptions(&self) -> Vec<Clause> {
        let engine = &*self.engine();
        let (mut shared, mut options) = (shared_names(engine), engine.settled_options());
        if shared.is_empty() {
            return Vec::new();
        }
        options.dropped_names.get_or_insert_default().extend(shared.iter().map(|(name, _)| name.clone()));
        if let Ok(apart) = Engine::attempt(&engine.model, &options, false) {
            let sizes = self.sizes_that_differ(&apart);
            let symbols: FxHashSet<_> = sizes.into_iter().flat_map(|size| engine.solver().symbols(size)).collect();
            let occurs =
                |size: Dim| engine.solver().symbols(engine.resolve(size)).iter().any(|it| symbols.contains(it));
            let is_required = |name: &str| {
                let axes: Vec<Dim> = apart.inputs.sizes_named(name).into_iter().map(|it| apart.resolve(it)).collect();
                axes.iter().all(|&axis| axis == axes[0])
            };
            shared.retain(|(name, _)| engine.inputs.size(name).is_some_and(occurs) && !is_required(name));
        }
        shared.into_iter().map(|(_, assumption)| assumption).collect()
    }

    /// The sizes on which two computed values of one type differ in another analysis.
    fn sizes_that_differ(&self, other: &Engine) -> FxHashSet<Dim> {
        let (model, mut firsts, mut differing) = (&self.model.0, FxHashMap::default(), FxHashSet::default());
        let values = (0..model.value_count()).map(ValueId::from_index);
        let mut seen = FxHashSet::default();
        for value in values.filter(|&value| matches!(model.value_source(value), Source::Node(_))) {
            let (own, theirs) = (self.descriptions.of(value).dims.sizes(), other.slot(value).ty);
            if seen.insert((self.descriptions.place(value), theirs)) {
                let theirs = other.type_of(theirs).sizes();
                let first: &Vec<Dim> = firsts.entry(own.clone()).or_insert_with(|| theirs.clone());
                let differs = |&(axis, _): &(usize, Dim)| first.get(axis) != theirs.get(axis);
                differing.extend(own.into_iter().enumerate().filter(differs).map(|(_, size)| size));
            }
        }
        differing
    }
}
