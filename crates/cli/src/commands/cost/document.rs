//! A cost as JSON. An amount is an exact integer, or a formula as text.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value as Json, json};
use shapecheck::{Amount, Analysis, Caveat, Cost, Rejection, Work};

use super::{Costed, Flags, Point};
use crate::json::{self, located, merged};

fn amount(amount: &Amount) -> Json {
    amount.constant().map_or_else(|| amount.to_string().into(), |number| json!(number))
}

fn work(work: &Work) -> Json {
    json!({
        "parameters": work.parameters,
        "flops": amount(&work.flops()),
        "matrix_flops": amount(&work.matrix_flops),
        "convolution_flops": amount(&work.convolution_flops),
        "elementwise_flops": amount(&work.elementwise_flops),
        "activation_bytes": amount(&work.activation_bytes),
    })
}

fn parts(parts: &BTreeMap<String, Work>) -> Vec<Json> {
    parts.iter().map(|(name, part)| merged(json!({"name": name}), work(part))).collect()
}

fn caveat(Caveat { kind, node, count, .. }: &Caveat) -> Json {
    let keys = json!({"kind": kind.name(), "bound": kind.is_bound(), "reason": kind.to_string(), "count": count});
    merged(keys, located(node.as_ref()))
}

fn point(Point { sizes, figures }: &Point) -> Json {
    let sizes: Map<_, _> = sizes.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let keys = match figures {
        Ok(at) => json!({
            "broken": null,
            "flops": at.flops,
            "matrix_flops": at.matrix_flops,
            "convolution_flops": at.convolution_flops,
            "elementwise_flops": at.elementwise_flops,
            "activation_bytes": at.activation_bytes,
            "peak_bytes": at.peak_bytes,
            "peak_node": at.peak_node,
        }),
        Err(clause) => json!({"broken": json::clauses(std::slice::from_ref(clause))[0]}),
    };
    merged(json!({"sizes": sizes}), keys)
}

/// The keys that need no chosen sizes.
pub fn formulas(cost: &Cost) -> Json {
    let values = &cost.dynamism;
    let peaks =
        cost.peaks.iter().map(|peak| merged(json!({"bytes": amount(&peak.bytes)}), located(peak.node.as_ref())));
    let outputs = values.outputs.iter().map(|(name, sizes)| json!({"name": name, "depends_on": sizes}));
    let rest = json!({
        "weight_bytes": cost.weight_bytes,
        "peak_bytes": amount(&cost.peak_bytes),
        "peaks": peaks.collect::<Vec<_>>(),
        "operators": parts(&cost.by_operator),
        "modules": parts(&cost.by_module),
        "caveats": cost.caveats.iter().map(caveat).collect::<Vec<_>>(),
        "unknowns": cost.unknowns.iter().map(json::unknown).collect::<Vec<_>>(),
        "values": {"static": values.fixed, "symbolic": values.symbolic, "dependent": values.dependent, "partial": values.partial},
        "outputs": outputs.collect::<Vec<_>>(),
    });
    merged(work(&cost.total), rest)
}

pub(super) fn whole(flags: &Flags, Costed { path, analysis, cost, points }: &Costed) -> Json {
    let fit = flags.fit.map(|budget| {
        json!({"bytes": budget.as_u64(), "size": flags.vary, "largest": points.first().map(|point| point.sizes[0].1)})
    });
    let rest = json!({
        "points": points.iter().map(point).collect::<Vec<_>>(),
        "fit": fit,
        "diagnostics": json::diagnostics(analysis.diagnostics()),
    });
    merged(merged(json::overview(path, analysis), formulas(cost)), rest)
}

pub fn refused(path: &Path, analysis: &Analysis, rejection: Option<&Rejection>) -> Json {
    let diagnostics = json!({"diagnostics": json::diagnostics(analysis.diagnostics())});
    merged(merged(json::overview(path, analysis), json::rejection(rejection)), diagnostics)
}
