//! A cost's formulas, at given sizes, agree with the cost of the model that is pinned to them.

use shapecheck::{Cost, Model, Options};

/// Whether the model accepts sizes near `size`, so that there was something to compare.
fn compare(model: &Model, general: &Cost, names: &[String], size: i64, path: &std::path::Path) -> bool {
    let sizes: Vec<(&str, i64)> =
        names.iter().zip([1, 2].into_iter().cycle()).map(|(name, times)| (&**name, size * times)).collect();
    let Ok(figures) = general.at(&sizes) else { return false };
    let options = sizes.iter().fold(Options::new(), |options, &(name, size)| options.dim(name, size));
    let pinned = model.analyze(&options).unwrap();
    let Ok((pinned, Ok(expected))) = pinned.cost().map(|cost| (cost, cost.at(&[]))) else { return false };
    let formula =
        general.peak_bytes.evaluate(|name| sizes.iter().find(|size| size.0 == name).map(|size| size.1)).unwrap();
    if general.caveats.is_empty() {
        assert_eq!((&figures, formula), (&expected, expected.peak_bytes), "{path:?} at {sizes:?}");
    } else if general.caveats.iter().all(|caveat| caveat.kind.is_bound()) {
        let is_bound = figures.flops >= expected.flops
            && formula >= figures.peak_bytes
            && figures.peak_bytes >= expected.peak_bytes;
        assert!(is_bound, "{path:?} at {sizes:?}: {figures:?} and {formula} against {expected:?}");
    }
    assert_eq!(general.weight_bytes, pinned.weight_bytes);
    true
}

#[test]
fn formulas_agree_with_pinned_models() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases")).unwrap();
    let paths =
        folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap()).map(|file| file.unwrap().path());
    let mut compared = 0;
    for path in paths {
        let Ok(model) = Model::open(&path) else { continue };
        let analysis = model.analyze(&Options::new()).unwrap();
        let Ok(general) = analysis.cost() else { continue };
        compared += [1, 3, 8, 48]
            .into_iter()
            .filter(|&size| compare(&model, general, &analysis.input_sizes(), size, &path))
            .count();
    }
    assert!(compared > 100, "only {compared} comparisons were made");
}
