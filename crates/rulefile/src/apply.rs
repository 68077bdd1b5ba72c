//! The rule that a signature becomes: the inputs give the variables their values, and the outputs read them.

use std::collections::HashMap;

use shapecheck_dim::{Arithmetic, Expr};
use shapecheck_engine::rule::{Dim, Node, Outcome, Shape, Type};
use shapecheck_engine::{Code, ElemType, Formula};
use shapecheck_types::internal::*;

use super::{Axes, Elem, Input, IntAttribute, Pattern, Signature};

/// The values of a signature's variables at one node. One whose input is missing, or too little known, has none.
struct Binder<'s, 'n, 'a> {
    node: &'n Node<'a>,
    signature: &'s Signature,
    /// Each with the input that gave it.
    elems: HashMap<&'s str, (ElemType, usize)>,
    sizes: HashMap<&'s str, Dim<'a>>,
    rests: HashMap<&'s str, Shape<'a>>,
    /// The inputs' axes that are formulas, which wait for all the variables.
    formulas: Vec<(&'s Expr, Dim<'a>, &'s Input)>,
}

impl Signature {
    pub fn apply(&self, node: &Node) -> Outcome {
        self.check_arity(node)?;
        let (elems, sizes, rests, formulas) = Default::default();
        let mut binder = Binder { node, signature: self, elems, sizes, rests, formulas };
        self.attributes.iter().try_for_each(|attribute| binder.bind_attribute(attribute))?;
        let given = self.inputs.iter().enumerate().filter(|&(position, _)| node.has_input(position));
        let mut inputs: Vec<_> =
            given.filter_map(|(position, input)| Some((position, input.pattern.as_ref()?))).collect();
        let outputs = || self.outputs.iter().enumerate().filter_map(|(position, it)| Some((position, it.as_ref()?)));

        inputs.iter().try_for_each(|&(position, pattern)| binder.bind_elem(position, &pattern.elem))?;
        for (position, pattern) in outputs() {
            node.set_elem(position, binder.elem(&pattern.elem)?);
        }
        // The inputs of known rank may tell the ranks of the others.
        inputs.sort_by_key(|&(position, _)| node.rank(position).is_none());
        inputs.iter().try_for_each(|&(position, pattern)| binder.bind_shape(position, pattern))?;
        for axes in outputs().flat_map(|(_, pattern)| &pattern.axes) {
            if let Axes::Unknown(Some(name)) = axes {
                binder.sizes.entry(name).or_insert_with(|| node.data_dependent(Dim::UNKNOWN));
            }
        }
        self.conditions.iter().try_for_each(|condition| binder.require(condition))?;
        for &(formula, size, input) in &binder.formulas {
            let what = format_args!("sizes for `{formula}` in its input {}", input.name);
            node.require_equal(size, binder.size(formula)?, what)?;
        }
        for (position, pattern) in outputs().filter(|&(position, _)| node.has_output(position)) {
            binder.shape(pattern)?.map_or(Ok(()), |shape| node.set_shape(position, shape))?;
        }
        Ok(())
    }

    fn check_arity(&self, node: &Node) -> Outcome {
        let fail = |message: String| Err(node.fail(Code::BadArity, message));
        if let Some(extra) =
            (self.inputs.len()..node.input_count()).rfind(|&it| !self.more_inputs && node.has_input(it))
        {
            return fail(format!("has {} inputs, but its signature lists {}", extra + 1, self.inputs.len()));
        }
        let outputs = self.outputs.len()..node.output_count();
        if let Some(extra) = outputs.rev().find(|&it| !self.more_outputs && node.has_output(it)) {
            return fail(format!("has {} outputs, but its signature lists {}", extra + 1, self.outputs.len()));
        }
        match self.inputs.iter().enumerate().find(|&(position, input)| !input.is_optional && !node.has_input(position))
        {
            Some((_, input)) => fail(format!("needs its input {}", input.name)),
            None => Ok(()),
        }
    }
}

impl<'s, 'a> Binder<'s, '_, 'a> {
    fn bind_attribute(&mut self, IntAttribute { name, is_list, variables }: &'s IntAttribute) -> Outcome {
        let node = self.node;
        let given = if *is_list { node.ints(name).map(<[_]>::to_vec) } else { node.try_int(name).map(|it| vec![it]) };
        let defaults = || variables.iter().map(|&(_, default)| default).collect::<Option<Vec<_>>>();
        let values = given.or_else(|| defaults().filter(|_| !node.has_attribute(name)));
        let Some(values) = values.filter(|values| values.len() == variables.len()) else {
            let kind = if *is_list { format!("a list of {} integers", variables.len()) } else { "an integer".into() };
            return Err(node.fail(Code::BadAttribute, format_args!("needs {kind} in the attribute {name}")));
        };
        self.sizes.extend(variables.iter().zip(values).map(|((name, _), value)| (name.as_str(), value.into())));
        Ok(())
    }

    fn bind_elem(&mut self, position: usize, wanted: &'s Elem) -> Outcome {
        let (node, inputs) = (self.node, &self.signature.inputs);
        let mismatch = |wanted: String| {
            let (name, found) = (&inputs[position].name, node.input_type(position));
            node.fail(Code::TypeMismatch, format_args!("needs its input {name} to be {wanted}, but it is {found}"))
        };
        if node.elem(position).is_none() && !matches!(node.input_type(position), Type::Tensor(_) | Type::Unknown) {
            return Err(mismatch("a tensor".into()));
        }
        let Some(found) = node.elem(position) else { return Ok(()) };
        if let Elem::Variable(name) = wanted {
            let (bound, source) = *self.elems.entry(name).or_insert((found, position));
            let like = || format!("of type {} like {}", bound.name(), inputs[source].name);
            return if bound == found { Ok(()) } else { Err(mismatch(like()).about_types([source, position])) };
        }
        let other = self.elem(wanted)?.filter(|&wanted| wanted != found);
        other.map_or(Ok(()), |wanted| Err(mismatch(format!("of type {}", wanted.name()))))
    }

    fn elem(&self, elem: &Elem) -> Outcome<Option<ElemType>> {
        Ok(match elem {
            Elem::Any => None,
            Elem::Fixed(elem) => Some(*elem),
            Elem::Variable(name) => self.elems.get(name.as_str()).map(|&(elem, _)| elem),
            Elem::Attribute(name) => {
                let code = self.sizes[name.as_str()];
                let elem = code.constant().and_then(ElemType::from_code);
                Some(elem.ok_or_else(|| self.node.bad_attribute(name, "an element type's number", code))?)
            }
        })
    }

    fn bind_shape(&mut self, position: usize, pattern: &'s Pattern) -> Outcome {
        let (node, input) = (self.node, &self.signature.inputs[position]);
        let rest = pattern.axes.iter().find_map(|axes| if let Axes::Rest(names) = axes { Some(names) } else { None });
        let singles = pattern.axes.len() - usize::from(rest.is_some());
        let rank = match rest {
            Some(names) => names.first().and_then(|name| self.rests.get(name.as_str())).map(|run| singles + run.rank()),
            None => Some(singles),
        };
        let shape = match (node.try_shape(position), rank) {
            (Some(shape), _) if rank.map_or(shape.rank() >= singles, |rank| shape.rank() == rank) => shape,
            (Some(shape), _) => {
                let wanted = rank.map_or_else(|| format!("{singles} or more"), |rank| rank.to_string());
                let message =
                    format!("needs its input {} to have rank {wanted}, but it has rank {}", input.name, shape.rank());
                return Err(node.fail(Code::RankMismatch, message));
            }
            (None, Some(rank)) => node.shape_of_rank(position, rank)?,
            (None, None) => return Ok(()),
        };
        let mut sizes = &shape[..];
        for axes in &pattern.axes {
            let run;
            (run, sizes) = sizes.split_at(if let Axes::Rest(_) = axes { shape.rank() - singles } else { 1 });
            match axes {
                Axes::Unknown(_) => {}
                Axes::Size(Expr::Name(name)) => {
                    let bound = *self.sizes.entry(name).or_insert(run[0]);
                    node.require_equal(bound, run[0], format_args!("sizes for `{name}` in its input {}", input.name))?;
                }
                Axes::Size(formula) => self.formulas.push((formula, run[0], input)),
                Axes::Rest(names) => {
                    let Some(name) = names.first() else { continue };
                    for (&bound, &size) in self.rests.entry(name).or_insert_with(|| run.into()).iter().zip(run) {
                        node.require_equal(
                            bound,
                            size,
                            format_args!("sizes for `...{name}` in its input {}", input.name),
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    /// `None` if one of its variables has no value.
    fn evaluate(&self, expr: &Expr) -> Option<Dim<'a>> {
        // A variable without a value must not be taken for a size of the model that has its name.
        expr.names().into_iter().all(|name| self.sizes.contains_key(name)).then_some(())?;
        self.node.evaluate(&Formula::of(expr.clone()), |name| self.sizes.get(name).copied()).ok()
    }

    fn require(&self, condition: &Expr) -> Outcome {
        let Some(truth) = self.evaluate(condition) else { return Ok(()) };
        self.node.require(truth.is_true(), condition).map_err(|stop| {
            let values: Vec<_> =
                condition.names().iter().map(|name| format!("{name} is {}", self.sizes[name])).collect();
            if values.is_empty() { stop } else { stop.note(values.join(", ")) }
        })
    }

    /// The value of a formula, whose divisors must not be 0.
    fn size(&self, formula: &Expr) -> Outcome<Dim<'a>> {
        let mut pending = vec![formula];
        while let Some(part) = pending.pop() {
            if let Expr::Binary(Arithmetic::FloorDiv | Arithmetic::Mod, pair) = part
                && let Some(divisor) = self.evaluate(&pair[1])
            {
                self.node.require(divisor.is_true(), format_args!("the divisor `{}` not to be 0", pair[1]))?;
            }
            pending.extend(part.operands());
        }
        Ok(self.evaluate(formula).unwrap_or(Dim::UNKNOWN))
    }

    /// `None` if the rank is unknown.
    fn shape(&self, pattern: &Pattern) -> Outcome<Option<Shape<'a>>> {
        let mut shape = Shape::new();
        for axes in &pattern.axes {
            match axes {
                Axes::Unknown(None) => shape.push(self.node.data_dependent(Dim::UNKNOWN)),
                Axes::Unknown(Some(name)) => shape.push(self.sizes[name.as_str()]),
                Axes::Size(formula) => shape.push(self.size(formula)?),
                Axes::Rest(names) => {
                    let runs: Option<Vec<_>> = names.iter().map(|name| self.rests.get(name.as_str())).collect();
                    let Some(runs) = runs.filter(|runs| !runs.is_empty()) else { return Ok(None) };
                    let all = runs.iter().try_fold(Shape::new(), |all, run| self.node.broadcast(&all, run))?;
                    shape.extend(all.iter().copied());
                }
            }
        }
        Ok(Some(shape))
    }
}
