//! The identities that real models need, and the text that they print as.

use shapecheck_dim::{Cond, Contradiction, Dim, Expr, Interval, Solver};

const NAMES: [&str; 7] = ["a", "b", "h", "w", "past", "seq", "total"];

struct Session {
    solver: Solver,
    dims: Vec<Dim>,
}

impl Session {
    fn knowing(facts: &[&str]) -> Self {
        let mut solver = Solver::new();
        let dims = NAMES.iter().map(|_| solver.given(Interval::SIZE).1).collect();
        let mut session = Self { solver, dims };
        facts.iter().for_each(|fact| session.learn(fact).unwrap());
        session
    }

    fn dim(&mut self, text: &str) -> Dim {
        let expr: Expr = text.parse().unwrap();
        self.solver.import(&expr, &mut |name| Some(self.dims[NAMES.iter().position(|n| *n == name)?])).unwrap()
    }

    fn cond(&mut self, text: &str) -> Cond {
        let dim = self.dim(text);
        self.solver.is_true(dim)
    }

    fn learn(&mut self, text: &str) -> Result<(), Contradiction> {
        let cond = self.cond(text);
        self.solver.learn(cond)
    }

    fn show(&mut self, dim: Dim) -> String {
        let dim = self.solver.resolve(dim);
        self.solver.export(dim, &mut |symbol| NAMES[symbol.index()].into()).unwrap().to_string()
    }

    fn simplified(&mut self, text: &str) -> String {
        if !text.parse::<Expr>().unwrap().is_condition() {
            let dim = self.dim(text);
            return self.show(dim);
        }
        let cond = self.cond(text);
        match cond.truth() {
            Some(truth) => truth.to_string(),
            None => self.solver.export_cond(cond, &mut |symbol| NAMES[symbol.index()].into()).unwrap().to_string(),
        }
    }
}

#[track_caller]
fn check(facts: &[&str], cases: &[(&str, &str)]) {
    let mut session = Session::knowing(facts);
    let wrong: Vec<_> = (cases.iter().map(|(text, wanted)| (text, session.simplified(text), wanted)))
        .filter(|(_, got, wanted)| got != *wanted)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn formulas_print_short() {
    check(
        &[],
        &[
            ("((h - 1)//2 + 1 - 1)//2 + 1", "(h + 3)//4"),
            ("(h + 1)//2 - 1", "(h - 1)//2"),
            ("h + (7 - h % 7) % 7", "7*((h + 6)//7)"),
            ("(7 - h % 7) % 7", "-h % 7"),
            ("h - 4*(h//4)", "h % 4"),
            ("6*h//4", "3*h//2"),
            ("a*b*768//(a*64)", "12*b"),
            ("(a*past + a*seq)//(past + seq)", "a"),
            ("64*(h + 1)*(w + 1)", "64*(h + 1)*(w + 1)"),
            ("max(max(a - 3, 0) - 2, 0)", "max(a - 5, 0)"),
            ("a - min(a, 3)", "max(a - 3, 0)"),
            ("(max(a - 2, 0) + 2)//3", "a//3"),
            ("min(past + seq, past)", "past"),
            ("floor(w/2 - 1/2) + 1", "(w + 1)//2"),
            ("ceiling(h/4) + Max(0, w) + Mod(8, 3)", "(h + 4*w + 11)//4"),
        ],
    );
}

#[test]
fn conditions_are_solved() {
    check(
        &[],
        &[
            ("h//2 + (h + 1)//2 == h", "true"),
            ("2*a == 2*b + 1", "false"),
            ("a*b + a >= a", "true"),
            ("h % 7 < 7", "true"),
            ("min(seq, 512) == seq or seq == 1 or min(seq, 512) == 1", "seq <= 512"),
            ("(h - 3)//2 >= 4", "h >= 11"),
            ("2*(h//2) == h", "h % 2 == 0"),
            ("a*b >= 1", "a >= 1 and b >= 1"),
            ("a == 4 or a == 1", "a in (1, 4)"),
            ("past + seq - total == 0", "total == past + seq"),
            ("past + seq < 65", "past + seq <= 64"),
        ],
    );
}

#[test]
fn facts_simplify() {
    check(
        &["h % 32 == 0"],
        &[("2*((h + 31)//32)", "h//16"), ("32*(h//32)", "h"), ("h % 8", "0"), ("h >= 33", "h >= 64")],
    );
    check(&["h//2 == 2*(h//4)", "h % 2 == 0"], &[("4*(h//4)", "h")]);
    check(&["a*b % 4 == 0"], &[("8*(a*b//4)", "2*a*b")]);
    check(&["b >= 1", "a % b == 0"], &[("b*(a//b)", "a")]);
    check(&["total == past + seq"], &[("total - seq", "past")]);
    check(&["past + seq <= 64"], &[("min(seq, 64)", "seq"), ("min(past + seq, 100)", "past + seq")]);
    check(&["a == b or a == 1", "a >= 2"], &[("b - a", "0")]);
    check(&["(h + 1)//2 == 4"], &[("h >= 7 and h <= 8", "true")]);
}

#[test]
fn a_late_fact_improves_an_early_dim() {
    let mut session = Session::knowing(&[]);
    let (a, b) = (session.dim("a"), session.dim("b"));
    let both = session.solver.broadcast(a, b);
    assert_eq!(session.show(both), "max(a, b)*min(1, a, b)");
    session.learn("a >= 1 and b >= 1").unwrap();
    assert_eq!(session.show(both), "max(a, b)");
    session.learn("b >= 2").unwrap();
    assert_eq!(session.show(both), "b");
}

#[test]
fn the_e_graph_carries_an_equality_into_the_terms_above_it() {
    let mut session = Session::knowing(&[]);
    let early = session.dim("seq*(total//(2*a*b)) - seq*(total//(3*h*w))");
    session.learn("2*a*b == 3*h*w").unwrap();
    assert_eq!(session.show(early), "0");
    assert_eq!(session.simplified("past//(2*a*b) + 1 > past//(3*h*w)"), "true");
}

#[test]
fn the_shortest_member_of_a_class_is_shown() {
    let mut session = Session::knowing(&["2*a*b*seq + 2*past*total == 3*h*w"]);
    for (long, short) in [("2*a*b*seq + 2*past*total", "3*h*w"), ("max(a*b*seq + past*total, 7)", "max(3*h*w//2, 7)")] {
        let dim = session.dim(long);
        let shortest = session.solver.shortest(dim);
        let formula = session.solver.export(shortest, &mut |symbol| NAMES[symbol.index()].into());
        assert_eq!(formula.unwrap().to_string(), short);
    }
}

#[test]
fn a_scope_unites_nothing() {
    let mut session = Session::knowing(&[]);
    let scope = session.solver.enter();
    session.learn("2*a*b == 3*h*w").unwrap();
    session.solver.commit();
    session.solver.leave(scope);
    session.solver.commit();
    let (left, right) = (session.dim("2*a*b"), session.dim("3*h*w"));
    assert_eq!(session.solver.equal(left, right).truth(), None);
}

#[test]
fn clamps_merge() {
    let chunks = "min(a, 16) + max(min(a, 32) - 16, 0) + max(min(a, 48) - 32, 0)";
    check(&[], &[("a - max(a - 128, 0)", "min(a, 128)"), (chunks, "min(a, 48)"), ("a + b - min(a, b)", "max(a, b)")]);
    check(&[], &[("max(0, a - 1, 2*a - 2, 3*a - 3)", "max(3*a - 3, 0)")]);
    check(&[], &[("-1//a", "-1"), ("-1//(2*a*b)", "-1"), ("(a*b - 1)//a", "b - 1"), ("-2//a", "-2//a")]);
}

#[test]
fn an_equation_of_products_is_solved_for_each_size() {
    let both = "h % 4 == 0 and w % 4 == 0";
    check(&["h >= 1", "w >= 1"], &[("h*w == 16*(h//4)*(w//4)", both), ("16*((h + 3)//4)*((w + 3)//4) == h*w", both)]);
    // Here one size can make up for the other.
    let mixed = "h*w == 16*(h//4)*((w + 3)//4)";
    check(&["h >= 1", "w >= 1"], &[(mixed, mixed)]);
}

#[test]
fn a_bound_on_a_square_is_one_on_its_root() {
    check(&[], &[("a*a <= 20", "a <= 4"), ("a*a >= 17", "a >= 5"), ("a*a >= 16", "a >= 4"), ("3*a*a < 48", "a <= 3")]);
}

#[test]
fn an_exact_division_cancels() {
    let cases = [("a*h*w % 2 == 0", "true"), ("a*h*w//(8*b)//a", "h*w//(8*b)"), ("h*w % 8 == 0", "h*w % 8 == 0")];
    check(&["a >= 1", "b >= 1", "a*h*w % (8*b) == 0"], &cases);
}

#[test]
fn a_scope_and_a_contradiction_leave_no_facts() {
    let mut session = Session::knowing(&["a >= 2"]);
    let scope = session.solver.enter();
    session.learn("h % 4 == 0 and b == 3").unwrap();
    let inside = session.dim("h//2 + b");
    session.solver.leave(scope);
    assert_eq!(session.learn("w == 5 and w + a == 6"), Err(Contradiction));
    assert_eq!(session.simplified("b + w + h % 4"), "b + w + h % 4");
    assert_eq!(session.show(inside), "2*(h//4) + 3");
}

#[test]
fn limits_give_an_unknown_or_an_error() {
    let mut session = Session::knowing(&[]);
    assert_eq!(session.dim("4294967296*4294967296"), Dim::Overflow);
    assert_eq!(session.dim("(a + b + h + w + past + seq + 1)**8"), Dim::Unknown);
    let error = |text: &str| text.parse::<Expr>().unwrap_err().to_string();
    assert_eq!(error("a + * b"), "expected a number, a name or `(` at column 5");
    assert!(error(&"(".repeat(100)).contains("nested more than 64"));
    assert!(error(&"a+".repeat(5000)).contains("more than 1000 parts"));
    assert!(error("(((a**8)**8)**8)**8").contains("more than 1000 parts"));
}

#[test]
fn portable_dims_read_as_they_did_in_their_scope() {
    let mut session = Session::knowing(&["w % 2 == 0"]);
    let scope = session.solver.enter();
    session.learn("h % 4 == 0 and w % 8 == 0 and a % 3 == 1 and b == 3").unwrap();
    let mut dims = ["h", "h//2 + b", "h*w", "w//4", "a", "min(h, seq)"].map(|text| session.dim(text));
    session.solver.portable(&mut dims, scope);
    assert_eq!(dims, ["h", "h//2 + 3", "h*w", "w//4", "a", "min(h, seq)"].map(|text| session.dim(text)));
    assert_eq!(session.simplified("h % 4"), "h % 4");
}

#[test]
fn sums_and_inequalities_come_apart() {
    let mut session = Session::knowing(&[]);
    let [sum, a, area, slack] = ["3*a - 2*h*w + 5", "a", "h*w", "64 - a - b"].map(|text| session.dim(text));
    assert_eq!(session.solver.degree_terms(sum), [(a, 3), (area, -2), (Dim::Const(1), 5)]);
    assert_eq!(session.solver.degree_terms(Dim::Const(0)), []);
    assert_eq!(session.solver.degree_terms(Dim::Unknown), [(Dim::Unknown, 1)]);
    let conds = ["a + b <= 64", "a == b", "a >= 2 and b >= 2", "a >= 0"].map(|text| session.cond(text));
    assert_eq!(conds.map(|cond| session.solver.as_inequality(cond)), [Some(slack), None, None, None]);
}

#[test]
fn a_condition_stays_one_when_a_formula_equals_it() {
    let mut session = Session::knowing(&[]);
    let cond = session.cond("a >= 3");
    session.learn("(a >= 3) == h*w").unwrap();
    let opposite = session.solver.not(cond);
    assert_eq!(opposite, session.cond("a <= 2"));
}

#[test]
fn a_huge_modulus_is_not_searched() {
    check(&["3*a*b % 4611686018427387904 == 1", "4294967291*h % 1152921504606846976 == 5"], &[("w + w", "2*w")]);
}

#[test]
fn a_formula_that_doubles_at_each_step_becomes_unknown() {
    let mut session = Session::knowing(&[]);
    let (mut dim, b) = (session.dim("a"), session.dim("b"));
    for _ in 0..20 {
        dim = session.solver.equal(dim, b).indicator();
    }
    assert_eq!(dim, Dim::Unknown);
}

#[test]
fn taking_out_a_factor_ends_when_a_product_equals_a_multiple_of_itself() {
    let mut session = Session::knowing(&["b*h == 2*a*b*h + 2*a*w"]);
    let cond = session.cond("a*b*h == 0");
    assert_eq!(session.solver.disjuncts(cond).len(), 3);
}

#[test]
fn tidying_finds_a_single_division() {
    let mut session = Session::knowing(&[]);
    let cases = [
        ("h - h//2", "(h + 1)//2"),
        ("h//4 + (h//4) % 2", "2*((h + 4)//8)"),
        ("h//3 + (h + 1)//3 + (h + 2)//3", "h"),
        ("h//2 + h//3", "h//2 + h//3"),
        ("min(h, 9) + h//2", "min(h, 9) + h//2"),
    ];
    for (text, expected) in cases {
        let dim = session.dim(text);
        let tidy = session.solver.tidy(dim);
        assert_eq!(session.show(tidy), session.simplified(expected), "{text}");
    }
}
