//! Rows of costs, as a table for people or as CSV.

use bytesize::ByteSize;
use shapecheck::{Amount, Cost, Work, printable};

use super::{Costed, Flags, Point};
use crate::console::{Console, Failure, HEADING};
use crate::table::{Table, cell, plain};

/// The characters of a formula that are shown in a table, unless all are asked for. Its first term always is.
const CELL_WIDTH: usize = 48;

/// As many leading terms as fit.
pub fn shortened(amount: &Amount, width: usize) -> String {
    let whole = amount.to_string();
    let longer = (2..).map(|terms| format!("{amount:.terms$}")).take_while(|text| text.len() <= width);
    if whole.len() <= width { whole } else { longer.last().unwrap_or_else(|| format!("{amount:.1}")) }
}

/// How numbers and formulas are written.
#[derive(Clone, Copy)]
pub struct Notation {
    is_exact: bool,
    width: usize,
}

impl Notation {
    pub fn new(flags: &Flags) -> Self {
        Self { is_exact: flags.csv, width: if flags.all || flags.csv { usize::MAX } else { CELL_WIDTH } }
    }

    /// Three digits and a metric prefix.
    pub fn count(self, number: i128) -> String {
        const PREFIXES: [&str; 7] = ["k", "M", "G", "T", "P", "E", "Z"];
        let scaled = PREFIXES.iter().zip(1..).map(|(prefix, power)| (number as f64 / 1000f64.powi(power), prefix));
        match scaled.take_while(|&(scaled, _)| scaled >= 0.9995).last().filter(|_| !self.is_exact) {
            Some((scaled, prefix)) => {
                format!("{scaled:.*} {prefix}", usize::from(scaled < 99.95) + usize::from(scaled < 9.995))
            }
            None => number.to_string(),
        }
    }

    pub fn bytes(self, bytes: i128) -> String {
        u64::try_from(bytes)
            .ok()
            .filter(|_| !self.is_exact)
            .map_or_else(|| bytes.to_string(), |bytes| ByteSize(bytes).to_string())
    }

    pub fn flops(self, amount: &Amount) -> String {
        amount.constant().map_or_else(|| shortened(amount, self.width), |number| self.count(number))
    }

    pub fn memory(self, amount: &Amount) -> String {
        amount.constant().map_or_else(|| shortened(amount, self.width), |bytes| self.bytes(bytes))
    }
}

pub fn signed(number: u128) -> i128 {
    number.try_into().unwrap_or(i128::MAX)
}

/// What a row stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Point,
    Model,
    /// The total, an operator or a module.
    Part,
}

pub struct Grid {
    subject: Subject,
    notation: Notation,
    names_models: bool,
    /// The first row has the headings.
    rows: Vec<Vec<String>>,
}

const FLOPS: [&str; 4] = ["flops", "matrix_flops", "convolution_flops", "elementwise_flops"];

impl Grid {
    pub fn new(flags: &Flags) -> Self {
        let names_models = flags.models.len() > 1;
        let varied = flags.sweeps.iter().map(|sweep| sweep.name.as_str()).chain(flags.vary.as_deref());
        let (subject, headings): (_, Vec<&str>) = match (flags.chooses_points(), names_models) {
            (true, _) => (
                Subject::Point,
                varied
                    .chain(FLOPS)
                    .chain(["activation_bytes", "peak_bytes", "with_weights", "peak_node", "broken"])
                    .collect(),
            ),
            (false, true) => (
                Subject::Model,
                vec!["parameters", "weight_bytes", "static", "symbolic", "dependent", "partial", "flops", "peak_bytes"],
            ),
            (false, false) => (
                Subject::Part,
                ["kind", "name", "parameters"].into_iter().chain(FLOPS).chain(["activation_bytes"]).collect(),
            ),
        };
        let mut grid = Self { subject, notation: Notation::new(flags), names_models, rows: Vec::new() };
        grid.row("model", "caveats", headings.into_iter().map(Into::into));
        grid
    }

    fn row(&mut self, model: &str, caveats: &str, cells: impl IntoIterator<Item = String>) {
        let [model, caveats] = [model, caveats].map(|text| self.names_models.then(|| text.to_string()));
        self.rows.push(model.into_iter().chain(cells).chain(caveats).collect());
    }

    pub fn add(&mut self, Costed { path, cost, points, .. }: &Costed) {
        let mut kinds: Vec<&str> = cost.caveats.iter().map(|caveat| caveat.kind.name()).collect();
        kinds.dedup();
        let rows = match self.subject {
            Subject::Point if points.is_empty() && self.names_models => {
                let blanks = std::iter::repeat_n(String::new(), self.rows[0].len() - 3);
                vec![["none".into()].into_iter().chain(blanks).collect()]
            }
            Subject::Point => points.iter().map(|point| self.point(cost, point)).collect(),
            Subject::Model => vec![self.model(cost)],
            Subject::Part => {
                let operators = cost.by_operator.iter().map(|(name, work)| self.part("operator", name, work));
                let modules = cost.by_module.iter().map(|(name, work)| self.part("module", name, work));
                [self.part("total", "", &cost.total)].into_iter().chain(operators).chain(modules).collect()
            }
        };
        rows.into_iter().for_each(|cells| self.row(&path.to_string_lossy(), &kinds.join(" "), cells));
    }

    fn point(&self, cost: &Cost, Point { sizes, figures }: &Point) -> Vec<String> {
        let mut cells: Vec<String> = sizes.iter().map(|(_, value)| value.to_string()).collect();
        match figures {
            Ok(at) => {
                let flops = [at.flops, at.matrix_flops, at.convolution_flops, at.elementwise_flops];
                let bytes =
                    [at.activation_bytes, at.peak_bytes, at.peak_bytes.saturating_add(signed(cost.weight_bytes))];
                cells.extend(flops.map(|flops| self.notation.count(flops)));
                cells.extend(bytes.map(|bytes| self.notation.bytes(bytes)));
                cells.extend([at.peak_node.clone().unwrap_or_default(), String::new()]);
            }
            Err(clause) => {
                cells.resize(cells.len() + FLOPS.len() + 4, String::new());
                cells.extend(clause.condition.as_ref().map(ToString::to_string));
            }
        }
        cells
    }

    fn model(&self, cost: &Cost) -> Vec<String> {
        let (notation, values) = (self.notation, &cost.dynamism);
        let mut cells = vec![notation.count(signed(cost.total.parameters)), notation.bytes(signed(cost.weight_bytes))];
        cells.extend([values.fixed, values.symbolic, values.dependent, values.partial].map(|count| count.to_string()));
        let peak = match cost.peaks.len() {
            count @ 2.. if notation.width == CELL_WIDTH => format!("the largest of {count}"),
            _ => notation.memory(&cost.peak_bytes),
        };
        cells.extend([notation.flops(&cost.total.flops()), peak]);
        cells
    }

    fn part(&self, kind: &str, name: &str, work: &Work) -> Vec<String> {
        let flops = [&work.flops(), &work.matrix_flops, &work.convolution_flops, &work.elementwise_flops];
        let names = [kind.into(), name.into(), work.parameters.to_string()].into_iter();
        names
            .chain(flops.map(|flops| self.notation.flops(flops)))
            .chain([self.notation.memory(&work.activation_bytes)])
            .collect()
    }

    pub fn print(&self, console: &mut Console) -> Result<(), Failure> {
        if self.notation.is_exact {
            return self.print_csv(console).map_err(|error| Failure::Message(format!("cannot write CSV: {error}")));
        }
        let is_used =
            |&column: &usize| self.rows[1..].iter().any(|row| !matches!(&*row[column], "" | "0") || column == 0);
        let columns: Vec<usize> = (0..self.rows[0].len()).filter(is_used).collect();
        let mut table = Table::default();
        table.row(columns.iter().map(|&column| cell(HEADING, &self.rows[0][column])));
        self.rows[1..].iter().for_each(|row| table.row(columns.iter().map(|&column| plain(&row[column]))));
        table.print(console);
        Ok(())
    }

    fn print_csv(&self, console: &mut Console) -> csv::Result<()> {
        // A spreadsheet would run a cell that starts like a formula.
        let as_text = |text: &String| {
            let quote = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            format!("{quote}{}", printable(text))
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(as_text)))?;
        writer.flush()?;
        console.print(String::from_utf8_lossy(writer.get_ref()));
        Ok(())
    }
}
