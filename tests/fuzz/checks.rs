//! What must hold of any input. Each check returns whether the input was accepted, and panics on a fault.

use std::hint::black_box;

use shapecheck::rule::Rules;
use shapecheck::{
    Analysis, Condition, FoldOptions, Formula, Model, Options, RelaxOptions, SimplifyOptions, Solver, Type,
};

/// A model that is read gives its own bytes back. Where they hold a message in several parts, it gives fewer.
pub fn reader(bytes: &[u8]) -> bool {
    let Ok(model) = Model::from_bytes(bytes) else { return false };
    let encoded = model.to_bytes().unwrap();
    assert!(encoded == bytes || encoded.len() < bytes.len());
    assert_eq!(Model::from_bytes(encoded.clone()).unwrap().to_bytes().unwrap(), encoded);
    black_box((model.external_files(), model.operators(&Options::new())));
    true
}

/// A text that is read encodes a model that is read.
pub fn text(text: &str) -> bool {
    let Ok(model) = Model::from_text(text) else { return false };
    assert!(reader(&model.to_bytes().unwrap()));
    true
}

/// Printing, simplifying and deciding keep the meaning.
pub fn formula(text: &str) -> bool {
    let points = [0, 1, 6, 1000].map(|base| move |name: &str| Some(base + name.len() as i64 % 3));
    let (formula, condition, ty) = (text.parse::<Formula>(), text.parse::<Condition>(), text.parse::<Type>());
    if let Ok(formula) = &formula {
        // A printed form may be past the parser's limits.
        let others = [formula.to_string().parse().ok(), Some(Solver::new().simplify(formula))];
        for (other, point) in others.iter().flatten().flat_map(|other| points.map(|point| (other, point))) {
            if let (Some(value), Some(same)) = (formula.evaluate(point), other.evaluate(point)) {
                assert_eq!(value, same, "{formula} became {other}");
            }
        }
    }
    if let Ok(condition) = &condition {
        let truths = points.map(|point| condition.evaluate(point));
        if let Some(always) = Solver::new().decide(condition) {
            assert!(!truths.contains(&Some(!always)), "{condition} is not always {always}");
        }
        assert!(Solver::new().learn(condition).is_ok() || !truths.contains(&Some(true)), "{condition} can hold");
    }
    if let Ok(ty) = &ty {
        black_box((ty.to_string(), Solver::new().join(ty, ty), Solver::new().unify(ty, ty).is_ok()));
    }
    formula.is_ok() || condition.is_ok() || ty.is_ok()
}

/// The rules of a file can be applied to any node.
pub fn rules(text: &str) -> bool {
    let Ok(rules) = text.parse::<Rules>() else { return false };
    let options = Options::new().rules(rules);
    for operator in text.lines().filter_map(|line| line.split_once(['<', '('])).map(|(name, _)| name.trim()).take(4) {
        let nodes = ["a", "b", "c", "a, b", "b, c", "c, a, b", "any, a"].into_iter().enumerate().map(|(at, inputs)| {
            format!("y{at} = {operator}({inputs}) z{at}, w{at} = {operator}<heads = 2, pads = [1, -1]>({inputs})\n")
        });
        let graph = format!(
            "<ir_version: 10, opset_import: [\"\": 21, \"acme\": 1]>
            g (float[n, s, 8] a, float[8, 4] b, float[n] c, float[] any) => (y0) {{ {} }}",
            nodes.collect::<String>()
        );
        if let Ok(analysis) = Model::from_text(&graph).and_then(|model| model.analyze(&options)) {
            ask_everything(&analysis);
        }
    }
    true
}

/// Any model, in binary or as text, can be analysed. If it is consistent, what is written of it can be read.
pub fn analysis(bytes: &[u8]) -> bool {
    let read = Model::from_bytes(bytes).or_else(|_| Model::from_text(&String::from_utf8_lossy(bytes)));
    let Ok(analysis) = read.and_then(|model| model.analyze(&Options::new())) else { return false };
    ask_everything(&analysis);
    if analysis.is_consistent() {
        Model::from_bytes(analysis.to_bytes().unwrap()).unwrap().analyze(&Options::new()).unwrap();
        if let Ok(folded) = analysis.fold(&FoldOptions::new()) {
            Model::from_bytes(folded.model().to_bytes().unwrap()).unwrap();
        }
        if let Ok(simplified) = analysis.simplify(&SimplifyOptions::new()) {
            Model::from_bytes(simplified.model().to_bytes().unwrap()).unwrap();
        }
        if let Ok(relaxed) = analysis.relax(&RelaxOptions::new()) {
            Model::from_bytes(relaxed.model().to_bytes().unwrap()).unwrap();
        }
        analysis.input_sizes().iter().take(2).for_each(|size| _ = black_box(analysis.check_samples(size)));
    }
    true
}

fn ask_everything(analysis: &Analysis) {
    for value in analysis.values() {
        black_box((value.path(), value.ty().to_string(), value.elements(), value.byte_size(), value.explain()));
    }
    black_box((analysis.contract(), analysis.rejection(), analysis.unknowns(), analysis.gaps()));
    analysis.diagnostics().iter().for_each(|diagnostic| drop(black_box(diagnostic.to_string())));
    if let Ok(cost) = analysis.cost() {
        let names = analysis.input_sizes();
        let sizes: Vec<_> = names.iter().map(|name| (name.as_str(), 8)).collect();
        black_box((cost.peak_bytes.to_string(), cost.at(&sizes).is_ok()));
    }
}
