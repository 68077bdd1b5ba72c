//! `cargo bench`. `SHAPECHECK_MODELS` may name a folder whose `.onnx` files are measured too.

mod dimensions;
mod networks;

use std::fs;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use shapecheck::{Model, Options};

/// Each model's name and bytes.
fn models() -> Vec<(String, Vec<u8>)> {
    let encode = |text: String| Model::from_text(&text).unwrap().analyze(&Options::new()).unwrap().to_bytes().unwrap();
    let mut models =
        vec![("decoder".into(), encode(networks::decoder(64))), ("unet".into(), encode(networks::unet(5)))];
    let entries = std::env::var_os("SHAPECHECK_MODELS").into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    for path in entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("onnx".as_ref())) {
        models.push((path.file_stem().unwrap().to_string_lossy().into(), fs::read(&path).unwrap()));
    }
    models
}

fn reading(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("reading");
    for (name, bytes) in models() {
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter_batched(|| bytes.clone(), Model::from_bytes, BatchSize::LargeInput)
        });
    }
    let text = networks::decoder(64);
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("decoder as text", |bencher| bencher.iter(|| Model::from_text(&text)));
}

fn whole_models(criterion: &mut Criterion) {
    let (mut group, options) = (criterion.benchmark_group("models"), Options::new());
    for (name, bytes) in models() {
        let model = Model::from_bytes(bytes).unwrap();
        let analyze = || model.analyze(&options).unwrap();
        assert!(analyze().is_consistent(), "{name} is in error");
        group.bench_function(format!("{name}/infer"), |bencher| bencher.iter(analyze));
        group.bench_function(format!("{name}/infer and write"), |bencher| {
            bencher.iter(|| analyze().to_bytes().unwrap())
        });
        group.bench_function(format!("{name}/infer and contract"), |bencher| {
            bencher.iter(|| analyze().contract().clone())
        });
    }
}

criterion_group!(benches, reading, dimensions::measure, whole_models);
criterion_main!(benches);
