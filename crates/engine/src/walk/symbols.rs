//! What each symbol stands for, why it is not a formula, and what it is called.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Interval, Solver, Symbol, identifier, is_name};
use shapecheck_onnx::{NodeId, Source, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::scope::Locals;
use super::store::{Elements, Slot};
use crate::{Cause, Condition, ElemType, Formula, Type};

/// A place in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Site {
    /// A node.
    Node(NodeId),
    /// An input, or a value that nothing defines.
    Value(ValueId),
}

/// Where and why knowledge was first lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loss {
    /// Where.
    pub site: Site,
    /// Why.
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    InputSize,
    /// A size that is no formula. It was made at `site`.
    Size {
        site: Site,
        loss: Loss,
    },
    /// An element of a small tensor.
    Element {
        value: ValueId,
        index: usize,
        loss: Loss,
    },
    /// The number of a loop's trip, from 0.
    Iteration(NodeId),
}

impl Meaning {
    pub fn loss(self) -> Option<Loss> {
        match self {
            Self::InputSize => None,
            Self::Size { loss, .. } | Self::Element { loss, .. } => Some(loss),
            Self::Iteration(node) => Some(Loss { site: Site::Node(node), cause: Cause::Trip }),
        }
    }
}

pub(crate) struct Entry {
    pub dim: Dim,
    pub meaning: Meaning,
    /// Unknowns are named only when they are shown, so that the numbers in their names stay small.
    pub name: Option<Arc<str>>,
    /// Whether the name comes from a declared type.
    pub declared: bool,
    /// A formula that it does not exceed, to show beside its name.
    pub at_most: Dim,
}

#[derive(Default)]
pub(crate) struct Symbols {
    entries: Vec<Entry>,
    by_name: FxHashMap<Arc<str>, Symbol>,
    /// The names that an earlier analysis gave, which only the same unknowns may have again.
    pub reserved: FxHashSet<String>,
    /// The last number used after each stem.
    counters: FxHashMap<String, usize>,
    /// While set, a formula with an unknown that has no name yet prints as `?`.
    pub withhold_names: bool,
}

impl Symbols {
    fn add(&mut self, dim: Dim, meaning: Meaning) {
        self.entries.push(Entry { dim, meaning, name: None, declared: false, at_most: Dim::Unknown });
    }

    pub fn entry(&self, symbol: Symbol) -> &Entry {
        &self.entries[symbol.index()]
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    pub fn find(&self, name: &str) -> Option<&Entry> {
        self.symbol(name).map(|symbol| self.entry(symbol))
    }

    pub fn give_name(&mut self, symbol: Symbol, name: Arc<str>) -> Arc<str> {
        self.by_name.insert(name.clone(), symbol);
        self.entries[symbol.index()].name.insert(name).clone()
    }

    pub fn mark_declared(&mut self, symbol: Symbol) {
        self.entries[symbol.index()].declared = true;
    }

    /// Whether a symbol could be given this name.
    pub fn is_free(&self, name: &str) -> bool {
        is_name(name) && !self.by_name.contains_key(name) && !self.reserved.contains(name)
    }

    /// An unused identifier like `text`.
    pub fn unused(&mut self, text: &str) -> Arc<str> {
        let stem = identifier(text);
        if self.is_free(&stem) { stem.into() } else { self.numbered(stem) }
    }

    fn numbered(&mut self, stem: String) -> Arc<str> {
        let mut number = self.counters.get(&stem).copied().unwrap_or(0);
        let name = std::iter::repeat_with(|| {
            number += 1;
            format!("{stem}_{number}")
        })
        .find(|name| !self.by_name.contains_key(name.as_str()) && !self.reserved.contains(name));
        self.counters.insert(stem, number);
        name.unwrap_or_default().into()
    }
}

impl Engine {
    /// A symbol that equalities leave standing.
    pub fn given(&self, bounds: Interval, meaning: Meaning) -> (Symbol, Dim) {
        let (symbol, dim) = self.solver().given(bounds);
        self.symbols.borrow_mut().add(dim, meaning);
        (symbol, dim)
    }

    /// A symbol that an equality replaces by what is older.
    pub fn fresh(&self, bounds: Interval, meaning: Meaning) -> Dim {
        let make = if matches!(meaning, Meaning::Element { .. }) { Solver::number } else { Solver::unknown };
        let (_, dim) = self.solver().with(|solver| make(solver, bounds));
        self.symbols.borrow_mut().add(dim, meaning);
        dim
    }

    pub fn fresh_size(&self, site: Site, loss: Loss, bounds: Interval) -> Dim {
        self.fresh(bounds, Meaning::Size { site, loss })
    }

    pub fn fresh_element(&self, elem: ElemType, value: ValueId, index: usize, loss: Loss) -> Dim {
        let bounds = elem.integer_range().map_or(Interval::BOOL, |(least, greatest)| {
            Interval::new(least.try_into().unwrap_or(i64::MIN), greatest.try_into().unwrap_or(i64::MAX))
        });
        self.fresh(bounds, Meaning::Element { value, index, loss })
    }

    /// `dim` with a new symbol for each of `locals`, of which only the bounds that it was made with are known.
    pub(super) fn with_fresh_copies(&self, dim: Dim, locals: Locals) -> Dim {
        let copy = |symbol: Symbol| {
            let (meaning, at_most) = (self.meaning(symbol), self.symbols.borrow().entry(symbol).at_most);
            let limit = Interval::new(i64::MIN, self.solver().bounds(at_most).greatest);
            (symbol, self.fresh(self.solver().initial_bounds(symbol).intersect(limit), meaning))
        };
        let symbols = self.solver().symbols(dim);
        let copies: FxHashMap<_, _> = symbols.into_iter().filter(|&symbol| symbol >= locals.0).map(copy).collect();
        self.solver().substitute(dim, &mut |symbol| copies.get(&symbol).copied())
    }

    /// Gives each element of a small integer tensor a symbol, so that all its readers see the same ones.
    pub fn name_elements(&self, value: ValueId, loss: Loss) -> Option<super::store::List> {
        let slot = self.slot(value);
        let elem = slot.elem().filter(|&elem| is_tracked(elem))?;
        let count = self.element_count(slot).filter(|&count| count <= crate::rule::MAX_FOLLOWED)?;
        let original =
            if slot.is_small() && self.model.producer(value).is_some() { self.original(value) } else { value };
        let list = match self.slot(original).content {
            Elements::Ints(list) if original != value => list,
            _ if original != value => self.name_elements(original, loss)?,
            _ => {
                let elements: Vec<Dim> = (0..count).map(|index| self.fresh_element(elem, value, index, loss)).collect();
                self.store.borrow_mut().list(&elements)
            }
        };
        // A shape that only the current scope's facts make static must not leave its count behind.
        if slot.shape()?.is_static {
            self.set_slot(value, Slot { content: Elements::Ints(list), ..slot });
        }
        Some(list)
    }

    /// Gives a symbol to each unknown size that can have one.
    pub fn name_sizes(&self, ty: &Type<Dim>, site: Site, loss: &dyn Fn() -> Loss) -> Type<Dim> {
        ty.map_places(|&dim, place| match place {
            _ if dim.is_known() => dim,
            Place::Single => self.fresh_size(site, loss(), Interval::SIZE),
            Place::Shared => Dim::Unknown,
        })
    }

    /// The node that computes a value, or else the value.
    pub fn site_of(&self, value: ValueId) -> Site {
        self.model.producer(value).map_or(Site::Value(value), Site::Node)
    }

    /// Notes a bound, to show beside an unknown's name. It must hold wherever the unknown has a value.
    pub fn note_bound(&self, dim: Dim, at_most: Dim) {
        if let Some(symbol) = self.solver().as_symbol(dim) {
            self.symbols.borrow_mut().entries[symbol.index()].at_most = at_most;
        }
    }

    /// Notes a bound that a node has required. In a branch or a body, the node may not run where the unknown has a
    /// value, so the bound is left out.
    pub fn note_required_bound(&self, dim: Dim, at_most: Dim) {
        if self.position.scope.get() == 0 {
            self.note_bound(dim, at_most);
        }
    }

    pub fn meaning(&self, symbol: Symbol) -> Meaning {
        self.symbols.borrow().entry(symbol).meaning
    }

    /// Why a value's rank or content is unknown, if that was recorded.
    pub fn loss_of(&self, value: ValueId) -> Option<Loss> {
        self.losses.borrow().get(&value).copied()
    }

    pub fn record_loss(&self, value: ValueId, loss: Loss) {
        self.losses.borrow_mut().insert(value, loss);
    }

    /// Why a dim is not a formula of the input sizes.
    pub fn loss_in(&self, dim: Dim) -> Option<Loss> {
        let newest = self.solver().newest_unknown(dim)?;
        self.meaning(newest).loss()
    }

    pub fn name(&self, symbol: Symbol) -> Arc<str> {
        let mut symbols = self.symbols.borrow_mut();
        let entry = symbols.entry(symbol);
        if let Some(name) = &entry.name {
            return name.clone();
        }
        let after_operator = |node| identifier(&self.model.operator_of(node).name).to_ascii_lowercase();
        let name = match entry.meaning {
            Meaning::Size { site: Site::Node(node), .. } => symbols.numbered(after_operator(node)),
            Meaning::Size { site: Site::Value(value), .. } => {
                symbols.numbered(identifier(self.model.value_name(value)))
            }
            Meaning::Element { value, index, .. } => match self.model.value_source(value) {
                Source::Node(node) => symbols.numbered(after_operator(node)),
                _ => symbols.unused(&self.element_label(value, index)),
            },
            Meaning::Iteration(_) => symbols.numbered("trip".into()),
            Meaning::InputSize => symbols.numbered("size".into()),
        };
        symbols.give_name(symbol, name)
    }

    /// What an element of an input is named after.
    pub(super) fn element_label(&self, input: ValueId, index: usize) -> String {
        let (name, count) = (self.model.value_name(input), self.slot(input).shape().and_then(|it| it.small_count()));
        if count == Some(1) { name.into() } else { format!("{name}_at_{index}") }
    }

    /// A value's type under the current facts.
    pub fn shown_type(&self, value: ValueId) -> Type {
        self.type_of(self.slot(value).ty).map_sizes(|&dim| self.formula(dim))
    }

    /// The formula of a dim as it stands.
    pub fn formula(&self, dim: Dim) -> Formula {
        if self.symbols.borrow().withhold_names { self.formula_if_named(dim) } else { self.naming_formula(dim) }
    }

    /// The same, unless that takes a new name.
    pub fn formula_if_named(&self, dim: Dim) -> Formula {
        let is_named = |symbol| self.symbols.borrow().entry(symbol).name.is_some();
        let symbols = self.solver().symbols(dim);
        if symbols.into_iter().all(is_named) { self.naming_formula(dim) } else { Formula::UNKNOWN }
    }

    fn naming_formula(&self, dim: Dim) -> Formula {
        Formula::of(self.solver().export(dim, &mut |symbol| self.name(symbol)))
    }

    /// A condition on the sizes and the elements of the model's inputs.
    pub fn condition_of_inputs(&self, cond: Cond) -> Option<Condition> {
        let is_of_input = |symbol| match self.meaning(symbol) {
            Meaning::Element { value, .. } => self.inputs.types.iter().any(|&(input, _)| input == value),
            meaning => meaning == Meaning::InputSize,
        };
        let symbols = self.solver().symbols(cond.indicator());
        symbols.into_iter().all(is_of_input).then(|| self.condition(cond))?
    }

    /// A condition as it stands.
    pub fn condition(&self, cond: Cond) -> Option<Condition> {
        self.solver().export_cond(cond, &mut |symbol| self.name(symbol)).map(Condition::of)
    }

    /// The dim that a name stands for: an input size, pinned or not, or a named unknown.
    pub fn dim_named(&self, name: &str) -> Option<Dim> {
        self.inputs.size(name).or_else(|| self.symbols.borrow().find(name).map(|entry| entry.dim))
    }

    /// `None` if the condition has a name that this analysis lacks.
    pub fn import_condition(&self, condition: &Condition) -> Option<Cond> {
        self.solver().import_cond(condition.expr(), &mut |name| self.dim_named(name)).ok()
    }
}

/// Whether every element of this type fits a dim.
pub(crate) fn is_tracked(elem: ElemType) -> bool {
    elem == ElemType::Bool || elem.is_integer() && elem != ElemType::Uint64
}
