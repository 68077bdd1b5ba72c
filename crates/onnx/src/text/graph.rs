//! Models, functions, graphs and nodes.

use super::{Parser, Result};
use crate::{
    MAX_GRAPH_DEPTH, ReadError,
    proto::{FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, ValueInfoProto},
};

impl<'t> Parser<'t> {
    pub fn model(&mut self) -> Result<ModelProto> {
        let mut model = ModelProto::default();
        self.header("model", |parser, key| {
            match key {
                "ir_version" => model.ir_version = Some(parser.integer()?),
                "opset_import" => model.opset_import.extend(parser.opsets()?),
                "producer_name" => model.producer_name = Some(parser.string()?),
                "producer_version" => model.producer_version = Some(parser.string()?),
                "domain" => model.domain = Some(parser.string()?),
                "model_version" => model.model_version = Some(parser.integer()?),
                "doc_string" => model.doc_string = Some(parser.string()?),
                "metadata_props" => {
                    parser.expect("[")?;
                    model.metadata_props.extend(parser.collect("]", Self::string_entry)?);
                }
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        self.graph(model.graph.get_or_insert_default())?;
        while self.peek().is_some() {
            model.functions.push(self.function()?);
        }
        Ok(model)
    }

    /// An optional `<key: value, ...>`. `value` reads one value, or returns false for a key that it does not know.
    fn header(&mut self, of: &str, mut value: impl FnMut(&mut Self, &'t str) -> Result<bool>) -> Result<()> {
        if !self.eat("<") {
            return Ok(());
        }
        self.list(">", |parser| {
            let (start, key) = (parser.offset(), parser.word());
            if !key.is_empty() {
                parser.expect(":")?;
            }
            if value(parser, key)? {
                return Ok(());
            }
            parser.at = start;
            Err(parser.expected(&format!("a property of a {of}, such as `opset_import`")))
        })
    }

    fn opsets(&mut self) -> Result<Vec<OperatorSetIdProto>> {
        self.expect("[")?;
        self.collect("]", |parser| {
            let domain = parser.string()?;
            parser.expect(":")?;
            Ok(OperatorSetIdProto { domain: Some(domain), version: Some(parser.integer()?) })
        })
    }

    fn function(&mut self) -> Result<FunctionProto> {
        let mut function = FunctionProto::default();
        self.header("function", |parser, key| {
            match key {
                "opset_import" => function.opset_import.extend(parser.opsets()?),
                "domain" => function.domain = Some(parser.string()?),
                "overload" => function.overload = Some(parser.string()?),
                "doc_string" => function.doc_string = Some(parser.string()?),
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        function.name = Some(self.name()?);
        let first_node = self.node_offsets.len();
        if self.eat("<") {
            self.list(">", |parser| {
                let name = parser.name()?;
                if matches!(parser.peek(), Some(':' | '=')) {
                    return parser.attribute(name, &mut function.attribute_proto);
                }
                function.attribute.push(name);
                Ok(())
            })?;
        }
        let nodes_in_defaults = self.node_offsets.len() - first_node;
        function.input = self.function_names(&mut function.value_info)?;
        self.expect("=>")?;
        function.output = self.function_names(&mut function.value_info)?;
        if self.eat("<") {
            function.value_info.extend(self.collect(">", Self::value_info)?);
        }
        self.nodes(&mut function.node)?;
        // The defaults are written before the body, and encoded after it.
        self.node_offsets[first_node..].rotate_left(nodes_in_defaults);
        Ok(function)
    }

    /// A function's inputs or outputs, whose types go to its value_info.
    fn function_names(&mut self, value_info: &mut Vec<ValueInfoProto>) -> Result<Vec<String>> {
        self.expect("(")?;
        let entries = self.collect(")", Self::value_info)?;
        let names = entries.iter().map(|entry| entry.name().to_owned()).collect();
        value_info.extend(entries.into_iter().filter(|entry| entry.r#type.is_some()));
        Ok(names)
    }

    pub fn graph(&mut self, graph: &mut GraphProto) -> Result<()> {
        if self.depth > MAX_GRAPH_DEPTH {
            return Err(self.error_at(self.at, ReadError::TooDeep.to_string()));
        }
        self.signature(graph)?;
        self.nodes(&mut graph.node)
    }

    /// All of a graph but its nodes.
    fn signature(&mut self, graph: &mut GraphProto) -> Result<()> {
        graph.name = Some(self.name()?);
        let mut declaration = |parser: &mut Self| {
            let (start, entry) = (parser.offset(), parser.value_info()?);
            let has_value = parser.eat("=");
            if has_value {
                graph.initializer.push(parser.tensor(start, entry.r#type.as_ref(), entry.name().to_owned())?);
            }
            Ok((entry, has_value))
        };
        if self.eat("(") {
            graph.input = self.collect(")", |parser| Ok(declaration(parser)?.0))?;
        }
        self.expect("=>")?;
        self.expect("(")?;
        graph.output = self.collect(")", Self::value_info)?;
        if self.eat("<") {
            let entries = self.collect(">", declaration)?.into_iter();
            graph.value_info = entries.filter(|(_, has_value)| !has_value).map(|(entry, _)| entry).collect();
        }
        Ok(())
    }

    fn nodes(&mut self, nodes: &mut Vec<NodeProto>) -> Result<()> {
        self.expect("{")?;
        self.depth += 1;
        while !self.eat("}") {
            if self.peek().is_none() {
                return Err(self.expected("a node or `}`"));
            }
            nodes.push(self.node()?);
        }
        self.depth -= 1;
        Ok(())
    }

    /// `[name] outputs = domain.Op:overload <attributes> (inputs)`, where the attributes may come last instead.
    fn node(&mut self) -> Result<NodeProto> {
        let start = self.offset();
        self.node_offsets.push(start);
        let mut node = NodeProto::default();
        if self.eat("[") {
            node.name = Some(self.optional_name()?.unwrap_or_default());
            self.expect("]")?;
        }
        node.output = self.operands()?;
        self.expect("=")?;
        let mut path = self.dotted_name()?;
        node.op_type = path.pop();
        node.domain = Some(path.join("."));
        if self.eat(":") {
            node.overload = Some(self.name()?);
        }
        self.attributes(&mut node.attribute)?;
        self.expect("(")?;
        node.input = self.operands()?;
        self.expect(")")?;
        if node.attribute.is_empty() {
            self.attributes(&mut node.attribute)?;
        }
        Ok(node)
    }

    /// Names separated by commas. Nothing before a comma is an empty name, and nothing after the last is no name.
    fn operands(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        loop {
            let name = self.optional_name()?;
            if !self.eat(",") {
                names.extend(name);
                return Ok(names);
            }
            names.push(name.unwrap_or_default());
        }
    }
}
