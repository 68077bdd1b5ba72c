//! Holding what a model will really be given against its declared inputs, and then against its nodes.

mod interface;
#[cfg(feature = "files")]
mod npz;
#[cfg(not(feature = "files"))]
mod npz {
    pub fn read(_: &std::path::Path) -> Result<Vec<super::Fed>, String> {
        Err("shapecheck was built without its `files` feature".into())
    }
}

use std::path::Path;

use shapecheck_analysis::Findings;
use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::{Source, ValueId};
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, ElemType, Error, Formula, Severity, Tensor};

use self::interface::Sizes;

/// The most elements of a float tensor that are taken into account, as a Resize's scales are.
const MAX_FLOATS: usize = 8;

/// What some or all inputs of a model are given in one run.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Feed {
    inputs: Vec<Fed>,
    is_complete: bool,
}

#[derive(Clone, Debug)]
struct Fed {
    name: String,
    elem: Option<ElemType>,
    shape: Vec<usize>,
    /// The elements, if they are few enough to decide a shape.
    value: Option<Tensor>,
    /// Of a larger tensor of indices, the least and the greatest element.
    extremes: Option<[i64; 2]>,
}

impl Fed {
    fn new(name: impl Into<String>, elem: Option<ElemType>, shape: &[usize]) -> Self {
        Self { name: name.into(), elem, shape: shape.to_vec(), value: None, extremes: None }
    }

    fn of(name: impl Into<String>, tensor: Tensor) -> Self {
        let fed = Self::new(name, Some(tensor.elem()), tensor.shape());
        match elements_count(tensor.elem(), tensor.shape()) {
            true => Self { value: Some(tensor), ..fed },
            false if may_be_indices(tensor.elem()) => Self { extremes: tensor.to_ints().and_then(extremes), ..fed },
            false => fed,
        }
    }
}

impl Feed {
    /// A feed of no input.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a [complete](Self::complete) feed from a file that `numpy.savez` or `numpy.savez_compressed` wrote. The
    /// elements count as for [`tensor`](Self::tensor), and are not read where they do not.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let inputs = npz::read(path.as_ref()).map_err(|reason| Error::unreadable(Some(path.as_ref()), reason))?;
        Ok(Self { inputs, is_complete: true })
    }

    /// Gives an input a shape, and an element type if that is to be checked too.
    pub fn input(self, name: impl Into<String>, elem: impl Into<Option<ElemType>>, shape: &[usize]) -> Self {
        self.with(Fed::new(name, elem.into(), shape))
    }

    /// Gives an input a tensor. The elements count if they are at most 64 integers or bools, or 8 floats. Of a larger
    /// `int32` or `int64` tensor the least and the greatest count, so that an index out of range is found.
    pub fn tensor(self, name: impl Into<String>, tensor: Tensor) -> Self {
        self.with(Fed::of(name, tensor))
    }

    /// The same for a large tensor whose least and greatest element the caller has found.
    #[doc(hidden)]
    pub fn indices(self, name: impl Into<String>, elem: ElemType, shape: &[usize], extremes: [i64; 2]) -> Self {
        self.with(Fed { extremes: may_be_indices(elem).then_some(extremes), ..Fed::new(name, Some(elem), shape) })
    }

    /// Says that this is all that the model is given, so that an input which it lacks has its initializer, or else is
    /// an error.
    pub fn complete(self, is_complete: bool) -> Self {
        Self { is_complete, ..self }
    }

    fn with(mut self, input: Fed) -> Self {
        self.inputs.retain(|other| other.name != input.name);
        self.inputs.push(input);
        self
    }

    /// With the initializers of the inputs that a complete feed leaves out.
    fn with_defaults(&self, facts: &Facts) -> Self {
        let (model, inputs) = (facts.model(), facts.inputs());
        let default = |&(input, _): &(ValueId, _)| {
            let Source::DefaultedInput(tensor) = model.value_source(input) else { return None };
            let (name, stored) = (model.value_name(input), model.tensor(tensor));
            let is_given = self.inputs.iter().any(|it| it.name == name) || inputs.values.iter().any(|it| it.0 == input);
            let shape: Vec<usize> =
                stored.dims.iter().map(|&size| size.max(0).try_into().ok()).collect::<Option<_>>()?;
            let fed =
                Tensor::default_of(model, input).map_or_else(|| Fed::new(name, None, &shape), |it| Fed::of(name, it));
            (self.is_complete && !is_given).then_some(fed)
        };
        inputs.types.iter().filter_map(default).fold(self.clone(), Self::with)
    }
}

fn may_be_indices(elem: ElemType) -> bool {
    matches!(elem, ElemType::Int32 | ElemType::Int64)
}

fn extremes(elements: impl IntoIterator<Item = i64>) -> Option<[i64; 2]> {
    elements.into_iter().map(|only| [only; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

fn elements_count(elem: ElemType, shape: &[usize]) -> bool {
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    match elem {
        ElemType::Float | ElemType::Double | ElemType::Float16 => count <= MAX_FLOATS,
        _ => count <= MAX_GIVEN && (elem == ElemType::Bool || elem.is_integer()),
    }
}

/// The analysis of a model at a feed. What does not fit its inputs is an error of the code `bad-feed`.
pub fn with_feed(general: &Findings, feed: &Feed) -> Result<Findings, Error> {
    let facts = general.facts();
    let (mut findings, remarks) = match interface::faults(facts, feed)? {
        faults if faults.is_empty() => narrowed(facts, &feed.with_defaults(facts))?,
        faults => refusal(facts, faults)?,
    };
    findings.take_advice_from(general);
    // The names have been judged already, so the new analysis does not say again which are untrue.
    let untrue = facts.diagnostics().iter().filter(|found| found.code == Code::UntrueName).cloned();
    findings.report(untrue.chain(remarks));
    Ok(findings)
}

type Remarked = (Findings, Vec<Diagnostic>);

fn refusal(facts: &Facts, faults: Vec<String>) -> Result<Remarked, Error> {
    let errors = faults.into_iter().map(|fault| Diagnostic::new(Severity::Error, Code::BadFeed, fault));
    Ok((Findings::new(facts.given_model(), facts.settings())?, errors.collect()))
}

fn narrowed(facts: &Facts, feed: &Feed) -> Result<Remarked, Error> {
    let mut sizes = Sizes::of(facts, feed);
    let (mut settings, mut warnings) = (facts.settings().clone(), Vec::new());
    // No runtime checks the names, so the nodes have the last word.
    if !sizes.clashes.is_empty() {
        let tied = facts.inputs().ties.iter().filter(|tie| tie.is_formula || sizes.disputed.contains(&tie.name));
        settings.dropped_names.get_or_insert_default().extend(tied.map(|tie| tie.name.clone()));
        let apart = Facts::attempt(facts.model(), &settings, false).ok().map(|apart| Sizes::of(&apart, feed));
        let Some(apart) = apart.filter(|apart| apart.clashes.is_empty()) else { return refusal(facts, sizes.clashes) };
        let note = "onnxruntime may fail on this, since it lets values whose sizes have the same names share memory";
        let warning = |clash| Diagnostic::new(Severity::Warning, Code::UntrueName, clash).note(note);
        warnings.extend(std::mem::replace(&mut sizes, apart).clashes.into_iter().map(warning));
    }
    settings.dims.extend(sizes.pins.into_iter().map(|(name, value)| (name, Formula::from(value))));
    settings.assumptions.extend(sizes.equations);
    settings.inputs.extend(sizes.undeclared);
    settings.feed = Some(feed.inputs.iter().filter_map(|fed| Some((fed.name.clone(), fed.extremes?))).collect());

    // A value fixes the shape of its input, and so would leave no other size to offer. Where that shape is open, the
    // value counts only once the sizes have passed.
    let is_static = |name: &str| {
        interface::declared(facts, name)
            .is_some_and(|ty| ty.shape().is_some() && ty.sizes().iter().all(|it| it.constant().is_some()))
    };
    let values = feed.inputs.iter().filter_map(|fed| Some((fed.name.clone(), fed.value.clone()?)));
    let (first, second): (Vec<_>, Vec<_>) = values
        .filter(|(_, value)| value.to_ints().is_some() || value.to_floats().is_some())
        .partition(|(name, _)| is_static(name));
    let analyse = |settings: &Settings| Findings::new(facts.given_model(), settings);
    settings.values.extend(first);
    let analysed = analyse(&settings).and_then(|findings| {
        let goes_on = findings.facts().is_consistent() && !second.is_empty();
        settings.values.extend(second);
        if goes_on { analyse(&settings) } else { Ok(findings) }
    });
    match analysed {
        Ok(findings) => Ok((findings, warnings)),
        Err(error) => refusal(facts, vec![format!("the feed does not fit the other options: {error}")]),
    }
}
