//! Rules that are Python functions.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::exceptions::{PyBaseException, PyRuntimeError};
use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use shapecheck::rule::{self, Dim, Outcome, Spellings, Stop};
use shapecheck::{Code, Formula};

use crate::convert::{Convert, Object};
use crate::errors::parse;

pyo3::create_exception!(shapecheck._native, RuleEnded, PyBaseException, "Unwinds a rule that cannot go on.");

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The exception that a rule or a signal has raised, on its way past the engine. The rules that come after it are skipped.
#[derive(Clone, Default)]
pub struct Raised(Arc<Mutex<Vec<(ThreadId, PyErr)>>>);

impl Raised {
    pub fn keep(&self, error: PyErr) {
        locked(&self.0).push((thread::current().id(), error));
    }

    pub fn is_pending(&self) -> bool {
        locked(&self.0).iter().any(|(owner, _)| *owner == thread::current().id())
    }

    pub fn reraise(&self) -> PyResult<()> {
        let mut all = locked(&self.0);
        let own = all.iter().position(|(owner, _)| *owner == thread::current().id());
        own.map_or(Ok(()), |position| Err(all.remove(position).1))
    }
}

/// The library's node, and the handle through which Python may reach it.
#[derive(Clone, Copy)]
struct Running<'a> {
    node: &'a rule::Node<'a>,
    handle: &'a Node,
    spellings: &'a Spellings,
}

impl<'a> Running<'a> {
    fn export(self, dims: &[Dim]) -> Vec<Formula> {
        dims.iter().map(|&dim| self.spellings.export(dim)).collect()
    }

    fn import(self, formula: &Formula) -> Outcome<Dim<'a>> {
        self.spellings.import(self.node, formula)
    }

    fn import_all(self, formulas: &[Formula]) -> Outcome<Vec<Dim<'a>>> {
        formulas.iter().map(|formula| self.import(formula)).collect()
    }
}

scoped_thread_local!(static RUNNING: for<'a> Running<'a>);

/// A rule that calls `function` with a [`Node`].
pub fn in_python(function: Py<PyAny>, raised: Raised) -> impl Fn(&rule::Node) -> Outcome + Send + Sync {
    move |node| {
        if raised.is_pending() {
            return Err(Stop::UNKNOWN);
        }
        let call = |py: Python| {
            let handle = Bound::new(py, Node::default())?;
            let running = Running { node, handle: handle.get(), spellings: &Spellings::default() };
            let called = RUNNING.set(running, || function.call1(py, (&handle,)));
            match called {
                Err(error) if !error.is_instance_of::<RuleEnded>(py) => Err(error),
                _ => Ok(locked(&handle.get().stop).take()),
            }
        };
        match Python::attach(call) {
            Ok(stop) => stop.map_or(Ok(()), Err),
            Err(error) => {
                raised.keep(error);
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

impl Node {
    fn with<T>(&self, step: impl FnOnce(Running) -> Outcome<T>) -> PyResult<T> {
        if !RUNNING.is_set() || !RUNNING.with(|running| std::ptr::eq(running.handle, self)) {
            return Err(PyRuntimeError::new_err("a node and its dims can only be used in the call of its rule"));
        }
        RUNNING.with(step).map_err(|stop| {
            locked(&self.stop).get_or_insert(stop);
            RuleEnded::new_err(())
        })
    }
}

/// Takes a step of the rule, and converts its result.
fn ask<'py, T: Convert>(handle: &Bound<'py, Node>, step: impl FnOnce(Running) -> Outcome<T>) -> PyResult<Object<'py>> {
    handle.get().with(step)?.convert(handle)
}

fn parse_all(texts: &[String]) -> PyResult<Vec<Formula>> {
    texts.iter().map(|text| parse(text)).collect()
}

#[pymethods]
impl Node {
    /// The domain, the operator, the opset and the number of outputs.
    fn header(&self) -> PyResult<(String, String, i64, usize)> {
        self.with(|Running { node, .. }| {
            Ok((node.domain().into(), node.operator().into(), node.opset(), node.output_count()))
        })
    }

    fn inputs<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |Running { node, spellings, .. }| {
            let ty = |input| node.has_input(input).then(|| spellings.export_type(&node.input_type(input)));
            Ok((0..node.input_count()).map(ty).collect::<Vec<_>>())
        })
    }

    fn attributes<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let owned = |(name, value): (&str, _)| (name.to_owned(), value);
        ask(this, |it| Ok(it.node.attributes().into_iter().map(owned).collect::<Vec<_>>()))
    }

    fn elem<'py>(this: &Bound<'py, Self>, input: usize) -> PyResult<Object<'py>> {
        ask(this, |it| Ok(it.node.elem(input)))
    }

    fn shape<'py>(this: &Bound<'py, Self>, input: usize, rank: Option<usize>) -> PyResult<Object<'py>> {
        ask(this, |it| {
            Ok(it.export(&rank.map_or_else(|| it.node.shape(input), |rank| it.node.shape_of_rank(input, rank))?))
        })
    }

    fn elements<'py>(this: &Bound<'py, Self>, input: usize) -> PyResult<Object<'py>> {
        ask(this, |it| Ok(it.node.elements(input).map(|elements| it.export(&elements))))
    }

    fn content<'py>(this: &Bound<'py, Self>, input: usize) -> PyResult<Object<'py>> {
        ask(this, |it| Ok(it.node.content(input)))
    }

    fn simplify(&self, formula: &str) -> PyResult<String> {
        let formula = parse(formula)?;
        self.with(|it| Ok(it.spellings.export(it.import(&formula)?).to_string()))
    }

    fn decide(&self, condition: &str) -> PyResult<Option<bool>> {
        let condition = parse(condition)?;
        self.with(|it| Ok(it.node.decide(it.spellings.import_condition(it.node, &condition)?)))
    }

    fn require(&self, condition: &str, what: &str) -> PyResult<()> {
        let condition = parse(condition)?;
        self.with(|it| it.node.require(it.spellings.import_condition(it.node, &condition)?, what))
    }

    fn require_equal<'py>(this: &Bound<'py, Self>, a: &str, b: &str, what: &str) -> PyResult<Object<'py>> {
        let (a, b) = (parse(a)?, parse(b)?);
        ask(this, |it| Ok(it.spellings.export(it.node.require_equal(it.import(&a)?, it.import(&b)?, what)?)))
    }

    fn broadcast<'py>(this: &Bound<'py, Self>, a: Vec<String>, b: Vec<String>) -> PyResult<Object<'py>> {
        let (a, b) = (parse_all(&a)?, parse_all(&b)?);
        ask(this, |it| Ok(it.export(&it.node.broadcast(&it.import_all(&a)?, &it.import_all(&b)?)?)))
    }

    fn data_dependent<'py>(this: &Bound<'py, Self>, at_most: &str) -> PyResult<Object<'py>> {
        let at_most = parse(at_most)?;
        ask(this, |it| Ok(it.spellings.export(it.node.data_dependent(it.import(&at_most)?))))
    }

    fn fail(&self, message: &str) -> PyResult<()> {
        self.with(|it| Err(it.node.fail(Code::RuleFailed, message)))
    }

    fn set_type(&self, output: usize, ty: &str) -> PyResult<()> {
        let ty = parse(ty)?;
        self.with(|it| it.node.set_type(output, &it.spellings.import_type(it.node, &ty)?))
    }
}
