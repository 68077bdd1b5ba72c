//! Rules that are Python functions.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyBaseException, PyRuntimeError};
use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use shapecheck::Code;
use shapecheck::rule::{self, Outcome, Stop};

use crate::convert::{Convert, Object};
use crate::errors::parse;
use crate::spellings::Spellings;
use crate::tree::Tree;
use crate::work::{is_raising, raise_later};

pyo3::create_exception!(shapecheck._native, RuleEnded, PyBaseException, "Unwinds a rule that cannot go on.");

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lends the library's node and its dims to a step of the rule. A closure hides their lifetime, which cannot be
/// shortened to that of a thread-local's borrow.
type Lend<'a> = &'a dyn Fn(&mut dyn for<'n> FnMut(&'n rule::Node<'n>, &Spellings<'n>));

/// The rule that runs on this thread, and the handle through which Python may reach it.
#[derive(Clone, Copy)]
struct Running<'a> {
    handle: &'a Node,
    lend: Lend<'a>,
}

scoped_thread_local!(static RUNNING: for<'a> Running<'a>);

/// A rule that calls `function` with a [`Node`].
pub fn in_python(function: Py<PyAny>) -> impl Fn(&rule::Node) -> Outcome + Send + Sync {
    move |node| {
        if is_raising() {
            return Err(Stop::UNKNOWN);
        }
        let call = |py: Python| {
            let handle = Bound::new(py, Node::default())?;
            let spellings = Spellings::new(node);
            let running = Running { handle: handle.get(), lend: &|step| step(node, &spellings) };
            let called = RUNNING.set(running, || function.call1(py, (&handle,)));
            match called {
                Err(error) if !error.is_instance_of::<RuleEnded>(py) => Err(error),
                _ => Ok(locked(&handle.get().stop).take()),
            }
        };
        match Python::attach(call) {
            Ok(stop) => stop.map_or(Ok(()), Err),
            Err(error) => {
                raise_later(error);
                Err(Stop::UNKNOWN)
            }
        }
    }
}

#[pyclass(frozen, module = "shapecheck._native")]
#[derive(Default)]
pub struct Node {
    /// Why the rule cannot go on.
    stop: Mutex<Option<Stop>>,
}

/// What one call from a Python rule does with the node.
trait RuleCall<T>: for<'n> FnOnce(&'n rule::Node<'n>, &Spellings<'n>) -> Outcome<T> {}

impl<T, F: for<'n> FnOnce(&'n rule::Node<'n>, &Spellings<'n>) -> Outcome<T>> RuleCall<T> for F {}

impl Node {
    fn with<T>(&self, step: impl RuleCall<T>) -> PyResult<T> {
        let (mut step, mut outcome) = (Some(step), None);
        if RUNNING.is_set() {
            RUNNING.with(|running| {
                if std::ptr::eq(running.handle, self) {
                    (running.lend)(&mut |node, dims| outcome = step.take().map(|step| step(node, dims)));
                }
            });
        }
        let too_late = || PyRuntimeError::new_err("a node and its dims can only be used in the call of its rule");
        outcome.ok_or_else(too_late)?.map_err(|stop| {
            locked(&self.stop).get_or_insert(stop);
            RuleEnded::new_err(())
        })
    }
}

/// Takes a step of the rule, and converts its result.
fn ask<'py, T: Convert>(handle: &Bound<'py, Node>, step: impl RuleCall<T>) -> PyResult<Object<'py>> {
    handle.get().with(step)?.convert(handle)
}

#[pymethods]
impl Node {
    /// The domain, the operator, the opset and the number of outputs.
    fn header(&self) -> PyResult<(String, String, i64, usize)> {
        self.with(|node, _| Ok((node.domain().into(), node.operator().into(), node.opset(), node.output_count())))
    }

    fn inputs<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |node, dims| {
            let ty = |input| node.has_input(input).then(|| dims.export_type(&node.input_type(input)));
            Ok((0..node.input_count()).map(ty).collect::<Vec<_>>())
        })
    }

    fn attributes<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |node, _| {
            let named = |name: &str| (name.to_owned(), node.attribute(name));
            Ok(node.attribute_names().into_iter().map(named).collect::<Vec<_>>())
        })
    }

    fn elem<'py>(this: &Bound<'py, Self>, input: usize) -> PyResult<Object<'py>> {
        ask(this, |node, _| Ok(node.elem(input)))
    }

    fn shape<'py>(this: &Bound<'py, Self>, input: usize, rank: Option<usize>) -> PyResult<Object<'py>> {
        ask(this, |node, dims| {
            Ok(dims.export_all(&rank.map_or_else(|| node.shape(input), |rank| node.shape_of_rank(input, rank))?))
        })
    }

    fn elements<'py>(this: &Bound<'py, Self>, input: usize) -> PyResult<Object<'py>> {
        ask(this, |node, dims| Ok(node.elements(input).map(|elements| dims.export_all(&elements))))
    }

    fn content<'py>(this: &Bound<'py, Self>, input: usize) -> PyResult<Object<'py>> {
        ask(this, |node, _| Ok(node.content(input)))
    }

    fn simplify(&self, formula: Tree) -> PyResult<Tree> {
        self.with(|_, dims| Ok(Tree(dims.export(dims.import(&formula.0)?))))
    }

    fn decide(&self, condition: Tree) -> PyResult<Option<bool>> {
        self.with(|node, dims| Ok(node.decide(dims.import(&condition.0)?.is_true())))
    }

    fn require(&self, condition: Tree, what: &str) -> PyResult<()> {
        self.with(|node, dims| node.require(dims.import(&condition.0)?.is_true(), what))
    }

    fn require_equal<'py>(this: &Bound<'py, Self>, a: Tree, b: Tree, what: &str) -> PyResult<Object<'py>> {
        ask(this, |node, dims| Ok(dims.export(node.require_equal(dims.import(&a.0)?, dims.import(&b.0)?, what)?)))
    }

    fn broadcast<'py>(this: &Bound<'py, Self>, a: Vec<Tree>, b: Vec<Tree>) -> PyResult<Object<'py>> {
        ask(this, |node, dims| {
            let import = |shape: &[Tree]| dims.import_all(shape.iter().map(|size| &size.0));
            Ok(dims.export_all(&node.broadcast(&import(&a)?, &import(&b)?)?))
        })
    }

    fn data_dependent<'py>(this: &Bound<'py, Self>, at_most: Tree) -> PyResult<Object<'py>> {
        ask(this, |node, dims| Ok(dims.export(node.data_dependent(dims.import(&at_most.0)?))))
    }

    fn fail(&self, message: &str) -> PyResult<()> {
        self.with(|node, _| Err(node.fail(Code::RuleFailed, message)))
    }

    fn set_type(&self, output: usize, ty: &str) -> PyResult<()> {
        let ty = parse(ty)?;
        self.with(|node, dims| node.set_type(output, &dims.import_type(&ty)?))
    }
}
