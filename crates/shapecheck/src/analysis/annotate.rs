//! Writing the model back with the inferred types.

use std::path::Path;

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{Annotations, GraphId, Pieces, Source, ValueId, is_same_file, write_atomically};

use super::{Analysis, Precision};
use crate::types::wire::{self, Encoder, Spelled};
use crate::{Error, Formula, Type};

/// An analysis's types, encoded.
pub(crate) struct Encoded<'a> {
    analysis: &'a Analysis,
    distinct: Vec<Option<Vec<u8>>>,
    inputs: FxHashMap<ValueId, Option<Vec<u8>>>,
    /// The model's outputs that must keep a part of their declarations.
    outputs: FxHashMap<usize, Option<Vec<u8>>>,
}

fn spelled(ty: &Type) -> Type<Spelled> {
    ty.map_sizes(&mut |size, _| size.into())
}

impl Annotations for Encoded<'_> {
    #[inline]
    fn value_type(&self, value: ValueId) -> Option<&[u8]> {
        let inferred = || self.distinct[self.analysis.descriptions.place(value)].as_deref();
        match self.analysis.model.0.value_source(value) {
            Source::Node(_) => inferred(),
            Source::Input => self.inputs.get(&value).map_or_else(inferred, Option::as_deref),
            _ => self.inputs.get(&value)?.as_deref(),
        }
    }

    fn output_type(&self, graph: GraphId, position: usize) -> Option<&[u8]> {
        let model = &self.analysis.model.0;
        match self.outputs.get(&position).filter(|_| graph == model.main_graph()) {
            Some(completed) => completed.as_deref(),
            None => self.distinct[self.analysis.descriptions.place(model.graph(graph).outputs[position])].as_deref(),
        }
    }
}

impl Analysis {
    pub(crate) fn encoded(&self) -> Encoded<'_> {
        let (model, descriptions) = (&self.model.0, &self.descriptions);
        let mut sizes = Encoder::new(|&size: &Dim| Spelled::from(&descriptions.formula(size)));
        let mut formulas = Encoder::new(|formula: &Formula| Spelled::from(formula));
        let outputs = model.graph(model.main_graph()).outputs.iter().enumerate();
        Encoded {
            analysis: self,
            distinct: descriptions.distinct.iter().map(|description| sizes.encode(&description.dims)).collect(),
            inputs: self.engine().inputs.types.iter().map(|(value, ty)| (*value, formulas.encode(ty))).collect(),
            outputs: outputs
                .filter(|&(_, &value)| descriptions.of(value).precision == Precision::Partial)
                .filter_map(|(position, &value)| {
                    Some((position, self.completed_output(position, descriptions.ty(value))?))
                })
                .collect(),
        }
    }

    /// A valid model declares an element type and a rank for each output, so those that we lack stay as declared.
    fn completed_output(&self, position: usize, ty: &Type) -> Option<Option<Vec<u8>>> {
        let model = &self.model.0;
        if !matches!(ty, Type::Tensor(_)) || ty.elem().is_some() && ty.shape().is_some() {
            return None;
        }
        let declared = wire::decode(model.declared_output_type(model.main_graph(), position)?).ok()?;
        let declared = declared.map_sizes(&mut |_, _| Spelled::Anonymous);
        Some(wire::encode(&Type::tensor(
            ty.elem().or(declared.elem()),
            spelled(ty).shape().or(declared.shape()).cloned(),
        )))
    }

    fn annotated(&self) -> Result<Pieces, Error> {
        crate::model::within_limit(self.given.0.annotated(&self.encoded()))
    }

    /// The encoded model, with the inferred types in its value_info and outputs. Every other byte is kept. It fails
    /// past 2 GiB, where [`Editor::save`](crate::Editor::save) moves the weights to a data file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.annotated()?.to_vec())
    }

    /// Writes what [`Self::to_bytes`] gives, atomically. References to external data stay as they are, and their files
    /// are not copied.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.given.check_target(path)?;
        let replaces_source = self.model.0.path().is_some_and(|source| is_same_file(source, path));
        let annotated = self.annotated()?;
        write_atomically(path, replaces_source, annotated.len(), |file| annotated.write_to(file))
            .map_err(|source| Error::Unwritable { path: path.into(), source })
    }
}
