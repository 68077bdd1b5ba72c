//! One case: its command is run, and what came out is compared with its `#` lines.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anstream::adapter::strip_str;
use serde_json::Value as Json;

use crate::expectation;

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

pub fn check(path: &Path) -> Result<(), String> {
    let source = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let lines = |word: &str| -> Vec<&str> {
        source.lines().filter_map(|line| line.strip_prefix("# ")?.strip_prefix(word)?.strip_prefix(' ')).collect()
    };
    let flags = shlex::split(&lines("flags").join(" ")).ok_or("the flags have an open quote")?;
    let command = lines("command").pop().unwrap_or("infer");
    let done = run(command, path, &flags);
    let said = format!("{}{}", done.out, done.err);
    let mut faults = Vec::new();

    let status = lines("exit").pop().unwrap_or("0");
    if done.status.to_string() != status {
        faults.push(format!("exit {}, expected {status}", done.status));
    }
    faults.extend(
        lines("says").iter().filter(|&&words| !said.contains(words)).map(|words| format!("never says {words:?}")),
    );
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
    let snapshot = path.with_extension("out");
    if snapshot.exists() && std::env::var_os("BLESS").is_some() {
        fs::write(&snapshot, &said).map_err(|error| error.to_string())?;
    }
    match fs::read_to_string(&snapshot) {
        Ok(expected) if expected != said => {
            faults.push(format!("differs from {}; BLESS=1 rewrites it", snapshot.display()))
        }
        Err(_) if ["expect", "says", "reports", "requires", "assumes"].iter().all(|word| lines(word).is_empty()) => {
            faults.push("asserts nothing".into());
        }
        _ => {}
    }
    if faults.is_empty() { Ok(()) } else { Err(format!("{}\n\n{said}", faults.join("\n"))) }
}
