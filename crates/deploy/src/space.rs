//! The sizes that a question is about: those that have ranges, and those that follow from them.

use shapecheck_analysis::{Clause, Findings};
use shapecheck_dim::{Comparison, Expr};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, ConditionKind, Error, Formula, Solver};

use crate::{Pin, SizeRange, value_in};

pub(crate) struct Space<'f> {
    /// The analysis in which all these sizes are free.
    pub general: &'f Findings,
    pub grid: Vec<SizeRange>,
    pub followers: Vec<Follower>,
}

/// An input size that an equation ties to those of the grid.
pub(crate) struct Follower {
    pub name: String,
    /// The only value that can meet the equation, in terms of the grid's sizes.
    pub formula: Formula,
    /// The equation, if the contract has it as one line.
    pub source: Option<Clause>,
}

impl<'f> Space<'f> {
    pub fn new(general: &'f Findings, ranges: &[SizeRange]) -> Result<Self, Error> {
        let (facts, mut space) = (general.facts(), Self { general, grid: Vec::new(), followers: Vec::new() });
        for range in ranges {
            range.validate()?;
            let names = free_sizes_named(facts, &range.name)?;
            if let Some(name) = names.iter().find(|name| space.has(name)) {
                return Err(Error::Invalid(format!("{name} has two ranges")));
            }
            // A dropped name still stands for all its axes at once.
            let first = Formula::of(Expr::Name(names[0].as_str().into()));
            let same = |name: &String| Follower { name: name.clone(), formula: first.clone(), source: None };
            space.followers.extend(names[1..].iter().map(same));
            space.grid.push(SizeRange { name: names[0].clone(), ..range.clone() });
        }
        while let Some(follower) = space.next_follower() {
            space.followers.push(follower);
        }
        let missing = facts.free_sizes().iter().filter(|name| !space.has(name)).cloned();
        match listed(missing) {
            names if names.is_empty() || !facts.is_consistent() => Ok(space),
            names => {
                Err(Error::Invalid(format!("each input size needs a range or a pin, and there is none for {names}")))
            }
        }
    }

    fn has(&self, name: &str) -> bool {
        self.grid.iter().any(|axis| axis.name == name) || self.followers.iter().any(|it| it.name == name)
    }

    fn next_follower(&self) -> Option<Follower> {
        let (facts, contract) = (self.general.facts(), self.general.contract());
        let users = contract.assumptions.iter().filter(|clause| clause.node.is_none());
        let solved = users.chain(&contract.requirements).find_map(|clause| {
            let ConditionKind::Eq(left, right) = clause.condition.as_ref()?.kind() else { return None };
            let difference = self.on_grid(&(left - right));
            let open: Vec<&str> = difference.names().into_iter().filter(|name| !self.has(name)).collect();
            let [name] = open[..] else { return None };
            let formula = root(&difference, name).filter(|_| facts.free_sizes().iter().any(|free| free == name))?;
            Some(Follower { name: name.into(), formula, source: Some(clause.clone()) })
        });
        // Two bounds that meet are no equation.
        solved.or_else(|| {
            let questions = facts.ask();
            facts.free_sizes().iter().filter(|name| !self.has(name)).find_map(|name| {
                let bounds = questions.interval(questions.resolve(facts.inputs().size(name)?));
                let formula = (bounds.least == bounds.greatest).then(|| bounds.least.into())?;
                Some(Follower { name: name.clone(), formula, source: None })
            })
        })
    }

    fn formula_of(&self, name: &str) -> Option<Formula> {
        self.followers.iter().find(|follower| follower.name == name).map(|follower| follower.formula.clone())
    }

    /// A formula with the followers replaced.
    pub fn on_grid(&self, formula: &Formula) -> Formula {
        formula.substitute(|name| self.formula_of(name))
    }

    /// The same for a condition. `None` if it is about more than the input sizes.
    pub fn condition_on_grid(&self, condition: &Condition) -> Option<Expr> {
        let replaced = condition.substitute(|name| self.formula_of(name))?;
        replaced.names().into_iter().all(|name| self.has(name)).then(|| replaced.expr().clone())
    }

    /// The pins, and after them the value of each follower that they settle.
    pub fn with_followers(&self, pins: &[Pin]) -> Vec<Pin> {
        let value = |it: &Follower| Some((it.name.clone(), it.formula.evaluate(value_in(pins))?.try_into().ok()?));
        let in_order = self.grid.iter().filter_map(|axis| pins.iter().find(|pin| pin.0 == axis.name)).cloned();
        in_order.chain(self.followers.iter().filter_map(value)).collect()
    }

    /// The analysis with some of the grid's sizes pinned.
    pub fn analyse(&self, pins: &[Pin]) -> Result<Findings, Error> {
        self.analyse_with(pins, &self.followers)
    }

    /// The same, in which only these of the followers follow.
    pub fn analyse_with(&self, pins: &[Pin], followers: &[Follower]) -> Result<Findings, Error> {
        let facts = self.general.facts();
        let mut settings = Settings { strict: false, require_loadable: false, ..facts.settings().clone() };
        settings.dims.extend(pins.iter().map(|(name, value)| (name.clone(), Formula::from(*value))));
        settings.dims.extend(followers.iter().map(|it| (it.name.clone(), it.formula.clone())));
        Facts::infer(facts.given_model(), &settings).map(Findings::from)
    }

    /// How many analyses fit in about so many visits of nodes.
    pub fn analyses_in(&self, visits: usize, least: usize, most: usize) -> usize {
        (visits / self.general.facts().model().node_count().max(1)).clamp(least, most)
    }
}

/// The free sizes that a user means by a name, of which there is at least one.
pub(crate) fn free_sizes_named(facts: &Facts, name: &str) -> Result<Vec<String>, Error> {
    let (inputs, free) = (facts.inputs(), facts.free_sizes());
    let own = inputs.in_formulas(name);
    let names: Vec<String> = inputs.meant_by(own).into_iter().map(Into::into).collect();
    match names.iter().all(|name| free.contains(name)) {
        true if names.is_empty() => Err(Error::no_such_name("free input size", name, free.iter().map(String::as_str))),
        true => Ok(names),
        false => {
            let pin = facts.settings().dims.iter().rfind(|pin| pin.0 == name || pin.0 == own);
            let fixed = pin.map_or("a formula of other sizes".into(), |(_, size)| format!("pinned to {size}"));
            Err(Error::Invalid(format!("{name} is {fixed}, so it has no range of its own")))
        }
    }
}

/// The only value of `name` at which a formula can be 0, if the formula is `slope*name + rest`.
fn root(formula: &Formula, name: &str) -> Option<Formula> {
    let (mut solver, size) = (Solver::new(), Formula::of(Expr::Name(name.into())));
    let at = |value: i64| formula.substitute(|other| (other == name).then(|| value.into()));
    let (rest, slope) = (solver.simplify(&at(0)), solver.simplify(&(at(1) - at(0))));
    let line = slope.clone() * size + rest.clone();
    (solver.decide(&formula.equals(line)?) == Some(true) && slope.constant() != Some(0)).then_some(())?;
    let falls = solver.decide(&slope.at_most(0)?) == Some(true);
    let [rest, slope] = if falls { [rest, Formula::from(0) - slope] } else { [Formula::from(0) - rest, slope] };
    let [rest, slope] = [rest, slope].map(|part| solver.simplify(&part));
    Some(if slope.constant() == Some(1) { rest } else { rest.floor_div(slope) })
}

/// That a formula of the grid's sizes is itself a size.
pub(crate) fn is_size(formula: &Formula) -> Option<Expr> {
    Some(Expr::compare(formula.expr()?.clone(), Comparison::Ge, Expr::Int(0)))
}
