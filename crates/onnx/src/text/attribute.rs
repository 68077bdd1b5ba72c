//! Attributes.

use super::{Parser, Result};
use crate::proto::{AttributeProto, attribute_proto::AttributeType as Kind};

/// Each kind of single value, with the kind of a list of them.
const LISTS: [(Kind, Kind); 7] = [
    (Kind::Float, Kind::Floats),
    (Kind::Int, Kind::Ints),
    (Kind::String, Kind::Strings),
    (Kind::Tensor, Kind::Tensors),
    (Kind::Graph, Kind::Graphs),
    (Kind::SparseTensor, Kind::SparseTensors),
    (Kind::TypeProto, Kind::TypeProtos),
];

impl Parser<'_> {
    /// Appends the attributes in angle brackets, if there are any.
    pub fn attributes(&mut self, attributes: &mut Vec<AttributeProto>) -> Result<()> {
        if !self.eat("<") {
            return Ok(());
        }
        self.list(">", |parser| {
            let name = parser.name()?;
            parser.attribute(name, attributes)
        })?;
        attributes.shrink_to_fit();
        Ok(())
    }

    /// Appends the attribute whose name has been read. It is built in place, to keep the frames of this recursion small.
    pub fn attribute(&mut self, name: String, attributes: &mut Vec<AttributeProto>) -> Result<()> {
        attributes.resize_with(attributes.len() + 1, Default::default);
        let attribute = attributes.last_mut().expect("one was just added");
        attribute.name = Some(name);
        let stated = if self.eat(":") { Some(self.attribute_kind()?) } else { None };
        self.expect("=")?;
        let kind = if self.eat("@") {
            attribute.ref_attr_name = Some(self.name()?);
            stated
        } else if self.peek() == Some('[') {
            Some(self.list_value(attribute, stated)?)
        } else {
            Some(self.single_value(attribute, stated)?)
        };
        attribute.r#type = kind.map(Into::into);
        Ok(())
    }

    fn attribute_kind(&mut self) -> Result<Kind> {
        let kind = Kind::from_str_name(&self.peek_word().to_ascii_uppercase()).filter(|&kind| kind != Kind::Undefined);
        let kind = kind.ok_or_else(|| self.expected("an attribute type such as `int` or `floats`"))?;
        self.word();
        Ok(kind)
    }

    fn list_value(&mut self, attribute: &mut AttributeProto, stated: Option<Kind>) -> Result<Kind> {
        let (start, nodes) = (self.offset(), self.node_offsets.len());
        self.expect("[")?;
        let mut item = LISTS.iter().find(|(_, list)| Some(*list) == stated).map(|&(item, _)| item).or(stated);
        let mut is_empty = true;
        self.list("]", |parser| {
            (item, is_empty) = (Some(parser.single_value(attribute, item)?), false);
            move_to_list(attribute);
            Ok(())
        })?;
        // The reader does not enter lists of graphs.
        self.node_offsets.truncate(nodes);
        match LISTS.iter().find(|(single, _)| Some(*single) == item) {
            Some(&(_, list)) if !is_empty || stated == Some(list) => Ok(list),
            _ => Err(self.error_at(start, "an empty list needs a list type, as in `axes: ints = []`")),
        }
    }

    fn single_value(&mut self, attribute: &mut AttributeProto, expected: Option<Kind>) -> Result<Kind> {
        let start = self.offset();
        let kind = if self.at_integer() && expected != Some(Kind::Float) {
            attribute.i = Some(self.integer()?);
            Kind::Int
        } else if self.at_number() {
            attribute.f = Some(self.float()?);
            Kind::Float
        } else if self.peek() == Some('"') && !self.at_quoted_graph()? {
            attribute.s = Some(self.string()?.into_bytes());
            Kind::String
        } else if self.at_type() {
            self.type_or_tensor(attribute)?
        } else if self.peek() == Some('"') || !self.peek_word().is_empty() {
            self.graph(attribute.g.get_or_insert_default())?;
            Kind::Graph
        } else {
            return Err(self.expected("an attribute value"));
        };
        match expected {
            Some(expected) if expected != kind => {
                let [expected, kind] = [expected, kind].map(|kind| kind.as_str_name().to_ascii_lowercase());
                Err(self.error_at(start, format!("expected a value of type {expected}, but this is of type {kind}")))
            }
            _ => Ok(kind),
        }
    }

    /// Whether the string that comes next is the name of a graph, as `onnx.printer` writes one that is no identifier.
    fn at_quoted_graph(&mut self) -> Result<bool> {
        let start = self.at;
        self.string()?;
        let is_graph = matches!(self.peek(), Some('(' | '='));
        self.at = start;
        Ok(is_graph)
    }

    fn type_or_tensor(&mut self, attribute: &mut AttributeProto) -> Result<Kind> {
        let start = self.offset();
        let ty = self.type_proto(0)?;
        let name = self.optional_name()?;
        if self.eat("=") || name.is_some() || self.peek() == Some('{') {
            attribute.t = Some(self.tensor(start, Some(&ty), name.unwrap_or_default())?);
            return Ok(Kind::Tensor);
        }
        attribute.tp = Some(ty);
        Ok(Kind::TypeProto)
    }
}

fn move_to_list(attribute: &mut AttributeProto) {
    attribute.ints.extend(attribute.i.take());
    attribute.floats.extend(attribute.f.take());
    attribute.strings.extend(attribute.s.take());
    attribute.tensors.extend(attribute.t.take());
    attribute.graphs.extend(attribute.g.take());
    attribute.type_protos.extend(attribute.tp.take());
}
