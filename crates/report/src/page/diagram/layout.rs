//! Placing the items of one box in rows, from top to bottom.
//!
//! `rust-sugiyama` orders each row and aligns the rows. It does not tell where an edge passes the rows between its ends,
//! so each wire gets a lane of its own cells here. All the targets of a wire share that lane.

use indexmap::IndexMap;
use rust_sugiyama::configure::{Config, RankingType};
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::Item;
use super::wiring::Wire;

/// The least room that the page needs, in its pixels.
const PART_WIDTH: f64 = 120.0;
const LANE_WIDTH: f64 = 4.0;
const SPACING: f64 = 12.0;

/// The cells of the items, and after them those of the lanes.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Layout {
    rows: Vec<usize>,
    xs: Vec<i32>,
    routes: Vec<Route>,
}

/// A wire's source, its targets, and the first cell of its lane. The lane has a cell in each row between the source and
/// the lowest target.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Route(usize, Vec<usize>, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// On the upper edge of the frame, or on its lower edge.
    Top,
    Bottom,
    Inside,
}

/// All that a layout depends on. Each wire has its source and its targets, which come after that.
#[derive(PartialEq, Eq, Hash)]
struct Plan {
    items: Vec<Place>,
    wires: Vec<(usize, Vec<usize>)>,
}

/// Boxes that are wired alike share a layout.
#[derive(Default)]
pub(super) struct Layouts(IndexMap<Plan, Layout, FxBuildHasher>);

impl Layouts {
    pub fn place(&mut self, items: &[Item], wires: &[Wire]) -> usize {
        let place = |item: &Item| match item {
            Item::Entry(_) => Place::Top,
            Item::Exit(_) => Place::Bottom,
            _ => Place::Inside,
        };
        let wires = wires.iter().map(|wire| (wire.source, wire.targets.clone())).collect();
        let entry = self.0.entry(Plan { items: items.iter().map(place).collect(), wires });
        let position = entry.index();
        entry.or_insert_with_key(Plan::lay_out);
        position
    }

    pub fn into_layouts(self) -> Vec<Layout> {
        self.0.into_values().collect()
    }
}

impl Plan {
    /// Each item lies as low as it can, just above its first reader.
    fn rows(&self) -> Vec<usize> {
        let has_exits = self.items.contains(&Place::Bottom);
        let mut heights: Vec<usize> =
            self.items.iter().map(|&it| usize::from(has_exits && it != Place::Bottom)).collect();
        for (source, targets) in self.wires.iter().rev() {
            heights[*source] = targets.iter().map(|&target| heights[target] + 1).fold(heights[*source], usize::max);
        }
        let with_entries = |(&place, &height)| height + usize::from(place != Place::Top && self.items[0] == Place::Top);
        let top = self.items.iter().zip(&heights).map(with_entries).max().unwrap_or_default();
        self.items.iter().zip(heights).map(|(&it, height)| if it == Place::Top { 0 } else { top - height }).collect()
    }

    fn lay_out(&self) -> Layout {
        let (mut rows, mut routes, mut edges) = (self.rows(), Vec::new(), Vec::new());
        for (source, targets) in &self.wires {
            let (first, start) = (rows.len(), rows[*source]);
            rows.extend(start + 1..targets.iter().map(|&target| rows[target]).max().unwrap_or_default());
            let above = |cell: usize| if rows[cell] == start + 1 { *source } else { first + rows[cell] - start - 2 };
            edges.extend((first..rows.len()).chain(targets.iter().copied()).map(|cell| (above(cell), cell)));
            routes.push(Route(*source, targets.clone(), first));
        }
        let width = |cell| if self.items.get(cell) == Some(&Place::Inside) { PART_WIDTH } else { LANE_WIDTH };
        Layout { xs: across(&rows, edges, width), rows, routes }
    }
}

/// The middle of each cell. Each edge joins a cell to one in the next row.
fn across(rows: &[usize], mut edges: Vec<(usize, usize)>, width: impl Fn(usize) -> f64) -> Vec<i32> {
    // The library puts each vertex as high as it can. With the edges turned around that gives our rows, once every cell
    // above the last row has an edge down.
    let mut leads_down = vec![false; rows.len()];
    edges.iter().for_each(|&(from, _)| leads_down[from] = true);
    let dead_ends = (0..rows.len()).filter(|&cell| !leads_down[cell]);
    edges.extend(dead_ends.filter_map(|cell| Some((cell, rows.iter().position(|&row| row == rows[cell] + 1)?))));
    edges.sort_unstable_by(|a, b| b.cmp(a));
    edges.dedup();
    let edges: Vec<_> = edges.into_iter().map(|(from, to)| (to as u32, from as u32)).collect();
    let mut cells: Vec<_> = (0..rows.len()).map(|cell| (cell as u32, (width(cell), 1.0))).collect();
    cells.sort_by_key(|&(cell, _)| std::cmp::Reverse(rows[cell as usize]));

    let config = Config { vertex_spacing: SPACING, ranking_type: RankingType::Up, ..Config::default() };
    let (mut xs, mut taken) = (vec![0; rows.len()], 0.0);
    for (component, ..) in rust_sugiyama::from_vertices_and_edges(&cells, &edges, &config) {
        let left = taken;
        for (position, (x, _)) in component {
            xs[cells[position].0 as usize] = (left + x).round() as i32;
            taken = f64::max(taken, left + x + PART_WIDTH + SPACING);
        }
    }
    xs
}
