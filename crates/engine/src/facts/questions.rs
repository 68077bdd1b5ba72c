//! What takes work to tell: proofs about dims, the elements of values, and where a size comes from.

use std::sync::MutexGuard;

use shapecheck_dim::{Cond, Dim, Expr, Interval, Symbol};
use shapecheck_onnx::{NodeId, ValueId};
use shapecheck_types::internal::*;
use smallvec::SmallVec;

use super::{Facts, Holder, Loss};
use crate::walk::Engine;
use crate::walk::store::{Constant, Elements, List};
use crate::walk::symbols::Meaning;
use crate::walk::trace::Settlers;
use crate::{Condition, ElemType, Formula, Tensor};

/// One thread's turn to ask about some [`Facts`].
pub struct Questions<'f> {
    pub(super) facts: &'f Facts,
    pub(super) engine: MutexGuard<'f, Engine>,
}

/// # Dims and conditions
impl<'f> Questions<'f> {
    /// What these questions are about.
    pub fn facts(&self) -> &'f Facts {
        self.facts
    }

    /// A dim in its simplest form.
    pub fn resolve(&self, dim: Dim) -> Dim {
        self.engine.resolve(dim)
    }

    /// Whether two dims can be proved equal.
    pub fn are_equal(&self, a: Dim, b: Dim) -> bool {
        a == b || self.holds(self.engine.solver().equal(a, b))
    }

    /// Whether a dim can be proved to be 1 or more.
    pub fn is_positive(&self, size: Dim) -> bool {
        self.is_at_least(size, Dim::Const(1))
    }

    /// Whether `a >= b` can be proved.
    pub fn is_at_least(&self, a: Dim, b: Dim) -> bool {
        self.holds(self.engine.solver().at_least(a, b))
    }

    /// Whether a node is standard, has no subgraph, and gives the same results whenever it has the same inputs.
    pub fn is_repeatable(&self, node: NodeId) -> bool {
        self.engine.is_repeatable(node)
    }

    fn holds(&self, cond: Cond) -> bool {
        checkpoint();
        cond.truth().unwrap_or_else(|| self.engine.solver().with(|solver| solver.is_proved(cond)))
    }

    /// The formula of a dim as it stands.
    pub fn formula(&self, dim: Dim) -> Formula {
        self.engine.formula(dim)
    }

    /// A condition as it stands.
    pub fn condition(&self, cond: Cond) -> Option<Condition> {
        self.engine.condition(cond)
    }

    /// The same, if it is about the sizes and the elements of the model's inputs alone.
    pub fn condition_of_inputs(&self, cond: Cond) -> Option<Condition> {
        self.engine.condition_of_inputs(cond)
    }

    /// That an element is not 0, or with `false` that it is.
    pub fn truth_of(&self, element: Dim, truth: bool) -> Cond {
        let is_true = self.engine.solver().is_true(element);
        if truth { is_true } else { self.engine.solver().not(is_true) }
    }

    /// The numbers between which a dim lies.
    pub fn interval(&self, dim: Dim) -> Interval {
        self.engine.solver().bounds(dim)
    }

    /// The parts of a condition that must all hold.
    pub fn conjuncts(&self, cond: Cond) -> Vec<Cond> {
        self.engine.solver().conjuncts(cond)
    }

    /// Whether a dim is a formula of the input sizes alone.
    pub fn is_exact(&self, dim: Dim) -> bool {
        self.engine.loss_in(dim).is_none()
    }

    /// The symbols in a dim.
    pub fn symbols(&self, dim: Dim) -> Vec<Symbol> {
        self.engine.solver().symbols(dim)
    }

    /// The symbol that a dim is, if it is no more than one.
    pub fn as_symbol(&self, dim: Dim) -> Option<Symbol> {
        self.engine.solver().as_symbol(dim)
    }

    /// The symbol that has been given a name.
    pub fn symbol_named(&self, name: &str) -> Option<Symbol> {
        self.engine.symbols.borrow().symbol(name)
    }

    /// Where the knowledge was lost that a symbol stands for. `None` for an input size.
    pub fn loss(&self, symbol: Symbol) -> Option<Loss> {
        self.engine.meaning(symbol).loss()
    }

    /// Whether a symbol stands for an element of a tensor, which unlike a size may be negative or wrap around.
    pub fn is_element(&self, symbol: Symbol) -> bool {
        matches!(self.engine.meaning(symbol), Meaning::Element { .. })
    }

    /// Whether a size name ties axes together on the model's word alone.
    pub fn believes_name(&self, name: &str) -> bool {
        self.engine.believes_name(name)
    }

    /// Whether some names are believed, and the model can hardly run.
    pub fn strains_its_ties(&self) -> bool {
        self.engine.strains_its_ties()
    }
}

/// # Elements
impl Questions<'_> {
    fn resolved(&self, list: List) -> SmallVec<[Dim; 6]> {
        self.engine.store.borrow().dims(list).iter().map(|&dim| self.resolve(dim)).collect()
    }

    /// The elements of a small integer or bool tensor, if the walk has followed each.
    pub fn followed_elements(&self, value: ValueId) -> Option<SmallVec<[Dim; 6]>> {
        let Elements::Ints(list) = self.facts.slots[value.index()].content else { return None };
        Some(self.resolved(list))
    }

    /// The same, or else those of a constant, which is evaluated for this.
    pub fn elements(&self, value: ValueId) -> Option<SmallVec<[Dim; 6]>> {
        Some(self.resolved(self.engine.known_elements(self.facts.slots[value.index()])?.ok()?))
    }

    /// Whether a value may have integers that are followed, and that come from no size.
    pub fn holds_fed_integers(&self, value: ValueId) -> bool {
        let slot = self.facts.slots[value.index()];
        let Elements::Ints(list) = slot.content else {
            return slot.is_small() && !slot.is_constant() && slot.elem().is_some_and(ElemType::is_integer);
        };
        let store = self.engine.store.borrow();
        store.dims(list).iter().flat_map(|&element| self.symbols(element)).any(|symbol| self.is_element(symbol))
    }

    /// The elements of a constant: a stored tensor of any size, or a computed one of at most 2^20 elements.
    pub fn content(&self, value: ValueId) -> Option<Tensor> {
        let (slot, model) = (self.facts.slots[value.index()], &self.facts.model);
        match slot.constant {
            Some(Constant::Stored(id)) if !model.tensor(id).sparse => {
                shapecheck_onnx::Tensor::decode(model.tensor_bytes(id), model.path()).ok().map(Tensor::of)
            }
            _ => self.engine.tensor(slot).ok().map(Tensor::of),
        }
    }
}

/// # Origins
impl Questions<'_> {
    /// Follows sizes back to where they first appear.
    pub fn tracer(&self) -> Tracer<'_> {
        Tracer { engine: &self.engine, settlers: Settlers::new() }
    }

    /// For a node that requires a size to be at most `limit`, the stored tensor that has so many entries. The node
    /// reads that tensor, or a slice of it.
    pub fn table_of_length(&self, node: NodeId, limit: i64) -> Option<ValueId> {
        let engine = &*self.engine;
        let inputs = || engine.model.node_inputs(node).iter().flatten().copied();
        let is_clamped = |size| matches!(engine.formula_if_named(size).expr(), Some(Expr::Min(operands)) if operands.contains(&Expr::Int(limit)));
        let slicer = inputs().find_map(|input| {
            let clamped = engine.stored_sizes_in(engine.slot(input)).into_iter().find(|&size| is_clamped(size))?;
            Some(engine.trace(input, |slot| engine.stored_sizes_in(slot).contains(&clamped)))
        });
        let reader = slicer.map_or_else(|| inputs().next(), |slice| engine.model.feeders(slice).first().copied())?;
        let [table] = engine.origins_of_size(reader, limit.into())[..] else { return None };
        (self.facts.is_computable(table) && engine.carries(engine.slot(table), limit.into())).then_some(table)
    }
}

/// Follows sizes back through a model.
pub struct Tracer<'q> {
    engine: &'q Engine,
    settlers: Settlers,
}

impl Tracer<'_> {
    /// The holder that passed the size on to this one.
    pub fn earlier(&self, holder: Holder) -> Option<Holder> {
        self.engine.earlier_holder(holder)
    }

    /// For a value that has a number only because some node requires it, the first value that has it by itself.
    pub fn teacher(&self, holder: Holder) -> Option<Holder> {
        self.engine.teacher(holder, &self.settlers)
    }

    /// The first holder on the way to this one, or else its teacher.
    pub fn first(&self, holder: Holder) -> Holder {
        self.engine.first_holder(holder, &self.settlers)
    }

    /// The sizes in a node's inputs from which it made this one.
    pub fn ingredients(&self, holder: Holder) -> Vec<Holder> {
        self.engine.ingredients(holder)
    }

    /// The axis that has the size. It has none if it is an element.
    pub fn axis(&self, holder: Holder) -> Option<usize> {
        self.engine.axis_of(holder)
    }
}
