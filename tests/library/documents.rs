//! The JSON and the page, without the command.

use serde_json::json;
use shapecheck::Options;
use shapecheck::document::Document;

use super::model;

const ROWS: &str = "g (float[n] x) => (y) <int64[2] to = {-1, 8}> { y = Reshape(x, to) }";

#[test]
fn a_check_says_why_sizes_are_refused() {
    let analysis = model(ROWS).analyze(&Options::new().dim("n", 12)).unwrap();
    let document = json!(Document::new(analysis.documents("rows.onnx").check()));
    assert_eq!(
        [&document["format"], &document["model"], &document["consistent"]],
        [&json!(1), &json!("rows.onnx"), &json!(false)]
    );
    assert_eq!(document["broken"][0]["condition"], "n % 8 == 0");
    assert_eq!(document["nearest"], json!([{"name": "n", "refused": 12, "below": 8, "above": 16}]));
}

#[test]
fn a_page_names_the_options_and_not_the_folder() {
    let analysis = model(ROWS).analyze(&Options::new().assume("n >= 80".parse().unwrap())).unwrap();
    let page = analysis.documents("secret/rows.onnx").page();
    assert!(page.contains(r#""choices":["n >= 80"]"#) && page.contains("rows.onnx") && !page.contains("secret"));
}
