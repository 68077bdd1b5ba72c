//! Where the axes of a node's inputs go.
//!
//! A *track* is a set of axes of a node's inputs and outputs that belong together, as the axes of one letter do in an
//! Einsum. A MatMul of `[b, m, k]` and `[b, k, n]` has four. Its [`Passage`] says what the node does along them.
//!
//! This is all that `relax` and the proof about samples know of most operators. It errs on one side only: a track is
//! [`Passage::Apart`] only where the operator's definition says so, and an operator that is not listed has no tracks.

mod arrays;
mod layers;
mod products;

use shapecheck_dim::Dim;
use smallvec::SmallVec;

pub(crate) use self::arrays::{Cut, axis_of, batch_axes, cuts, measured_axes, padding, reduced_axes};
pub(crate) use self::layers::{broadcast_operands, is_random};
pub(crate) use self::products::einsum_labels;
use crate::view::{Node, ONE, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passage {
    /// Each place on the axis is computed in the same way, and from that place of the inputs alone.
    Apart,
    /// The places are computed from each other, as by a Softmax. A sum has such a track without outputs.
    Mixed,
    /// The size stays, and a place's result depends on where it is, as in a Trilu.
    Placed,
    /// The size of the outputs is a formula of that of the inputs, as after a strided Conv.
    Derived,
    /// The node's weights or attributes fix the size.
    Fixed,
}

/// An axis of one of a node's inputs or outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Port {
    pub position: usize,
    pub axis: usize,
    /// Whether a size of 1 is repeated to fit the others.
    pub stretches: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub passage: Passage,
    pub inputs: SmallVec<[Port; 2]>,
    pub outputs: SmallVec<[Port; 1]>,
}

impl Track {
    pub fn input(&self, position: usize) -> Option<Port> {
        find(&self.inputs, position)
    }

    pub fn output(&self, position: usize) -> Option<Port> {
        find(&self.outputs, position)
    }

    /// If the node works apart along this track, and all its results run along it, their size there.
    pub fn lane_size(&self, node: Node) -> Option<Dim> {
        // An Einsum may have one operand on a track twice, and then reads its diagonal.
        let is_twice = self.inputs.windows(2).any(|pair| pair[0].position == pair[1].position);
        (self.passage == Passage::Apart && !is_twice).then_some(())?;
        let mut sizes = node.used_outputs().map(|(at, output)| size_at(output, self.output(at)?.axis));
        let first = sizes.next()??;
        sizes.all(|size| size.is_some_and(|size| node.view.are_equal(size, first))).then_some(first)
    }
}

/// A Concat may have thousands of ports, so they are kept in order.
fn find(ports: &[Port], position: usize) -> Option<Port> {
    ports.binary_search_by_key(&position, |port| port.position).ok().map(|at| ports[at])
}

pub(crate) fn size_at(value: Value, axis: usize) -> Option<Dim> {
    value.axes()?.get(axis).copied()
}

/// The tracks of a node. `None` if its operator is not listed, or a rank or an axis is not known.
pub(crate) fn tracks(node: Node) -> Option<Vec<Track>> {
    let mut tracks = Tracks { node, list: Vec::new() };
    is_plain(node).then_some(())?;
    let lay = [arrays::lay, products::lay, layers::lay].into_iter().find_map(|family| family(node))?;
    lay(&mut tracks)?;
    tracks.list.iter_mut().for_each(|track| track.inputs.sort_by_key(|port| port.position));
    Some(tracks.list)
}

/// Whether a node means what its operator's name says. The model's own function of that name may mean anything, and
/// kernels differ on whether a flag of 2 or -1 is set.
pub(crate) fn is_plain(node: Node) -> bool {
    #[rustfmt::skip]
    const FLAGS: &[&str] = &[
        "batch_axis", "channels_last", "keepdims", "layout", "noop_with_empty_axes", "spatial", "training_mode", "transA",
        "transB",
    ];
    let is_clear = |&name: &&str| node.int(name).is_none_or(|flag| flag == 0 || flag == 1);
    node.view.scene.facts.callee(node.id).is_none() && FLAGS.iter().all(is_clear)
}

/// Lays the tracks of one kind of node.
type Lay = fn(&mut Tracks) -> Option<()>;

struct Tracks<'v> {
    node: Node<'v>,
    list: Vec<Track>,
}

impl<'v> Tracks<'v> {
    fn shape(&self, position: usize) -> Option<&'v [Dim]> {
        self.node.input(position)?.axes()
    }

    fn rank(&self, position: usize) -> Option<usize> {
        Some(self.shape(position)?.len())
    }

    fn output_shape(&self) -> Option<&'v [Dim]> {
        self.node.outputs().next()?.axes()
    }

    /// Adds a track from pairs of a position and an axis.
    fn add(
        &mut self,
        passage: Passage,
        inputs: impl IntoIterator<Item = (usize, usize)>,
        outputs: impl IntoIterator<Item = (usize, usize)>,
    ) {
        let port = |(position, axis)| Port { position, axis, stretches: false };
        let inputs = inputs.into_iter().filter(|it| self.node.input(it.0).is_some()).map(port).collect();
        let outputs = outputs.into_iter().filter(|it| self.node.output_at(it.0).is_some()).map(port).collect();
        self.list.push(Track { passage, inputs, outputs });
    }

    /// One track for each axis, through these inputs and all the outputs.
    fn straight(&mut self, inputs: &[usize], passage: impl Fn(usize) -> Passage) -> Option<()> {
        let (rank, outputs) = (self.rank(*inputs.first()?)?, self.node.view.model.node_outputs(self.node.id).len());
        let has_rank = |value: Value| value.axes().is_some_and(|shape| shape.len() == rank);
        inputs.iter().filter_map(|&at| self.node.input(at)).all(has_rank).then_some(())?;
        let outputs: Vec<_> = (0..outputs).filter(|&at| self.node.output_at(at).is_some_and(has_rank)).collect();
        for axis in 0..rank {
            self.add(passage(axis), inputs.iter().map(|&at| (at, axis)), outputs.iter().map(|&at| (at, axis)));
        }
        Some(())
    }

    /// The same, apart on all axes but one.
    fn along(&mut self, inputs: &[usize], special: usize, passage: Passage) -> Option<()> {
        self.straight(inputs, |axis| if axis == special { passage } else { Passage::Apart })
    }

    /// Lets an input, without its last `skipped` axes, broadcast along the last tracks so far.
    fn stretch(&mut self, position: usize, skipped: usize) -> Option<()> {
        let Some(input) = self.node.input(position) else { return Some(()) };
        let rank = input.axes()?.len().saturating_sub(skipped);
        let first = self.list.len().checked_sub(rank)?;
        let ports = (0..rank).map(|axis| Port { position, axis, stretches: true });
        self.list[first..].iter_mut().zip(ports).for_each(|(track, port)| track.inputs.push(port));
        Some(())
    }

    /// Lays tracks as a pattern spells them, such as `bS#,b -> bS?`.
    ///
    /// | Sign | Meaning |
    /// |---|---|
    /// | A small letter, a capital, a digit | A track that is apart, that has the `capital` passage, that is derived |
    /// | `Q` | An attention's queries, which do not read each other |
    /// | `#` | A fixed size |
    /// | `?` | An output's size that may follow from any axis of the inputs |
    /// | `.` | An axis on no track |
    /// | `*` at the end | Any further axes: on no track in an input, and as `?` in an output |
    /// | `a\|b` | The first spelling that has the operand's rank |
    fn spell(&mut self, pattern: &str, capital: Passage) -> Option<()> {
        let (node, (inputs, outputs)) = (self.node, pattern.split_once(" -> ")?);
        let inputs = signs(inputs, |at| node.input(at), b'.')?;
        let outputs = signs(outputs, |at| node.output_at(at).filter(|it| it.is_used() || at == 0), b'?')?;
        let mut letters: Vec<u8> = inputs.iter().map(|it| it.0).filter(u8::is_ascii_alphanumeric).collect();
        letters.sort_unstable();
        letters.dedup();
        let ports = |all: &[(u8, (usize, usize))], sign: u8| -> Vec<_> {
            all.iter().filter(|it| it.0 == sign).map(|it| it.1).collect()
        };
        for letter in letters {
            let passage = match letter {
                b'a'..=b'z' => Passage::Apart,
                b'Q' => Passage::Placed,
                b'A'..=b'Z' => capital,
                _ => Passage::Derived,
            };
            self.add(passage, ports(&inputs, letter), ports(&outputs, letter));
        }
        ports(&inputs, b'#').into_iter().for_each(|port| self.add(Passage::Fixed, [port], []));
        let others = inputs.iter().filter(|it| !it.0.is_ascii_lowercase()).map(|it| it.1);
        self.add(Passage::Derived, others, ports(&outputs, b'?'));
        Some(())
    }

    /// Whether an input is absent or has one element.
    fn is_single(&self, position: usize) -> bool {
        self.node.input(position).is_none_or(|it| it.axes().is_some_and(|shape| shape.iter().all(|&it| it == ONE)))
    }
}

/// The sign of each axis of some operands, with its position and its axis.
fn signs<'v>(
    spelling: &str,
    operand: impl Fn(usize) -> Option<Value<'v>>,
    filler: u8,
) -> Option<Vec<(u8, (usize, usize))>> {
    let mut found = Vec::new();
    for (position, choices) in spelling.split(',').enumerate().filter(|it| !it.1.is_empty()) {
        let Some(value) = operand(position) else { continue };
        let rank = value.axes()?.len();
        let fits = |it: &&str| it.strip_suffix('*').map_or(it.len() == rank, |start| start.len() <= rank);
        let signs = choices.split('|').find(fits)?.trim_end_matches('*').bytes().chain(std::iter::repeat(filler));
        found.extend(signs.zip((0..rank).map(|axis| (position, axis))));
    }
    Some(found)
}
