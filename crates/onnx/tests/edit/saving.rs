//! Saving with external data.

use std::{collections::BTreeMap, fs, io, ops::ControlFlow, path::Path};

use shapecheck_onnx::{SaveError, SaveOptions, Saved, TensorId, edit::AttributeValue};
use tempfile::{TempDir, tempdir};

use super::*;

fn spilling() -> SaveOptions {
    let mut options = SaveOptions::default();
    options.spill_above = 0;
    options
}

fn save(model: &Model, path: &Path, options: &SaveOptions) -> Saved {
    model.save(path, options, |_| ControlFlow::Continue(())).unwrap()
}

fn tensors(path: &Path) -> Vec<Tensor> {
    let model = Model::open(path).unwrap();
    (0..model.tensor_count())
        .map(|at| Tensor::decode(model.tensor_bytes(TensorId::from_index(at)), Some(path)).unwrap())
        .collect()
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

fn weights() -> [Tensor; 4] {
    [floats(300), floats(2), floats(300_000), floats(400)]
}

/// A folder with `m.onnx` and its data file.
fn saved() -> (TempDir, Model) {
    let listed = (0..300).map(|index| index.to_string()).collect::<Vec<_>>().join(",");
    let mut draft = draft(&format!("g () => (y) <float[300] a = {{{listed}}}> {{ y = Constant() }}"));
    let [_, small, large, attribute] = weights();
    draft.add_constant(draft.main_graph(), "b", &small).unwrap();
    draft.add_constant(draft.main_graph(), "c", &large).unwrap();
    draft.set_attribute(maker(&draft, "y"), "value", AttributeValue::Tensor(attribute)).unwrap();
    let folder = tempdir().unwrap();
    let path = folder.path().join("m.onnx");
    assert!(save(&draft.to_model().unwrap(), &path, &spilling()).model_bytes < 1000);
    (folder, Model::open(&path).unwrap())
}

/// The same, read after something has happened to the data file.
fn read_after(damage: fn(&Path) -> io::Result<()>) -> (TempDir, Model) {
    let (folder, _) = saved();
    damage(&folder.path().join("m.onnx.data")).unwrap();
    let model = Model::open(&folder.path().join("m.onnx")).unwrap();
    (folder, model)
}

fn with_another_weight(model: &Model) -> Model {
    let mut draft = Draft::from_model(model);
    draft.add_constant(draft.main_graph(), "d", &floats(500)).unwrap();
    draft.to_model().unwrap()
}

#[test]
fn data_moves_to_another_folder() {
    let ((source, model), target) = (saved(), tempdir().unwrap());
    let (path, mut reports) = (target.path().join("out.onnx"), Vec::new());
    let report = |progress| {
        reports.push(progress);
        ControlFlow::Continue(())
    };
    let saved = model.save(&path, &SaveOptions::default(), report).unwrap();
    drop(source);
    assert_eq!(tensors(&path), weights());
    assert_eq!(saved.data_file, Some(target.path().join("out.onnx.data")));
    let (last, size) = (reports[reports.len() - 1], files(target.path()).values().map(Vec::len).sum::<usize>() as u64);
    assert_eq!([last.done, last.total, saved.model_bytes + saved.data_bytes], [size; 3]);
}

#[test]
fn no_data_file_is_overwritten_or_repeated() {
    let (folder, model) = saved();
    let (path, out, before) = (folder.path().join("m.onnx"), folder.path().join("out.onnx"), files(folder.path()));
    assert_eq!(save(&model, &path, &SaveOptions::default()).data_file, None);
    let over_data = model.save(&folder.path().join("m.onnx.data"), &spilling(), |_| ControlFlow::Continue(()));
    assert!(matches!(over_data, Err(SaveError::OverData)));
    assert!(files(folder.path()) == before);
    assert_eq!(save(&model, &out, &spilling()), save(&model, &out, &spilling()));
    let saved = save(&with_another_weight(&model), &path, &spilling());
    assert_eq!(saved.data_file, Some(folder.path().join("m.onnx.1.data")));
    assert!(files(folder.path())["m.onnx.data"] == before["m.onnx.data"]);
    assert_eq!(tensors(&path), [floats(300), floats(2), floats(300_000), floats(500), floats(400)]);
}

#[test]
fn a_save_that_stops_at_any_point_changes_nothing() {
    let (folder, model) = saved();
    let (path, model, before) = (folder.path().join("m.onnx"), with_another_weight(&model), files(folder.path()));
    for last in 0.. {
        let mut steps = 0..last;
        match model
            .save(&path, &spilling(), |_| steps.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(())))
        {
            Err(SaveError::Cancelled) => assert!(files(folder.path()) == before),
            finished => return assert!(finished.is_ok() && last >= 2),
        }
    }
}

#[test]
fn a_missing_file_is_reported_once_and_its_name_stays_free() {
    let ((_source, model), target) = (read_after(|data| fs::remove_file(data)), tempdir().unwrap());
    let path = target.path().join("m.onnx");
    assert_eq!(save(&with_another_weight(&model), &path, &spilling()).missing, ["m.onnx.data"]);
    assert!(files(target.path()).keys().eq(["m.onnx", "m.onnx.1.data"]));
    let first = TensorId::from_index(0);
    assert_eq!(Model::open(&path).unwrap().tensor_bytes(first), model.tensor_bytes(first));
}

#[test]
fn the_name_of_a_missing_file_stays_free_in_capitals_too() {
    let ((_source, model), target) = (read_after(|data| fs::remove_file(data)), tempdir().unwrap());
    save(&with_another_weight(&model), &target.path().join("M.onnx"), &spilling());
    assert!(files(target.path()).keys().eq(["M.onnx", "M.onnx.1.data"]));
}

#[test]
fn a_file_that_goes_or_changes_after_the_model_was_read_is_an_error() {
    let damages: [fn(&Path) -> io::Result<()>; 2] = [|data| fs::remove_file(data), |data| fs::write(data, [0; 10])];
    for damage in damages {
        let ((source, model), target) = (saved(), tempdir().unwrap());
        damage(&source.path().join("m.onnx.data")).unwrap();
        let path = target.path().join("m.onnx");
        let result = with_another_weight(&model).save(&path, &SaveOptions::default(), |_| ControlFlow::Continue(()));
        assert!(matches!(result, Err(SaveError::DataChanged(_))));
        assert!(files(target.path()).is_empty());
    }
}

#[test]
fn a_truncated_file_is_an_error() {
    let ((_source, model), target) = (read_after(|data| fs::write(data, [0; 10])), tempdir().unwrap());
    let result = model.save(&target.path().join("m.onnx"), &SaveOptions::default(), |_| ControlFlow::Continue(()));
    assert!(matches!(result, Err(SaveError::Tensor { .. })));
    assert!(files(target.path()).is_empty());
}
