//! Formulas and conditions are trees that can be walked and built.

use shapecheck::{Condition, ConditionKind, Formula, FormulaKind, Options};

use super::model;

fn each<T>(operands: Vec<T>, rebuild: fn(&T) -> T) -> impl Iterator<Item = T> {
    operands.into_iter().map(move |operand| rebuild(&operand))
}

/// Takes a formula apart, and puts it together again with the public builders.
fn rebuilt(formula: &Formula) -> Formula {
    match formula.kind() {
        FormulaKind::Unknown => Formula::UNKNOWN,
        FormulaKind::Int(number) => number.into(),
        FormulaKind::Name(name) => Formula::name(name).unwrap(),
        FormulaKind::Neg(a) => -rebuilt(&a),
        FormulaKind::Add(a, b) => rebuilt(&a) + rebuilt(&b),
        FormulaKind::Sub(a, b) => rebuilt(&a) - rebuilt(&b),
        FormulaKind::Mul(a, b) => rebuilt(&a) * rebuilt(&b),
        FormulaKind::FloorDiv(a, b) => rebuilt(&a).floor_div(rebuilt(&b)),
        FormulaKind::Mod(a, b) => rebuilt(&a).modulo(rebuilt(&b)),
        FormulaKind::Min(all) => Formula::min_of(each(all, rebuilt)),
        FormulaKind::Max(all) => Formula::max_of(each(all, rebuilt)),
        FormulaKind::Indicator(condition) => rebuilt_condition(&condition).into(),
        other => panic!("{other:?} is new"),
    }
}

fn rebuilt_condition(condition: &Condition) -> Condition {
    let made = match condition.kind() {
        ConditionKind::Eq(a, b) => rebuilt(&a).equals(rebuilt(&b)),
        ConditionKind::Ne(a, b) => rebuilt(&a).differs_from(rebuilt(&b)),
        ConditionKind::Lt(a, b) => rebuilt(&a).below(rebuilt(&b)),
        ConditionKind::Le(a, b) => rebuilt(&a).at_most(rebuilt(&b)),
        ConditionKind::Gt(a, b) => rebuilt(&a).above(rebuilt(&b)),
        ConditionKind::Ge(a, b) => rebuilt(&a).at_least(rebuilt(&b)),
        ConditionKind::In(size, options) => rebuilt(&size).one_of(each(options, rebuilt)),
        ConditionKind::Not(operand) => Some(!rebuilt_condition(&operand)),
        ConditionKind::And(parts) => each(parts, rebuilt_condition).reduce(|a, b| a & b),
        ConditionKind::Or(parts) => each(parts, rebuilt_condition).reduce(|a, b| a | b),
        other => panic!("{other:?} is new"),
    };
    made.unwrap()
}

#[test]
fn what_is_taken_apart_goes_together_again() {
    for text in ["?", "-a - (b + 3)*c", "(a - 1)//(b % 4)", "min(a, max(b, c, 2))", "(a > 1) + b"] {
        let formula: Formula = text.parse().unwrap();
        assert_eq!(rebuilt(&formula), formula);
    }
    for text in ["a == 1 or b != 2", "a < b and b <= c", "not (a > b or a >= 2*c)", "a in (1, b)"] {
        let condition: Condition = text.parse().unwrap();
        assert_eq!(rebuilt_condition(&condition), condition);
    }
}

#[test]
fn an_unknown_swallows_what_is_built_from_it() {
    let (n, unknown) = (Formula::name("n").unwrap(), Formula::UNKNOWN);
    assert!((&n + &unknown).is_unknown() && Formula::max_of([n.clone(), unknown.clone()]).is_unknown());
    assert_eq!(n.at_most(&unknown), None);
    assert_eq!(n.at_most(4).unwrap().substitute(|_| Some(Formula::UNKNOWN)), None);
    assert!(Formula::name("batch size").is_err());
}

#[test]
fn names_are_substituted_all_at_once() {
    let formula: Formula = "a - 2*b".parse().unwrap();
    let swapped = formula.substitute(|name| Formula::name(if name == "a" { "b" } else { "a" }).ok());
    assert_eq!(swapped.to_string(), "b - 2*a");
}

#[test]
fn an_amount_past_64_bits_is_a_tree_of_the_same_value() {
    let graph = "g (float[n, 2000000000, 2000000000] a, float[2000000000, 2000000000] b) => (c) { c = MatMul(a, b) }";
    let analysis = model(graph).analyze(&Options::new()).unwrap();
    let flops = &analysis.cost().unwrap().total.matrix_flops;
    assert_eq!(rebuilt(&flops.formula()).evaluate(|_| Some(3)), Some(48 * 10i128.pow(27)));
}
