//! The inputs whose elements the user has fixed. They are constants to the walk, and stay inputs of the model.

use shapecheck_dim::{Cond, Dim};
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;

use super::Reader;
use crate::walk::log::ClaimKind;
use crate::walk::store::{Constant, Elements, Slot};
use crate::{Error, Formula, Type};

impl Reader<'_> {
    /// Gives each value the type of its input, and returns the pins that follow from its length.
    pub(super) fn read_values(&mut self, named: &[(ValueId, Type<Spelled>)]) -> Result<Vec<(String, Formula)>, Error> {
        let (settings, mut pins) = (&self.engine.settings, Vec::new());
        for (input, ty) in named {
            let name = self.engine.model.value_name(*input);
            let Some((_, given)) = settings.values.iter().rfind(|value| value.0 == name) else { continue };
            let pinned = |size: &str| settings.dims.iter().rfind(|pin| pin.0 == size)?.1.constant();
            let fitted = given.fitted_to(name, ty, pinned)?;
            for (size, &length) in ty.sizes().into_iter().zip(fitted.shape()) {
                if let Spelled::Text(size) = size {
                    pins.push((size, Formula::from(length as i64)));
                }
            }
            self.inputs.values.push((*input, fitted));
        }
        Ok(pins)
    }

    /// Gives an input what is known of its elements, and says whether anything is.
    pub(super) fn fix_elements(&self, input: ValueId, ty: &Type<Dim>) -> Result<bool, Error> {
        let (engine, name) = (self.engine, self.engine.model.value_name(input));
        if let Some((_, ends)) = engine.settings.feed.iter().flatten().find(|fed| fed.0 == name) {
            let content = Elements::Extremes(engine.store.borrow_mut().list(&ends.map(Dim::Const)));
            engine.set_slot(input, Slot { content, ..engine.slot(input) });
            return Ok(true);
        }
        let Some((_, tensor)) = self.inputs.values.iter().find(|value| value.0 == input) else { return Ok(false) };
        let own = tensor.ty().map_sizes(|it| it.constant().map_or(Dim::Unknown, Dim::Const));
        for (declared, length) in ty.sizes().into_iter().zip(own.sizes()) {
            let shown = format!("{name}: {}", tensor.ty());
            self.learn(engine.solver().equal(declared, length), "the length of a value that the user gave", &shown)?;
        }
        let given = &mut engine.constants.borrow_mut().given;
        engine.set_slot(
            input,
            Slot { constant: Some(Constant::Given(given.len() as u32)), ..Slot::of(engine.intern(&own)) },
        );
        given.push(tensor.raw().clone());
        if engine.settings.feed.is_none() {
            engine.claim(ClaimKind::Proviso, Cond::UNKNOWN, None, format!("the input {name} is {}", tensor.spelled()));
        }
        Ok(true)
    }
}
