//! The web page. Its data is private to it, and is no stored format.
//!
//! The data is tables that refer to each other by position. What repeats is stored once, so a page grows with the
//! model and no faster.

mod contract;
mod cost;
mod diagram;
mod failures;
mod formulas;
mod graph;
mod html;
mod json;
mod modules;
mod shapes;

use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use shapecheck_types::internal::*;
use shapecheck_types::{Location, Type};

use self::contract::Contract;
use self::cost::Cost;
use self::diagram::Diagrams;
use self::failures::Failures;
use self::formulas::{Formulas, Term};
use self::graph::Graph;
use self::modules::{ModuleRow, Modules};
use self::shapes::{Piece, TypePlace, Types};
use crate::Source;
use crate::document::Overview;

/// All that the page shows.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Data {
    #[serde(flatten)]
    overview: Overview,
    /// That of shapecheck.
    version: &'static str,
    /// The options that the page was made with.
    choices: Vec<String>,
    #[serde(flatten)]
    contract: Contract,
    diagnostics: Vec<Diagnostic>,
    cost: Option<Cost>,
    #[serde(flatten)]
    graph: Graph,
    #[serde(flatten)]
    failures: Failures,
    #[serde(flatten)]
    diagrams: Diagrams,
    modules: Vec<ModuleRow>,
    types: Vec<Vec<Piece>>,
    formulas: Vec<Term>,
    texts: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Diagnostic {
    severity: String,
    code: &'static str,
    message: String,
    /// The lines that the command prints below the message.
    details: Vec<String>,
    node: Site,
    /// The other nodes that those lines name, in their order.
    related: Vec<usize>,
}

impl From<&shapecheck_types::Diagnostic> for Diagnostic {
    fn from(found: &shapecheck_types::Diagnostic) -> Self {
        let details = found.to_string().lines().skip(1).map(Into::into).collect();
        Self {
            severity: found.severity.to_string(),
            code: found.code.name(),
            message: found.message.clone(),
            details,
            node: Site::of(&found.node),
            related: found.related.iter().map(|node| node.id().index()).collect(),
        }
    }
}

/// A position in `Data.nodes`, for what may be about no node.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Site(Option<usize>);

impl Site {
    fn of(node: &Option<Location>) -> Self {
        Self(node.as_ref().map(|node| node.id().index()))
    }
}

/// A position in `Data.texts`.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct TextPlace(usize);

/// The tables that all parts of the data share.
#[derive(Default)]
struct Shared {
    texts: IndexSet<String, FxBuildHasher>,
    formulas: Formulas,
    types: Types,
    modules: Modules,
}

impl Shared {
    fn ty(&mut self, ty: &Type) -> TypePlace {
        self.types.place(ty, &mut self.formulas)
    }

    fn text(&mut self, text: &str) -> TextPlace {
        TextPlace(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }
}

impl Source<'_> {
    /// The page as one file of HTML. A model in error has no `cost`.
    pub fn page(&self, cost: Option<&shapecheck_cost::Cost>) -> String {
        let mut shared = Shared::default();
        // A page is passed around, and its reader has no use for the author's folders.
        let name = self.path.file_name().map_or(&*self.path, Path::new);
        let contract = Contract::new(self, cost, &mut shared.formulas);
        let graph = Graph::new(self.findings, &mut shared);
        html::page(&Data {
            overview: Overview { model: name.to_string_lossy().into(), ..self.overview() },
            version: env!("CARGO_PKG_VERSION"),
            choices: self.choices(),
            contract,
            diagnostics: crate::document::each(self.findings.diagnostics()),
            cost: cost.map(|cost| Cost::new(cost, &mut shared)),
            failures: Failures::new(self.findings.facts(), &graph, &mut shared),
            diagrams: Diagrams::new(self.findings, &graph, &shared.modules),
            graph,
            modules: shared.modules.rows(),
            types: shared.types.into_pieces(),
            formulas: shared.formulas.into_terms(),
            texts: shared.texts.into_iter().collect(),
        })
    }

    fn choices(&self) -> Vec<String> {
        let settings = self.findings.facts().settings();
        let dims = settings.dims.iter().map(|(name, size)| format!("{name} = {size}"));
        let inputs = settings.inputs.iter().map(|(name, ty)| format!("{name}: {ty}"));
        let values = settings.values.iter().map(|(name, value)| format!("{name} = {}", value.spelled()));
        dims.chain(inputs).chain(values).chain(settings.assumptions.iter().map(ToString::to_string)).collect()
    }
}
