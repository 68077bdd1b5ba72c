//! Fills `corpus/` with each target's first inputs.

use std::fs;
use std::path::Path;

use shapecheck_fuzz::seeds;

fn main() -> std::io::Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = here.join("../..");
    let bytes = |texts: Vec<String>| texts.into_iter().map(String::into_bytes).collect::<Vec<_>>();
    let (texts, encoded) = (bytes(seeds::texts(&root)), seeds::encoded(&root));
    for (target, inputs) in [
        ("analysis", [texts.clone(), encoded.clone()].concat()),
        ("formula", bytes(seeds::formulas(&root))),
        ("reader", encoded),
        ("rules", bytes(seeds::rule_files(&root))),
        ("text", texts),
    ] {
        let folder = here.join("corpus").join(target);
        fs::create_dir_all(&folder)?;
        inputs.iter().enumerate().try_for_each(|(number, input)| fs::write(folder.join(number.to_string()), input))?;
    }
    Ok(())
}
