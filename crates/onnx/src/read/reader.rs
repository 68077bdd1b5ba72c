//! The reader's state, and the top level of a model: opsets, the main graph and functions.

use std::borrow::Cow;

use bytes::Bytes;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use super::{ReadError, scope::Scope};
use crate::{
    model::*,
    wire::{Field, Fields, Span, WireError, readable, tag},
};

pub(super) type Result<T> = std::result::Result<T, ReadError>;

pub(super) const RECENT_OPERATORS: usize = 128;

pub(super) struct Reader<'a> {
    pub bytes: &'a [u8],
    pub model: Model,
    /// Seeded anew in each process, so that no file can make its names collide.
    pub hasher: DefaultHashBuilder,
    /// By name alone, which is quicker.
    pub standard_operators: HashMap<&'a [u8], OperatorId>,
    /// Some of those, found by a few of their letters, which is quicker still.
    pub recent_operators: [(Option<&'a [u8]>, OperatorId); RECENT_OPERATORS],
    /// By domain, name and overload.
    pub other_operators: HashMap<[&'a [u8]; 3], OperatorId>,
    /// The graphs around the one being read, outermost first.
    pub outer: Vec<Scope>,
    /// The undefined names of the current main graph or function, with its subgraphs.
    pub undefined: HashMap<&'a [u8], ValueId>,
    /// The position of each location in the model's list.
    pub data_files: HashMap<&'a str, usize>,
    /// The output names of the node being read.
    pub output_names: Vec<Span>,
}

pub(super) fn read(bytes: &Bytes) -> Result<Model> {
    let mut reader = Reader {
        bytes,
        model: Model { bytes: bytes.clone(), ..Model::default() },
        hasher: DefaultHashBuilder::default(),
        standard_operators: HashMap::new(),
        recent_operators: [(None, OperatorId::from_index(0)); RECENT_OPERATORS],
        other_operators: HashMap::new(),
        outer: Vec::new(),
        undefined: HashMap::new(),
        data_files: HashMap::new(),
        output_names: Vec::new(),
    };
    reader.read_model()?;
    Ok(reader.model)
}

/// Keeps a message that may occur once. Protobuf would merge a second one in, which spans cannot express.
#[inline]
pub(super) fn set_once(slot: &mut Option<Span>, field: &Field) -> Result<()> {
    match slot.replace(field.payload) {
        None => Ok(()),
        Some(_) => Err(ReadError::SplitMessage(field.start)),
    }
}

/// Spells the standard domain in one way.
#[inline]
pub(super) fn plain_domain(bytes: &[u8], domain: Span) -> Span {
    if domain.of(bytes) == b"ai.onnx" { Span::default() } else { domain }
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn fields(&self, message: Span) -> Fields<'a> {
        Fields::new(self.bytes, message)
    }

    /// Passes a name, and notes its spelling if it is not UTF-8.
    #[inline(always)]
    pub fn name(&mut self, span: Span) -> Span {
        let name = span.of(self.bytes);
        if !name.is_ascii()
            && let Cow::Owned(escaped) = readable(name)
        {
            self.model.escaped.insert(span.start, escaped);
        }
        span
    }

    pub fn string(&self, span: Span) -> String {
        readable(span.of(self.bytes)).into_owned()
    }

    pub fn fault(&mut self, kind: FaultKind, node: Option<NodeId>, message: String) {
        self.model.faults.push(Fault { kind, message, node });
    }

    fn read_model(&mut self) -> Result<()> {
        let (mut graph, mut opsets, mut functions) = (None, Vec::new(), Vec::new());
        for field in self.fields(Span::new(0, self.bytes.len())) {
            let field = field.map_err(|error| match error {
                WireError::Overrun(_) => ReadError::Truncated,
                WireError::Invalid(_) => error.into(),
            })?;
            match field.tag {
                tag::model::IR_VERSION => self.model.ir_version = field.varint as i64,
                tag::model::GRAPH => set_once(&mut graph, &field)?,
                tag::model::OPSET => opsets.push(self.read_opset(field.payload)?),
                tag::model::FUNCTION => functions.push(field.payload),
                _ => {}
            }
        }
        self.model.opsets = opsets;
        self.read_graph(graph.ok_or(ReadError::NoGraph)?, Owner::Model)?;
        functions.into_iter().try_for_each(|function| self.read_function(function))?;
        self.check_function_names();
        Ok(())
    }

    fn check_function_names(&mut self) {
        let mut seen = HashSet::new();
        let repeated = self.model.functions.iter().filter(|it| !seen.insert((&it.domain, &it.name, &it.overload)));
        let messages: Vec<_> =
            repeated.map(|it| format!("the function {}.{} is defined twice", it.domain, it.name)).collect();
        drop(seen);
        messages.into_iter().for_each(|message| self.fault(FaultKind::Unloadable, None, message));
    }

    fn read_opset(&self, encoded: Span) -> Result<Opset> {
        let mut opset = Opset { domain: String::new(), version: 0 };
        for field in self.fields(encoded) {
            let field = field?;
            match field.tag {
                tag::opset::DOMAIN => opset.domain = self.string(plain_domain(self.bytes, field.payload)),
                tag::opset::VERSION => opset.version = field.varint as i64,
                _ => {}
            }
        }
        Ok(opset)
    }

    fn read_function(&mut self, encoded: Span) -> Result<()> {
        let id = FunctionId::from_index(self.model.functions.len());
        let body = self.read_graph(encoded, Owner::Function(id))?;
        let [domain, name, overload] = Default::default();
        let mut function = Function { domain, name, overload, opsets: Vec::new(), body, defaults: Vec::new() };
        for field in self.fields(encoded) {
            let Field { tag, payload, .. } = field?;
            match tag {
                tag::function::NAME => function.name = self.string(payload),
                tag::function::DOMAIN => function.domain = self.string(plain_domain(self.bytes, payload)),
                tag::function::OVERLOAD => function.overload = self.string(payload),
                tag::function::OPSET => function.opsets.push(self.read_opset(payload)?),
                tag::function::DEFAULT => {
                    let (attribute, graph) = self.read_attribute(payload, None)?;
                    function.defaults.push(attribute);
                    if let Some(graph) = graph {
                        self.read_subgraph(body, attribute, graph, Owner::FunctionDefault(id))?;
                    }
                }
                _ => {}
            }
        }
        let mut children = std::mem::take(&mut self.model.graphs[body.index()].children);
        children.sort_by_key(|child| self.model.graphs[child.index()].encoded.start);
        self.model.graphs[body.index()].children = children;
        self.model.functions.push(function);
        Ok(())
    }
}
