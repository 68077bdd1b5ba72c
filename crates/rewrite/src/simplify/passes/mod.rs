//! The passes of `simplify`, one in each file.

mod activations;
mod casts;
mod concats;
mod detours;
mod equal_nodes;
mod equal_weights;
mod expands;
mod functions;
mod gemms;
mod grids;
mod loops;
mod neutral;
mod pads;
mod reductions;
mod reshapes;
mod resizes;
mod scales;
mod sequences;
mod sizes;
mod slices;
mod splits;
mod squeezes;
mod transposes;
mod weights;
mod zeros;

use std::fmt;
use std::str::FromStr;

use shapecheck_types::Error;

use super::proposals::Proposals;

/// One kind of rewrite that `simplify` makes. It parses from its name, and prints as that.
#[derive(Clone, Copy)]
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    changes_rounding: bool,
    propose: fn(&mut Proposals),
}

const fn exact(name: &'static str, propose: fn(&mut Proposals), summary: &'static str) -> Pass {
    Pass { name, summary, changes_rounding: false, propose }
}

const fn rounding(name: &'static str, propose: fn(&mut Proposals), summary: &'static str) -> Pass {
    Pass { changes_rounding: true, ..exact(name, propose, summary) }
}

/// A round runs the first stage that changes anything. Within one, an earlier pass has the first choice of nodes.
///
/// Sizes are rebuilt once the tensors that they are read from have settled. Weights are merged last, since one that two
/// nodes share can no longer take in the factors of either.
#[rustfmt::skip]
pub(super) const STAGES: &[&[Pass]] = &[
    &[
        exact("functions", functions::inline, "inlines the model's own functions"),
        exact("loops", loops::unroll, "unrolls a Loop of a few constant trips"),
        exact("sequences", sequences::remove, "reads tensors in the place of a sequence of them"),
        exact("equal-nodes", equal_nodes::merge, "merges nodes that do the same to the same inputs"),
    ],
    &[
        exact("neutral", neutral::remove, "removes what changes nothing, such as a factor of 1"),
        exact("casts", casts::merge, "removes a Cast that loses nothing before another"),
        exact("squeezes", squeezes::give_axes, "gives a Squeeze its axes"),
        exact("grids", grids::remove, "removes a GatherND or ScatterND whose indices only count"),
        exact("expands", expands::remove, "removes an Expand that its reader would do anyway"),
        rounding("transposed-sums", transposes::cancel_across_sums, "cancels Transposes across sums and means"),
        exact("transposes", transposes::cancel, "cancels Transposes across the nodes between them"),
        exact("reshapes", reshapes::shorten, "shortens chains of Reshape, Squeeze, Unsqueeze, Flatten and Transpose"),
        exact("detours", detours::remove, "merges two Reshapes across the elementwise nodes between them"),
        exact("reductions", reductions::keep_axes, "merges a reduction with the Squeeze or Unsqueeze after it"),
        exact("concats", concats::merge, "merges Concats of Concats"),
        exact("splits", splits::gather, "makes one Split of the Slices or Gathers that share out an axis"),
        exact("slices", slices::merge, "merges Slices of Slices"),
        exact("pads", pads::absorb, "moves a Pad into the Conv, the pool or the Pad after it"),
        exact("resizes", resizes::give_scales, "gives a Resize constant scales for its computed sizes"),
        rounding("zeros", zeros::remove, "removes a bias of zeros, and a sum or mean of one element"),
        rounding("weights", weights::absorb, "moves BatchNormalization, Mul and Add into the weights before them"),
        rounding("activations", activations::recognize, "makes a HardSigmoid or HardSwish of its parts"),
        rounding("scales", scales::merge, "merges two constant factors, or two constant terms"),
        rounding("gemms", gemms::make, "makes a Gemm of a MatMul and an Add, or the reverse to save two Reshapes"),
    ],
    &[exact("sizes", sizes::rebuild, "computes the sizes that are needed anew, from their formulas")],
    &[exact("equal-weights", equal_weights::merge, "merges initializers with the same elements")],
];

impl Pass {
    /// Every pass, in the order in which they run.
    pub fn all() -> impl Iterator<Item = Self> {
        STAGES.iter().copied().flatten().copied()
    }

    /// What `--skip` calls it.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What it does, in a few words.
    pub fn summary(self) -> &'static str {
        self.summary
    }

    /// Whether a float that the model computes may differ in its last digits afterwards, or a zero in its sign.
    pub fn changes_rounding(self) -> bool {
        self.changes_rounding
    }

    pub(super) fn propose(self, proposals: &mut Proposals) {
        (self.propose)(proposals)
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Pass {}

impl FromStr for Pass {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all().find(|pass| pass.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(Self::name).collect();
            Error::Invalid(format!("there is no pass `{name}`; there are {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pass").field(&self.name).finish()
    }
}
