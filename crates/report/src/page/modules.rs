//! The modules of a model as a tree.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use shapecheck_analysis::module_levels;

/// A position in `Data.modules`. The first is the whole model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Module(pub usize);

/// What a module's name adds to that of the module around it, and that module.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct ModuleRow(String, Module);

/// For each name, the modules from the outermost to its own.
pub(super) struct Modules(IndexMap<String, Vec<Module>, FxBuildHasher>);

impl Default for Modules {
    fn default() -> Self {
        Self(IndexMap::from_iter([(String::new(), Vec::new())]))
    }
}

impl Modules {
    pub fn place(&mut self, name: &str) -> Module {
        if let Some(known) = self.0.get_index_of(name) {
            return Module(known);
        }
        let mut path = Vec::new();
        for level in module_levels(name) {
            let entry = self.0.entry(level.into());
            path.push(Module(entry.index()));
            entry.or_insert_with(|| path.clone());
        }
        path[path.len() - 1]
    }

    /// From the outermost module to this one, without the whole model.
    pub fn path(&self, module: Module) -> &[Module] {
        &self.0[module.0]
    }

    /// The innermost module that all of these lie in.
    pub fn common(&self, all: impl IntoIterator<Item = Module>) -> Module {
        let paths = all.into_iter().map(|module| self.path(module));
        let common = paths.reduce(|a, b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]);
        common.and_then(<[Module]>::last).copied().unwrap_or_default()
    }

    fn parent(&self, module: Module) -> Module {
        self.path(module).iter().rev().nth(1).copied().unwrap_or_default()
    }

    /// What its name adds to its parent's.
    pub fn label(&self, module: Module) -> &str {
        let name = |module: Module| self.0.get_index(module.0).map_or("", |(name, _)| name);
        &name(module)[name(self.parent(module)).len()..]
    }

    pub fn rows(&self) -> Vec<ModuleRow> {
        (0..self.0.len()).map(Module).map(|it| ModuleRow(self.label(it).into(), self.parent(it))).collect()
    }
}

/// A name that is the same for the members of a series, such as `layer.0` and `layer.11`.
pub(super) fn without_numbers(name: &str) -> String {
    name.replace(|letter: char| letter.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_falls_into_levels() {
        let levels = |name| {
            let mut modules = Modules::default();
            let module = modules.place(name);
            modules.path(module).iter().map(|&level| modules.label(level).to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(levels("/encoder/layer.0/query"), ["/encoder", "/layer.0", "/query"]);
        assert_eq!(levels("encoder.layer.0.query"), ["encoder", ".layer.0", ".query"]);
        assert_eq!(levels("a//b/"), ["a/", "/b/"]);
        assert_eq!(levels("").len(), 0);
        assert_eq!(levels(&"a/".repeat(100)).len(), 16);
    }
}
