//! Initializers, and the right place for a constant.

use prost::Message;

use super::*;
use crate::{
    ElemType, MAX_FILE_SIZE, Tensor,
    proto::{
        AttributeProto, TensorProto, TensorShapeProto, TypeProto,
        attribute_proto::AttributeType as Kind,
        tensor_shape_proto::{Dimension, dimension},
        type_proto,
    },
    signature,
    wire::{Lenient, payloads, tag, with_field},
};

/// The first opset whose Constant can hold a sparse tensor.
const SPARSE_CONSTANT: i64 = 11;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Initializer,
    Node,
    /// An initializer of the main graph, for a subgraph that can hold the constant in neither way.
    MainGraph,
}

/// The most bytes of data in a constant, which leaves room for its name and its shape.
pub const MAX_CONSTANT_SIZE: usize = MAX_FILE_SIZE - (1 << 16);

pub(super) fn check_size(tensor: &Tensor) -> Result<()> {
    let size = tensor.stored_size();
    if size > MAX_CONSTANT_SIZE { Err(EditError::TensorTooLarge(size)) } else { Ok(()) }
}

impl TensorData {
    fn dense(tensor: &Tensor) -> Result<Self> {
        check_size(tensor)?;
        let proto = tensor.to_proto("");
        let encoded = proto.encode_to_vec().into();
        Ok(Self { encoded, sparse: false, elem: Some(tensor.elem()), dims: proto.dims })
    }

    fn of_attribute(attribute: &AttributeData) -> Option<Self> {
        Self::of_encoded(match &attribute.held {
            Held::Weight(weight) => weight.clone(),
            _ => payloads(&attribute.encoded, tag::attribute::TENSOR).last()?,
        })
    }

    fn of_encoded(encoded: Bytes) -> Option<Self> {
        let proto = TensorProto::read(encoded.clone()).ok()?;
        Some(Self { encoded, sparse: false, elem: ElemType::from_code(proto.data_type().into()), dims: proto.dims })
    }

    fn checked(encoded: Bytes) -> Result<Self> {
        Self::of_encoded(encoded).ok_or(EditError::Invalid("the tensor is not valid protobuf"))
    }

    fn ty(&self) -> TypeProto {
        let dim = |&size: &i64| Dimension { value: Some(dimension::Value::DimValue(size)), denotation: None };
        let shape = Some(TensorShapeProto { dim: self.dims.iter().map(dim).collect() });
        let tensor = type_proto::Tensor { elem_type: self.elem.map(ElemType::code), shape };
        TypeProto { value: Some(type_proto::Value::TensorType(tensor)), denotation: None }
    }

    fn into_attribute(self) -> AttributeData {
        if !self.sparse {
            return AttributeData::tensor("value", self.encoded);
        }
        let mut proto = AttributeProto { name: Some("sparse_value".into()), ..Default::default() };
        proto.set_type(Kind::SparseTensor);
        let encoded = with_field(&proto.encode_to_vec().into(), tag::attribute::SPARSE_TENSOR, &self.encoded);
        AttributeData { encoded: encoded.to_vec().into(), held: Held::Nothing }
    }
}

impl Draft {
    /// Defines a new name as a constant, in the place that [`Self::set_constant`] describes.
    pub fn add_constant(&mut self, graph: DraftGraph, name: &str, tensor: &Tensor) -> Result<DraftValue> {
        self.add_stored(graph, name, TensorData::dense(tensor)?)
    }

    /// The same, with an encoded `TensorProto`, which is shared.
    pub fn add_encoded_constant(&mut self, graph: DraftGraph, name: &str, encoded: Bytes) -> Result<DraftValue> {
        self.add_stored(graph, name, TensorData::checked(encoded)?)
    }

    /// Makes a value a constant under the same name. A node that made it stays, without it, until it is found dead.
    ///
    /// The constant is an initializer, and for an input its default. Within a function it is a Constant node. Below IR
    /// version 4 an initializer must be an input: so it is one in the main graph, and a subgraph uses a Constant node.
    /// A subgraph whose Constant is too old for the element type has an initializer after all, or reads one from the
    /// main graph. A function body has no such way out, which is an error.
    pub fn set_constant(&mut self, value: DraftValue, tensor: &Tensor) -> Result<()> {
        self.set_stored(value, TensorData::dense(tensor)?)
    }

    /// Like [`Self::set_constant`], with an encoded `TensorProto`, which is shared.
    pub fn set_encoded_constant(&mut self, value: DraftValue, encoded: Bytes) -> Result<()> {
        self.set_stored(value, TensorData::checked(encoded)?)
    }

    fn set_stored(&mut self, value: DraftValue, tensor: TensorData) -> Result<()> {
        let data = self.value(value)?;
        let place = match data.input {
            Some(_) if self.graphs[data.graph].function.is_some() => {
                return Err(EditError::Invalid("the input of a function cannot have a default"));
            }
            Some(_) => Place::Initializer,
            None => self.place(data.graph, &tensor)?,
        };
        self.disown(value);
        self.store(value, tensor, place);
        Ok(())
    }

    /// Whether [`Self::set_constant`] would make a Constant node of that type, which is then not worth folding.
    pub fn keeps_constant_nodes(&self, graph: DraftGraph, elem: ElemType) -> Result<bool> {
        self.graph(graph)?;
        let prefers_node = self.graphs[self.root(graph)].function.is_some()
            || (self.ir_version < INITIALIZERS_ALONE && graph != DraftGraph::MAIN);
        let constant = || signature::lookup("", "Constant", self.standard_opset(graph)?);
        Ok(prefers_node && constant().is_some_and(|it| it.constraints[it.outputs[0].constraint].tensor.contains(elem)))
    }

    /// Makes the output of a Constant node with a `value` an initializer, sharing its bytes, where that is the place
    /// for constants. Returns whether it did.
    pub fn constant_to_initializer(&mut self, node: DraftNode) -> Result<bool> {
        let data = self.node(node)?;
        let ([Some(value)], [attribute]) = (&data.outputs[..], &data.attributes[..]) else { return Ok(false) };
        let (value, tensor) = (*value, TensorData::of_attribute(attribute));
        let Some(tensor) = tensor.filter(|_| data.operator.is_standard("Constant")) else { return Ok(false) };
        if !matches!(self.place(data.graph, &tensor), Ok(Place::Initializer)) {
            return Ok(false);
        }
        self.discard_node(node);
        self.store(value, tensor, Place::Initializer);
        Ok(true)
    }

    fn add_stored(&mut self, graph: DraftGraph, name: &str, tensor: TensorData) -> Result<DraftValue> {
        let place = self.place(graph, &tensor)?;
        let value = self.claim(graph, name)?;
        self.store(value, tensor, place);
        Ok(value)
    }

    pub(super) fn place(&self, graph: DraftGraph, tensor: &TensorData) -> Result<Place> {
        let elem = tensor.elem.ok_or(EditError::Invalid("the tensor has no valid element type"))?;
        let fits_node = !tensor.sparse || self.standard_opset(graph) >= Some(SPARSE_CONSTANT);
        if self.keeps_constant_nodes(graph, elem)? && fits_node {
            Ok(Place::Node)
        } else if self.graphs[graph].function.is_some() {
            Err(EditError::NoPlace(elem))
        } else if self.ir_version < INITIALIZERS_ALONE
            && graph != DraftGraph::MAIN
            && self.root(graph) == DraftGraph::MAIN
        {
            Ok(Place::MainGraph)
        } else {
            Ok(Place::Initializer)
        }
    }

    /// Defines a value that no node makes.
    pub(super) fn store(&mut self, value: DraftValue, tensor: TensorData, place: Place) {
        let graph = self.values[value].graph;
        self.edited = true;
        match place {
            Place::Initializer => {
                if self.ir_version < INITIALIZERS_ALONE && graph == DraftGraph::MAIN {
                    let old = self.values[value].input.take().unwrap_or_else(|| {
                        self.graphs[graph].inputs.push(value);
                        Box::default()
                    });
                    self.values[value].input = Some(interface::retyped(&old, Some(&tensor.ty())).into());
                }
                if self.values[value].tensor.replace(tensor.into()).is_none() {
                    self.graphs[graph].initializers.push(value);
                }
            }
            Place::Node => {
                self.values[value].tensor = None;
                self.import_standard_opset(graph);
                let node = self.push_node(graph, functions::operator("", "Constant", ""), &[], &[Some(value)]);
                self.nodes[node].attributes.push(tensor.into_attribute());
                self.unsort(graph);
            }
            Place::MainGraph => {
                self.values[value].tensor = None;
                let name = self.fresh(self.values[value].name.clone());
                let outer = self.push_value(DraftGraph::MAIN, name);
                self.store(outer, tensor, Place::Initializer);
                self.push_identity(outer, value);
            }
        }
    }

    /// Gives the node that makes a value a new, unused output in its place.
    pub(super) fn disown(&mut self, value: DraftValue) {
        self.values[value].info = None;
        let Some(node) = self.values[value].producer.take() else { return };
        let name = self.fresh(self.values[value].name.clone());
        let spare = self.push_value(self.values[value].graph, name);
        self.values[spare].producer = Some(node);
        self.nodes[node]
            .outputs
            .iter_mut()
            .filter(|output| **output == Some(value))
            .for_each(|output| *output = Some(spare));
    }
}
