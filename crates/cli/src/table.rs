//! Aligned columns.

use std::fmt;

use anstyle::Style;
use shapecheck::printable;
use textwrap::core::display_width;
use unicode_width::UnicodeWidthStr;

use crate::console::{Console, fill};

/// A wider cell does not widen its column, so that one long name does not push all rows apart.
const MAX_COLUMN_WIDTH: usize = 72;
/// The fewest columns that a cell is wrapped in.
const MIN_WRAPPED_WIDTH: usize = 40;

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<Cell>>,
}

pub struct Cell {
    text: String,
    style: Style,
}

/// A cell whose text is safe to show.
pub fn cell(style: Style, text: impl ToString) -> Cell {
    Cell { text: printable(&text.to_string()).into_owned(), style }
}

pub fn plain(text: impl ToString) -> Cell {
    cell(Style::new(), text)
}

impl Table {
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let mut cells: Vec<Cell> = cells.into_iter().collect();
        while cells.last().is_some_and(|cell| cell.text.is_empty()) {
            cells.pop();
        }
        self.rows.push(cells);
    }

    pub fn print(&self, console: &mut Console) {
        let mut widths: Vec<usize> = Vec::new();
        for padded in self.rows.iter().filter_map(|row| Some(row.split_last()?.1)) {
            widths.resize(widths.len().max(padded.len()), 0);
            for (widest, width) in widths.iter_mut().zip(padded.iter().map(|cell| cell.text.width())) {
                *widest = if width <= MAX_COLUMN_WIDTH { width.max(*widest) } else { *widest };
            }
        }
        for row in &self.rows {
            let Some((last, leading)) = row.split_last() else {
                console.line("");
                continue;
            };
            let padded = leading
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell}{:gap$}", "", gap = width.saturating_sub(cell.text.width()) + 2));
            let start: String = padded.collect();
            match console.width().filter(|&width| display_width(&start) + last.text.width() > width) {
                Some(width) => console.print(wrapped_row(&start, last, widths.first().map_or(0, |it| it + 2), width)),
                None => console.print(format_args!("{start}{last}\n")),
            }
        }
    }
}

/// The last cell wraps within its column. Where that is too narrow, the cell goes below, under the `second` column.
fn wrapped_row(start: &str, last: &Cell, second: usize, width: usize) -> String {
    let (column, last) = (display_width(start), last.to_string());
    if column + MIN_WRAPPED_WIDTH <= width {
        return format!("{start}{}\n", &fill(&last, width, column, column)[column..]);
    }
    let indent = second.min(width / 4) + 2;
    format!("{}\n{}\n", fill(start.trim_end(), width, 0, indent), fill(&last, width, indent, indent))
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{0}{1}{0:#}", self.style, self.text)
    }
}
