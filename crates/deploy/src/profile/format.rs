//! A profile in the spellings of the tools that take one.

use std::str::FromStr;

use shapecheck_types::Error;

use super::{InputShapes, Profile};

/// A tool that takes a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProfileFormat {
    /// TensorRT's `trtexec`: `--minShapes=x:1x3,y:1`.
    Trtexec,
    /// `polygraphy`: `--trt-min-shapes x:[1,3] y:[1]`.
    Polygraphy,
    /// The options of onnxruntime's TensorRT provider: `trt_profile_min_shapes=x:1x3,y:1`.
    Onnxruntime,
}

impl ProfileFormat {
    /// The tool's name in lower case, which `parse` reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trtexec => "trtexec",
            Self::Polygraphy => "polygraphy",
            Self::Onnxruntime => "onnxruntime",
        }
    }

    fn entry(self, name: &str, shape: &[i64]) -> Result<String, Error> {
        let joined = |mark| shape.iter().map(i64::to_string).collect::<Vec<_>>().join(mark);
        let refuse = |what| Err(Error::Invalid(format!("{} cannot be given the input {name}, {what}", self.name())));
        match self {
            Self::Polygraphy => Ok(format!("{name}:[{}]", joined(","))),
            _ if name.contains(',') => refuse("whose name has a comma"),
            Self::Onnxruntime if name.contains(':') => refuse("whose name has a colon"),
            Self::Onnxruntime if shape.is_empty() => refuse("which is a scalar"),
            Self::Trtexec if name.contains('\'') => refuse("whose name has a quote"),
            _ => {
                let quote = if name.contains(':') { "'" } else { "" };
                Ok(format!("{quote}{name}{quote}:{}", if shape.is_empty() { "scalar".into() } else { joined("x") }))
            }
        }
    }
}

impl FromStr for ProfileFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = [Self::Trtexec, Self::Polygraphy, Self::Onnxruntime].into_iter().find(|it| it.name() == name);
        found
            .ok_or_else(|| Error::Invalid(format!("a profile is for trtexec, polygraphy or onnxruntime, not `{name}`")))
    }
}

impl Profile {
    /// The tool's arguments for the dynamic inputs, as its process gets them and so without a shell's quotes. For
    /// onnxruntime, each is `OPTION=VALUE`. It fails on an input whose name the tool cannot read.
    pub fn arguments(&self, format: ProfileFormat) -> Result<Vec<String>, Error> {
        let dynamic: Vec<&InputShapes> = self.inputs.iter().filter(|input| input.is_dynamic).collect();
        let mut arguments = Vec::new();
        for (position, end) in ["min", "opt", "max"].into_iter().enumerate().filter(|_| !dynamic.is_empty()) {
            let entry =
                |input: &&InputShapes| format.entry(&input.name, [&input.min, &input.opt, &input.max][position]);
            let entries = dynamic.iter().map(entry).collect::<Result<Vec<_>, _>>()?;
            match format {
                ProfileFormat::Trtexec => arguments.push(format!("--{end}Shapes={}", entries.join(","))),
                ProfileFormat::Onnxruntime => arguments.push(format!("trt_profile_{end}_shapes={}", entries.join(","))),
                ProfileFormat::Polygraphy => {
                    arguments.extend([format!("--trt-{end}-shapes")].into_iter().chain(entries))
                }
            }
        }
        Ok(arguments)
    }
}
