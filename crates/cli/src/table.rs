//! Aligned columns.

use anstyle::Style;
use shapecheck::printable;
use unicode_width::UnicodeWidthStr;

use crate::console::Console;

/// A wider cell does not widen its column, so that one long name does not push all rows apart.
const MAX_COLUMN_WIDTH: usize = 72;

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
            for (column, Cell { text, style }) in row.iter().enumerate() {
                let gap = if column + 1 == row.len() { 0 } else { widths[column].saturating_sub(text.width()) + 2 };
                console.print(format_args!("{style}{text}{style:#}{:gap$}", ""));
            }
            console.line("");
        }
    }
}
