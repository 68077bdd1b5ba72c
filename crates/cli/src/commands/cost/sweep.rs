//! The sizes that `--sweep` visits.

use std::str::FromStr;

use crate::console::Failure;

/// A range without a step has every value if it has no more than these, and doubles otherwise.
const MAX_UNSTEPPED: i64 = 16;

const MAX_ROWS: usize = 100_000;

#[derive(Clone)]
pub struct Sweep {
    pub name: String,
    values: Vec<i64>,
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.rsplit_once('=').ok_or("expected a name, `=` and values, as in seq=1..4096")?;
        let number = |text: &str| match text.trim().parse::<i32>() {
            Ok(size @ 0..) => Ok(i64::from(size)),
            _ => Err(format!("`{text}` is not a size from 0 to 2^31 - 1")),
        };
        let Some((first, rest)) = values.split_once("..") else {
            return Ok(Self {
                name: name.trim().into(),
                values: values.split(',').map(number).collect::<Result<_, _>>()?,
            });
        };
        let (last, step) = rest.split_once(':').map_or((rest, None), |(last, step)| (last, Some(step)));
        let (first, last) = (number(first)?, number(last)?);
        let values = match step.map(number).transpose()?.or((last - first < MAX_UNSTEPPED).then_some(1)) {
            _ if last < first => return Err(format!("the range ends at {last}, before its start")),
            Some(0) => return Err("the step cannot be 0".into()),
            Some(step) => (first..=last).step_by(step as usize).take(MAX_ROWS + 1).collect(),
            None => {
                let doubling = std::iter::successors(Some(first), |&size| Some((2 * size).max(1)));
                doubling.take_while(|&size| size < last).chain([last]).collect()
            }
        };
        Ok(Self { name: name.trim().into(), values })
    }
}

/// Every combination of the sweeps' values. The last sweep changes fastest.
pub fn combinations(sweeps: &[Sweep]) -> Result<Vec<Vec<(&str, i64)>>, Failure> {
    sweeps.iter().try_fold(vec![Vec::new()], |rows, Sweep { name, values }| {
        if rows.len() * values.len() > MAX_ROWS {
            return Err(Failure::Message(format!("the sweep has over {MAX_ROWS} rows; give it a larger step")));
        }
        Ok(rows
            .iter()
            .flat_map(|row| values.iter().map(move |&value| [row, &[(name.as_str(), value)][..]].concat()))
            .collect())
    })
}
