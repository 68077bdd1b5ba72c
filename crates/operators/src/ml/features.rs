//! Preparing features, and converting between tensors and maps.

use super::{length, one_list_of, require_one_length, rows_and_features};
use crate::elementwise::same_shape;
use crate::prelude::*;
use crate::{Entry, ML};

pub(crate) const RULES: &[Entry] = &[
    (ML, &["Binarizer", "Imputer"], same_shape),
    (ML, &["Normalizer"], |node| same_shape(node).and(rows_and_features(node).map(drop))),
    (ML, &["Scaler"], scaler),
    (ML, &["CategoryMapper"], category_mapper),
    (ML, &["LabelEncoder"], label_encoder),
    (ML, &["OneHotEncoder"], one_hot_encoder),
    (ML, &["ArrayFeatureExtractor"], array_feature_extractor),
    (ML, &["FeatureVectorizer"], feature_vectorizer),
    (ML, &["DictVectorizer"], dict_vectorizer),
    (ML, &["CastMap"], cast_map),
    (ML, &["ZipMap"], zip_map),
];

/// There is one scale for all features, or one for each.
fn scaler(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    let shape = node.shape_of_min_rank(0, 1)?;
    match length(node, "scale") {
        0 | 1 => Ok(()),
        scales => {
            node.require_equal(*shape.get(1).unwrap_or(&shape[0]), scales, "numbers of features and scales").map(drop)
        }
    }
}

/// Strings become integers, and integers strings.
fn swap_strings_and_integers(node: &Node) -> Outcome {
    let other = |elem| if elem == ElemType::String { ElemType::Int64 } else { ElemType::String };
    node.set_elem(0, node.elem(0).map(other));
    same_shape(node)
}

fn category_mapper(node: &Node) -> Outcome {
    swap_strings_and_integers(node)?;
    if !node.has_attribute("cats_int64s") {
        return Err(node.fail(Code::BadAttribute, "needs the attribute cats_int64s"));
    }
    require_one_length(node, &["cats_int64s", "cats_strings"])
}

/// Keys become values, whose attribute gives the result's type.
fn label_encoder(node: &Node) -> Outcome {
    if node.opset() < 2 {
        return swap_strings_and_integers(node);
    }
    node.set_shape_like(0, 0);
    let (value, values) = one_list_of(node, &["values_int64s", "values_floats", "values_strings", "values_tensor"])?;
    node.set_elem(0, value);
    let (key, keys) = one_list_of(node, &["keys_int64s", "keys_floats", "keys_strings", "keys_tensor"])?;
    if let Some(elem) = node.elem(0).filter(|&elem| elem != key) {
        return Err(
            node.fail(Code::TypeMismatch, format_args!("needs its input to be {key}, like its keys, but it is {elem}"))
        );
    }
    if let Some((default, count)) = super::list(node, "default_tensor").filter(|&default| default != (value, 1)) {
        return Err(node.bad_attribute(
            "default_tensor",
            format_args!("one {value}"),
            format_args!("{count} of {default}"),
        ));
    }
    node.require_equal(keys.into(), values, "numbers of keys and values").map(drop)
}

fn one_hot_encoder(node: &Node) -> Outcome {
    let (_, categories) = one_list_of(node, &["cats_int64s", "cats_strings"])?;
    let mut shape = node.shape(0)?;
    shape.push(categories);
    node.set_shape(0, shape)
}

/// The last axis gets one entry for each index. A vector becomes one row.
fn array_feature_extractor(node: &Node) -> Outcome {
    let mut shape = node.shape_of_min_rank(0, 1)?;
    let (last, count) =
        (shape.rank() - 1, node.try_shape(1).map_or(Dim::UNKNOWN, |shape| shape.iter().copied().product()));
    let features = std::mem::replace(&mut shape[last], count);
    if last == 0 {
        shape.insert(0, 1);
    }
    node.set_shape(0, shape)?;
    node.require_entries(&[count], "an index")?;
    node.extremes(1).map_or(Ok(()), |indices| node.require_indices(1, indices, features, last))
}

/// Each input is cut or padded to its stated width, and they are laid side by side.
fn feature_vectorizer(node: &Node) -> Outcome {
    let widths = node.ints("inputdimensions").unwrap_or_default();
    if widths.len() != node.input_count() {
        let expected = format_args!("of length {}", node.input_count());
        return Err(node.bad_attribute("inputdimensions", expected, format_args!("{widths:?}")));
    }
    let mut rows = Dim::UNKNOWN;
    for input in (0..node.input_count()).filter(|&input| node.rank(input).is_some()) {
        let shape = node.shape_of_min_rank(input, 1)?;
        rows = node.require_equal(rows, if shape.rank() == 1 { 1.into() } else { shape[0] }, "numbers of rows")?;
    }
    node.set_shape(0, [rows, widths.iter().map(|&width| Dim::from(width)).sum()])
}

/// One row, with the map's value for each word of the vocabulary.
fn dict_vectorizer(node: &Node) -> Outcome {
    node.set_elem(0, node.input_type(0).inner().and_then(Type::elem));
    node.set_shape(0, shape![1, one_list_of(node, &["int64_vocabulary", "string_vocabulary"])?.1])
}

/// One row, with each of the map's values, or with a place for each key below `max_map`.
fn cast_map(node: &Node) -> Outcome {
    let elem = match node.choice("cast_to", &["TO_FLOAT", "TO_INT64", "TO_STRING"])? {
        "TO_FLOAT" => ElemType::Float,
        "TO_INT64" => ElemType::Int64,
        _ => ElemType::String,
    };
    node.set_elem(0, elem);
    match node.choice("map_form", &["DENSE", "SPARSE"])? {
        "DENSE" => node.set_shape(0, shape![1, node.data_dependent(Dim::UNKNOWN)]),
        _ => node.set_shape(0, shape![1, node.positive("max_map")?]),
    }
}

/// Each row becomes a map from the labels to its entries.
fn zip_map(node: &Node) -> Outcome {
    let (key, labels) = one_list_of(node, &["classlabels_int64s", "classlabels_strings"])?;
    // onnxruntime reads all the axes after the first as one.
    let [rows, features] = match node.try_shape(0).as_deref() {
        Some([rows, rest @ ..]) if rest.len() > 1 => [*rows, rest.iter().copied().product()],
        _ => rows_and_features(node)?,
    };
    node.set_type(0, &Type::sequence(Type::map(key, Type::tensor(ElemType::Float, shape![])), rows))?;
    node.require_equal(features, labels, "numbers of columns and labels").map(drop)
}
