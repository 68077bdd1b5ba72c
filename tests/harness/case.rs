//! One case: its command is run, and what came out is compared with its `#` lines.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anstream::adapter::strip_str;
use serde_json::Value as Json;

use crate::expectation;

/// The lines that test something. `runtime/` checks those that start with `run`.
const ASSERTIONS: [&str; 9] = ["expect", "says", "never", "reports", "requires", "assumes", "run", "leaves", "passes"];

struct Run {
    status: u8,
    out: String,
    err: String,
}

fn run(command: &str, path: &Path, flags: &[String]) -> Run {
    let beside = |flag: &String| {
        Some(path.with_file_name(flag)).filter(|file| file.is_file()).map_or_else(|| flag.into(), OsString::from)
    };
    let arguments = ["shapecheck".into(), command.into(), path.into()].into_iter().chain(flags.iter().map(beside));
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let status = shapecheck_cli::run(arguments, &mut out, &mut err);
    let text = |bytes: Vec<u8>| strip_str(&String::from_utf8(bytes).expect("the output is text")).to_string();
    Run { status, out: text(out), err: text(err) }
}

fn run_json(command: &str, path: &Path, flags: &[String]) -> Result<Json, String> {
    let done = run(command, path, &[flags, &["--json".into()]].concat());
    serde_json::from_str(&done.out).map_err(|_| format!("`{command} --json` printed no JSON:\n{}", done.err))
}

fn texts<'j>(list: &'j Json, key: &str) -> Vec<&'j str> {
    list.as_array().into_iter().flatten().filter_map(|entry| entry[key].as_str()).collect()
}

/// The rest of each line that starts with `# word `.
fn lines_of<'t>(text: &'t str, word: &str) -> Vec<&'t str> {
    text.lines().filter_map(|line| line.strip_prefix("# ")?.strip_prefix(word)?.strip_prefix(' ')).collect()
}

/// Holds a command's reply against the `exit`, `says` and `never` lines that belong to it.
fn reply_faults(done: &Run, text: &str) -> Vec<String> {
    let (said, status) = (format!("{}{}", done.out, done.err), lines_of(text, "exit").pop().unwrap_or("0"));
    let exit = (done.status.to_string() != status).then(|| format!("exit {}, expected {status}", done.status));
    let missing = lines_of(text, "says").into_iter().filter(|&words| !said.contains(words));
    let unwanted = lines_of(text, "never").into_iter().filter(|&words| said.contains(words));
    let words =
        missing.map(|words| format!("never says {words:?}")).chain(unwanted.map(|words| format!("says {words:?}")));
    exit.into_iter().chain(words).collect()
}

/// Runs the command on the first line of a block, in which `OUT` is a scratch file.
fn block_faults(path: &Path, block: &str) -> Result<Vec<String>, String> {
    let (line, scratch) = (block.lines().next().unwrap_or_default(), tempfile::tempdir().map_err(|it| it.to_string())?);
    let out = scratch.path().join("out.onnx").to_string_lossy().into_owned();
    let words = shlex::split(line).ok_or("a command has an open quote")?;
    let words: Vec<String> = words.into_iter().map(|word| if word == "OUT" { out.clone() } else { word }).collect();
    let (command, flags) = words.split_first().ok_or("a `# shapecheck` line has no command")?;
    let done = run(command, path, flags);
    Ok(reply_faults(&done, block)
        .into_iter()
        .map(|fault| format!("{line}: {fault}\n{}{}", done.out, done.err))
        .collect())
}

/// Holds what `simplify` does against the `leaves` and `passes` lines.
fn simplify_faults(path: &Path, flags: &[String], head: &str) -> Result<Vec<String>, String> {
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let target = ["-o".into(), scratch.path().join("out.onnx").to_string_lossy().into_owned()];
    let done = run_json("simplify", path, &[flags, &target].concat())?;
    let operators = done["after"]["operators"].as_object().into_iter().flatten();
    let left = operators.flat_map(|(name, count)| vec![name.as_str(); count.as_u64().unwrap_or(0) as usize]);
    let busy = done["passes"].as_array().into_iter().flatten().filter(|pass| pass["rewrites"] != 0);
    let found =
        [("leaves", left.collect::<Vec<_>>()), ("passes", busy.filter_map(|pass| pass["name"].as_str()).collect())];
    let fault = |(word, mut found): (&str, Vec<&str>)| {
        let lines = Some(lines_of(head, word)).filter(|lines| !lines.is_empty())?;
        let mut expected: Vec<_> =
            lines.iter().flat_map(|line| line.split(' ')).filter(|&it| it != "nothing").collect();
        found.sort_unstable();
        expected.sort_unstable();
        (found != expected).then(|| format!("{word} {found:?}, expected {expected:?}"))
    };
    Ok(found.into_iter().filter_map(fault).collect())
}

pub fn check(path: &Path) -> Result<(), String> {
    let source = format!("\n{}", fs::read_to_string(path).map_err(|error| error.to_string())?);
    let mut parts = source.split("\n# shapecheck ");
    let (head, blocks): (&str, Vec<&str>) = (parts.next().unwrap_or_default(), parts.collect());
    let lines = |word: &str| lines_of(head, word);
    let flags = shlex::split(&lines("flags").join(" ")).ok_or("the flags have an open quote")?;
    let command = lines("command").pop().unwrap_or("infer");
    let done = run(command, path, &flags);
    let said = format!("{}{}", done.out, done.err);
    let mut faults = reply_faults(&done, head);
    for block in &blocks {
        faults.extend(block_faults(path, block)?);
    }
    let codes: BTreeSet<&str> = done
        .err
        .lines()
        .filter_map(|line| line.split_once("]: ")?.0.split_once('['))
        .filter(|(kind, _)| !kind.contains(' '))
        .map(|(_, code)| code)
        .collect();
    if codes != lines("reports").into_iter().collect() {
        faults.push(format!("reports {codes:?}, expected {:?}", lines("reports")));
    }
    if !lines("expect").is_empty() {
        let inferred = run_json("infer", path, &flags)?;
        faults.extend(lines("expect").iter().filter_map(|line| expectation::check(line, &inferred).err()));
    }
    for (word, key) in [("requires", "requirements"), ("assumes", "assumptions")] {
        let expected: BTreeSet<&str> = lines(word).into_iter().filter(|&line| line != "nothing").collect();
        if !lines(word).is_empty() {
            let contract = run_json("check", path, &flags)?;
            let found: BTreeSet<&str> = texts(&contract[key], "condition").into_iter().collect();
            faults.extend((found != expected).then(|| format!("{word} {found:?}, expected {expected:?}")));
        }
    }
    if !lines("leaves").is_empty() || !lines("passes").is_empty() {
        faults.extend(simplify_faults(path, &flags, head)?);
    }
    let snapshot = path.with_extension("out");
    if snapshot.exists() && std::env::var_os("BLESS").is_some() {
        fs::write(&snapshot, &said).map_err(|error| error.to_string())?;
    }
    match fs::read_to_string(&snapshot) {
        Ok(expected) if expected != said => {
            faults.push(format!("differs from {}; BLESS=1 rewrites it", snapshot.display()))
        }
        Err(_) if blocks.is_empty() && ASSERTIONS.iter().all(|word| lines(word).is_empty()) => {
            faults.push("asserts nothing".into());
        }
        _ => {}
    }
    if faults.is_empty() { Ok(()) } else { Err(format!("{}\n\n{said}", faults.join("\n"))) }
}
