//! Linear models, support vector machines and trees. Each gives one row of scores for each row of features.

use super::{length, list, one_list_of, require_one_length, rows_and_features};
use crate::prelude::*;
use crate::{Entry, ML};

pub(crate) const RULES: &[Entry] = &[
    (ML, &["LinearRegressor"], linear_regressor),
    (ML, &["LinearClassifier"], linear_classifier),
    (ML, &["SVMRegressor"], svm_regressor),
    (ML, &["SVMClassifier"], svm_classifier),
    (ML, &["TreeEnsemble"], tree_ensemble),
    (ML, &["TreeEnsembleRegressor"], tree_regressor),
    (ML, &["TreeEnsembleClassifier"], tree_classifier),
];

/// Gives each row so many targets, and returns the number of features.
fn regress<'a>(node: &Node<'a>, targets: impl Into<Dim<'a>>) -> Outcome<Dim<'a>> {
    let [rows, features] = rows_and_features(node)?;
    node.set_shape(0, shape![rows, targets.into()])?;
    Ok(features)
}

/// Gives each row a label and some scores, by the number of labels. It returns that number and the features'.
fn classify<'a>(node: &Node<'a>, integers: &str, scores: impl Fn(i64) -> Dim<'a>) -> Outcome<(i64, Dim<'a>)> {
    let (elem, labels) = one_list_of(node, &[integers, "classlabels_strings"])?;
    node.set_elem(0, elem);
    let [rows, features] = rows_and_features(node)?;
    node.set_shape(0, [rows])?;
    node.set_shape(1, [rows, scores(labels)])?;
    Ok((labels, features))
}

/// onnxruntime ignores the coefficients that are left over.
fn require_coefficients<'a>(node: &Node<'a>, features: Dim<'a>, functions: i64) -> Outcome {
    let covered = length(node, "coefficients") / functions;
    node.require(
        features.at_most(covered),
        format_args!("no more features than the {covered} that it has coefficients for"),
    )
}

fn linear_regressor(node: &Node) -> Outcome {
    let targets = node.positive("targets")?;
    require_coefficients(node, regress(node, targets)?, targets)
}

/// Each intercept gives a score. A single one gives the scores of two classes.
fn linear_classifier(node: &Node) -> Outcome {
    let intercepts = length(node, "intercepts");
    let (_, features) =
        classify(node, "classlabels_ints", |labels| if intercepts > 1 { intercepts } else { labels }.into())?;
    require_coefficients(node, features, intercepts.max(1))
}

/// The features match a support vector or, if there is none, the coefficients of one of so many linear functions.
fn require_vector_width<'a>(node: &Node<'a>, features: Dim<'a>, vectors: i64, functions: i64) -> Outcome {
    let width =
        if vectors > 0 { length(node, "support_vectors") / vectors } else { length(node, "coefficients") / functions };
    node.require_equal(features, width, "numbers of features in its input and its attributes").map(drop)
}

fn svm_regressor(node: &Node) -> Outcome {
    require_vector_width(node, regress(node, 1)?, node.int("n_supports")?, 1)
}

/// With support vectors and no probabilities, each pair of classes has a score, and there are at least two.
fn svm_classifier(node: &Node) -> Outcome {
    let vectors =
        node.ints("vectors_per_class").unwrap_or_default().iter().fold(0, |sum: i64, &count| sum.saturating_add(count));
    let is_pairwise = vectors > 0 && length(node, "prob_a") == 0;
    let scores =
        |labels: i64| if is_pairwise { (Dim::from(labels) * (labels - 1)).floor_div(2).max(2) } else { labels.into() };
    let (labels, features) = classify(node, "classlabels_ints", scores)?;
    require_vector_width(node, features, vectors, labels)
}

fn tree_regressor(node: &Node) -> Outcome {
    let targets = if node.has_attribute("n_targets") { node.positive("n_targets")?.into() } else { Dim::UNKNOWN };
    require_tested_features(node, regress(node, targets)?)
}

/// A regressor whose thresholds and weights have the input's type.
fn tree_ensemble(node: &Node) -> Outcome {
    tree_regressor(node)?;
    for name in ["nodes_splits", "leaf_weights"] {
        if let Some((elem, (found, _))) = node.elem(0).zip(list(node, name)).filter(|(elem, (found, _))| elem != found)
        {
            return Err(node.bad_attribute(name, format_args!("{elem}, like its input"), found));
        }
    }
    require_one_length(node, &["nodes_featureids", "nodes_splits", "nodes_trueleafs", "nodes_falseleafs"])?;
    require_one_length(node, &["leaf_targetids", "leaf_weights"])
}

fn tree_classifier(node: &Node) -> Outcome {
    require_tested_features(node, classify(node, "classlabels_int64s", Dim::from)?.1)
}

/// Every feature that a branch tests is there. Before TreeEnsemble, the leaves are listed among the branches.
fn require_tested_features<'a>(node: &Node<'a>, features: Dim<'a>) -> Outcome {
    require_one_length(node, &["nodes_featureids", "nodes_modes", "nodes_truenodeids", "nodes_falsenodeids"])?;
    if node.rank(0) == Some(1) && node.opset() >= 3 {
        node.allow_unseen(&[0], "a vector in place of a matrix");
    }
    let (tested, modes) =
        (node.ints("nodes_featureids").unwrap_or_default(), node.strings("nodes_modes").unwrap_or_default());
    let is_branch = |&(index, _): &(usize, &i64)| modes.get(index).is_none_or(|&mode| mode != b"LEAF");
    match tested.iter().enumerate().filter(is_branch).map(|(_, &feature)| feature).max() {
        Some(last @ 1..) if node.rank(0) == Some(1) => {
            node.require_in_kernel(false.into(), format_args!("a matrix, to test the feature {last}"))
        }
        Some(last) => node.require(features.above(last), format_args!("the feature {last}, which a branch tests")),
        None => Ok(()),
    }
}
