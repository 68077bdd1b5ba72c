//! Inferring one node from the types of its inputs.

use std::collections::BTreeSet;

use super::{Editor, Operation};
use crate::{Clause, Code, Contract, Diagnostic, ElemType, Error, Formula, Options, Shape, Tensor, Type};

/// What is known of an input of a node that is inferred alone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// Its type.
    Type(Type),
    /// Its elements too, as the shape for a Reshape needs.
    Constant(Tensor),
}

/// What follows for a node that is inferred alone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inference {
    /// The type of each output, over the names in the arguments. Any other size is `?`.
    pub outputs: Vec<Type>,
    /// What the node requires of those names, and what the types assume.
    pub contract: Contract,
    /// What is wrong with the node.
    pub diagnostics: Vec<Diagnostic>,
}

impl Operation {
    /// Infers this node with no model around it. `opset` is the version of its domain, and `arguments` has an entry
    /// for the name of each input.
    ///
    /// ```
    /// use shapecheck::{Argument, Operation, Options};
    ///
    /// let pool = Operation::new("MaxPool", &["x"], &["y"]).attribute("kernel_shape", [3]);
    /// let inferred = pool.infer(21, &[("x", Argument::Type("float[n, 8, 2*w]".parse()?))], &Options::new())?;
    /// assert_eq!(inferred.outputs[0].to_string(), "float[n, 8, 2*w - 2]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn infer(&self, opset: i64, arguments: &[(&str, Argument)], options: &Options) -> Result<Inference, Error> {
        let (mut editor, mut options, mut names) = (Editor::new(opset), options.clone(), BTreeSet::new());
        editor.set_opset(&self.domain, opset)?;
        for (name, argument) in arguments {
            match argument {
                Argument::Constant(tensor) => editor.set_constant(name, tensor)?,
                Argument::Type(ty) => {
                    // As an option, a type may lack its element type.
                    editor.add_input(name, &Type::Unknown)?;
                    options = options.input(*name, ty.clone());
                    names.extend(ty.sizes().iter().flat_map(Formula::names).map(str::to_owned));
                }
            }
        }
        editor.add(self.clone())?;
        // An input's size is only read as a formula if each name in it is a whole size of some input.
        for name in &names {
            let input = editor.fresh_name("size");
            editor.add_input(&input, &Type::tensor(ElemType::Bool, Shape::from(&[name.parse::<Formula>()?][..])))?;
        }
        // The caller's names are not declared free, so a node may well fix one.
        options.0.levels.denied.retain(|&code| code != Code::FrozenSize);
        let analysis = editor.analyze(&options.allow(Code::FrozenSize))?;
        // A made-up name would be made up again for the next node, and mean another size there.
        let is_given = |size: &Formula| size.names().iter().all(|name| names.contains(*name));
        let portable = |ty: &Type| ty.map_sizes(|size| if is_given(size) { size.clone() } else { Formula::UNKNOWN });
        let output = |name: &String| match name.as_str() {
            "" => Ok(Type::Unreachable),
            name => analysis.value(name).map(|value| portable(value.ty())),
        };
        let mut contract = analysis.contract().clone();
        let is_over_given = |clause: &Clause| {
            clause.condition.as_ref().is_none_or(|it| it.names().iter().all(|name| names.contains(*name)))
        };
        [&mut contract.requirements, &mut contract.guarded]
            .into_iter()
            .for_each(|clauses| clauses.retain(is_over_given));
        // The caller's formulas are no guess of ours.
        contract.assumptions.retain(|clause| clause.condition.is_some() || clause.node.is_some());
        let outputs = self.outputs.iter().map(output).collect::<Result<_, _>>()?;
        Ok(Inference { outputs, contract, diagnostics: analysis.diagnostics().to_vec() })
    }
}
