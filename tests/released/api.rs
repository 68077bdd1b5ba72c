//! Every public item of the last release, by its path and signature. `record.py` writes this file: do not edit it.

#![allow(warnings, clippy::all)]

use shapecheck::*;

// Alias
const _: () = {
    fn field_name(it: Alias) -> String {
        it.name
    }
    fn field_original(it: Alias) -> String {
        it.original
    }
    fn traits_0(
        it: Alias,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Amount
const _: () = {
    fn constant<'this>(_0: &'this Amount) -> Option<i128> {
        <Amount>::constant(_0)
    }
    fn names<'this>(_0: &'this Amount) -> Vec<&'this str> {
        <Amount>::names(_0)
    }
    fn evaluate<'this>(_0: &'this Amount, _1: impl Fn(&str) -> Option<i64>) -> Option<i128> {
        <Amount>::evaluate(_0, _1)
    }
    fn traits_0(
        it: Amount,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Default
    + PartialEq
    + Eq
    + std::hash::Hash
    + std::fmt::Display
    + std::fmt::Debug {
        it
    }
    fn traits_1<'block>(it: Amount) -> impl std::ops::AddAssign<&'block Amount> {
        it
    }
    fn traits_2<'a>(it: Amount) -> impl std::iter::Sum<&'a Amount> {
        it
    }
};

// Analysis
const _: () = {
    fn to_bytes<'this>(_0: &'this Analysis) -> Result<Vec<u8>, Error> {
        <Analysis>::to_bytes(_0)
    }
    fn save<'this>(_0: &'this Analysis, _1: impl AsRef<std::path::Path>) -> Result<(), Error> {
        <Analysis>::save(_0, _1)
    }
    fn rejection<'this>(_0: &'this Analysis) -> Option<Rejection> {
        <Analysis>::rejection(_0)
    }
    fn gaps<'this>(_0: &'this Analysis) -> Vec<Gap> {
        <Analysis>::gaps(_0)
    }
    fn formula<'this>(_0: &'this Analysis, _1: &str) -> Result<Formula, Error> {
        <Analysis>::formula(_0, _1)
    }
    fn decide<'this>(_0: &'this Analysis, _1: &Condition) -> Option<bool> {
        <Analysis>::decide(_0, _1)
    }
    fn equal<'this>(_0: &'this Analysis, _1: &Formula, _2: &Formula) -> Option<bool> {
        <Analysis>::equal(_0, _1, _2)
    }
    fn at_most<'this>(_0: &'this Analysis, _1: &Formula, _2: &Formula) -> Option<bool> {
        <Analysis>::at_most(_0, _1, _2)
    }
    fn divisible<'this>(_0: &'this Analysis, _1: &Formula, _2: i64) -> Option<bool> {
        <Analysis>::divisible(_0, _1, _2)
    }
    fn bounds<'this>(_0: &'this Analysis, _1: &Formula) -> Bounds {
        <Analysis>::bounds(_0, _1)
    }
    fn evaluate<'this>(_0: &'this Analysis, _1: &Formula, _2: &[(&str, i64)]) -> Option<i64> {
        <Analysis>::evaluate(_0, _1, _2)
    }
    fn same_bytes<'this>(_0: &'this Analysis, _1: Value<'_>, _2: Value<'_>) -> Option<bool> {
        <Analysis>::same_bytes(_0, _1, _2)
    }
    fn unknowns<'this>(_0: &'this Analysis) -> Vec<Unknown> {
        <Analysis>::unknowns(_0)
    }
    fn values<'this>(_0: &'this Analysis) -> impl ExactSizeIterator<Item = Value<'this>> {
        <Analysis>::values(_0)
    }
    fn inputs<'this>(_0: &'this Analysis) -> Vec<Value<'this>> {
        <Analysis>::inputs(_0)
    }
    fn outputs<'this>(_0: &'this Analysis) -> Vec<Value<'this>> {
        <Analysis>::outputs(_0)
    }
    fn value<'this>(_0: &'this Analysis, _1: &str) -> Result<Value<'this>, Error> {
        <Analysis>::value(_0, _1)
    }
    fn model<'this>(_0: &'this Analysis) -> &'this Model {
        <Analysis>::model(_0)
    }
    fn diagnostics<'this>(_0: &'this Analysis) -> &'this [Diagnostic] {
        <Analysis>::diagnostics(_0)
    }
    fn is_consistent<'this>(_0: &'this Analysis) -> bool {
        <Analysis>::is_consistent(_0)
    }
    fn contract<'this>(_0: &'this Analysis) -> &'this Contract {
        <Analysis>::contract(_0)
    }
    fn cost<'this>(_0: &'this Analysis) -> Result<&'this Cost, Error> {
        <Analysis>::cost(_0)
    }
    fn input_sizes<'this>(_0: &'this Analysis) -> Vec<String> {
        <Analysis>::input_sizes(_0)
    }
    fn aliases<'this>(_0: &'this Analysis) -> Vec<Alias> {
        <Analysis>::aliases(_0)
    }
    fn fold<'this>(_0: &'this Analysis, _1: &FoldOptions) -> Result<Folded, Error> {
        <Analysis>::fold(_0, _1)
    }
    fn traits_0(
        it: Analysis,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug {
        it
    }
};

// Argument
const _: () = {
    fn Type(_0: Type) -> Argument {
        Argument::Type { 0: _0 }
    }
    fn Constant(_0: Tensor) -> Argument {
        Argument::Constant { 0: _0 }
    }
    fn traits_0(
        it: Argument,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Attribute
const _: () = {
    fn units() -> [Attribute; 2] {
        [Attribute::Graph, Attribute::Other]
    }
    fn Int(_0: i64) -> Attribute {
        Attribute::Int { 0: _0 }
    }
    fn Float(_0: f32) -> Attribute {
        Attribute::Float { 0: _0 }
    }
    fn String(_0: Vec<u8>) -> Attribute {
        Attribute::String { 0: _0 }
    }
    fn Ints(_0: Vec<i64>) -> Attribute {
        Attribute::Ints { 0: _0 }
    }
    fn Floats(_0: Vec<f32>) -> Attribute {
        Attribute::Floats { 0: _0 }
    }
    fn Strings(_0: Vec<Vec<u8>>) -> Attribute {
        Attribute::Strings { 0: _0 }
    }
    fn Tensor(_0: Tensor) -> Attribute {
        Attribute::Tensor { 0: _0 }
    }
    fn Type(_0: Type) -> Attribute {
        Attribute::Type { 0: _0 }
    }
    fn traits_0(
        it: Attribute,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + From<i64>
    + From<f32>
    + From<Vec<i64>>
    + From<Vec<f32>>
    + From<Tensor>
    + From<Type> {
        it
    }
    fn traits_1<'block>(it: Attribute) -> impl From<&'block str> {
        it
    }
    fn traits_2<const N: usize>(it: Attribute) -> impl From<[i64; N]> + From<[f32; N]> {
        it
    }
};

// Bounds
const _: () = {
    fn field_at_least(it: Bounds) -> Option<i64> {
        it.at_least
    }
    fn field_at_most(it: Bounds) -> Option<i64> {
        it.at_most
    }
    fn traits_0(
        it: Bounds,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + Default
    + PartialEq
    + Eq {
        it
    }
};

// Cause
const _: () = {
    fn units() -> [Cause; 9] {
        [
            Cause::Data,
            Cause::NoRule,
            Cause::Join,
            Cause::Trip,
            Cause::Budget,
            Cause::NoFormula,
            Cause::Input,
            Cause::MissingData,
            Cause::Error,
        ]
    }
    fn advice(_0: Cause) -> &'static str {
        <Cause>::advice(_0)
    }
    fn name(_0: Cause) -> &'static str {
        <Cause>::name(_0)
    }
    fn traits_0(
        it: Cause,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + std::fmt::Display {
        it
    }
};

// Caveat
const _: () = {
    fn field_kind(it: Caveat) -> CaveatKind {
        it.kind
    }
    fn field_node(it: Caveat) -> Option<Location> {
        it.node
    }
    fn field_count(it: Caveat) -> usize {
        it.count
    }
    fn traits_0(
        it: Caveat,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// CaveatKind
const _: () = {
    fn units() -> [CaveatKind; 6] {
        [
            CaveatKind::NoCost,
            CaveatKind::UnknownWork,
            CaveatKind::UnknownBytes,
            CaveatKind::Branch,
            CaveatKind::LoopPeak,
            CaveatKind::ManyPeaks,
        ]
    }
    fn name(_0: CaveatKind) -> &'static str {
        <CaveatKind>::name(_0)
    }
    fn is_bound(_0: CaveatKind) -> bool {
        <CaveatKind>::is_bound(_0)
    }
    fn traits_0(
        it: CaveatKind,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + std::fmt::Display {
        it
    }
};

// Census
const _: () = {
    fn field_nodes(it: Census) -> usize {
        it.nodes
    }
    fn field_operators(it: Census) -> std::collections::BTreeMap<String, usize> {
        it.operators
    }
    fn field_bytes(it: Census) -> u64 {
        it.bytes
    }
    fn traits_0(
        it: Census,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Clause
const _: () = {
    fn field_condition(it: Clause) -> Option<Condition> {
        it.condition
    }
    fn field_guard(it: Clause) -> Option<Condition> {
        it.guard
    }
    fn field_node(it: Clause) -> Option<Location> {
        it.node
    }
    fn field_reason(it: Clause) -> String {
        it.reason
    }
    fn traits_0(
        it: Clause,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Code
const _: () = {
    fn units() -> [Code; 23] {
        [
            Code::ShapeMismatch,
            Code::RankMismatch,
            Code::TypeMismatch,
            Code::BadAxis,
            Code::BadValue,
            Code::BadAttribute,
            Code::BadArity,
            Code::Overflow,
            Code::UndefinedName,
            Code::DuplicateName,
            Code::Cycle,
            Code::Recursion,
            Code::BadTensor,
            Code::BadDeclaration,
            Code::BadOpset,
            Code::RuleFailed,
            Code::NoRule,
            Code::NewerOpset,
            Code::StaleDeclaration,
            Code::FailingBranch,
            Code::RuntimesDiffer,
            Code::ExternalData,
            Code::Budget,
        ]
    }
    const fn name(_0: Code) -> &'static str {
        <Code>::name(_0)
    }
    fn traits_0(
        it: Code,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + std::fmt::Display {
        it
    }
};

// Condition
const _: () = {
    fn names<'this>(_0: &'this Condition) -> Vec<&'this str> {
        <Condition>::names(_0)
    }
    fn evaluate<'this>(_0: &'this Condition, _1: impl Fn(&str) -> Option<i64>) -> Option<bool> {
        <Condition>::evaluate(_0, _1)
    }
    fn traits_0(
        it: Condition,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + std::str::FromStr<Err = Error>
    + std::fmt::Display
    + std::fmt::Debug {
        it
    }
};

// Conflict
const _: () = {
    fn traits_0(
        it: Conflict,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::error::Error
    + std::fmt::Display {
        it
    }
};

// Contract
const _: () = {
    fn field_requirements(it: Contract) -> Vec<Clause> {
        it.requirements
    }
    fn field_assumptions(it: Contract) -> Vec<Clause> {
        it.assumptions
    }
    fn field_guarded(it: Contract) -> Vec<Clause> {
        it.guarded
    }
    fn traits_0(
        it: Contract,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + Default
    + PartialEq
    + Eq {
        it
    }
};

// Cost
const _: () = {
    fn field_total(it: Cost) -> Work {
        it.total
    }
    fn field_by_operator(it: Cost) -> std::collections::BTreeMap<String, Work> {
        it.by_operator
    }
    fn field_by_module(it: Cost) -> std::collections::BTreeMap<String, Work> {
        it.by_module
    }
    fn field_weight_bytes(it: Cost) -> u128 {
        it.weight_bytes
    }
    fn field_peak_bytes(it: Cost) -> Amount {
        it.peak_bytes
    }
    fn field_peaks(it: Cost) -> Vec<Peak> {
        it.peaks
    }
    fn field_caveats(it: Cost) -> Vec<Caveat> {
        it.caveats
    }
    fn field_unknowns(it: Cost) -> Vec<Unknown> {
        it.unknowns
    }
    fn field_dynamism(it: Cost) -> Dynamism {
        it.dynamism
    }
    fn at<'this>(_0: &'this Cost, _1: &[(&str, i64)]) -> Result<Figures, Error> {
        <Cost>::at(_0, _1)
    }
    fn broken_at<'this>(_0: &'this Cost, _1: &[(&str, i64)]) -> Result<Option<&'this Clause>, Error> {
        <Cost>::broken_at(_0, _1)
    }
    fn fit<'this>(_0: &'this Cost, _1: u128, _2: &str, _3: &[(&str, i64)]) -> Result<Option<i64>, Error> {
        <Cost>::fit(_0, _1, _2, _3)
    }
    fn input_bytes<'this>(_0: &'this Cost) -> &'this Amount {
        <Cost>::input_bytes(_0)
    }
    fn memory<'this>(_0: &'this Cost) -> impl ExactSizeIterator<Item = MemoryStep<'this>> {
        <Cost>::memory(_0)
    }
    fn traits_0(
        it: Cost,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + Clone + std::fmt::Debug {
        it
    }
};

// Diagnostic
const _: () = {
    fn field_severity(it: Diagnostic) -> Severity {
        it.severity
    }
    fn field_code(it: Diagnostic) -> Code {
        it.code
    }
    fn field_message(it: Diagnostic) -> String {
        it.message
    }
    fn field_node(it: Diagnostic) -> Option<Location> {
        it.node
    }
    fn field_operands(it: Diagnostic) -> Vec<Operand> {
        it.operands
    }
    fn field_notes(it: Diagnostic) -> Vec<String> {
        it.notes
    }
    fn is_error<'this>(_0: &'this Diagnostic) -> bool {
        <Diagnostic>::is_error(_0)
    }
    fn traits_0(
        it: Diagnostic,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::fmt::Display {
        it
    }
};

// Dynamism
const _: () = {
    fn field_fixed(it: Dynamism) -> usize {
        it.fixed
    }
    fn field_symbolic(it: Dynamism) -> usize {
        it.symbolic
    }
    fn field_dependent(it: Dynamism) -> usize {
        it.dependent
    }
    fn field_partial(it: Dynamism) -> usize {
        it.partial
    }
    fn field_outputs(it: Dynamism) -> Vec<(String, Vec<String>)> {
        it.outputs
    }
    fn traits_0(
        it: Dynamism,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + Default
    + PartialEq
    + Eq {
        it
    }
};

// Editor
const _: () = {
    fn to_model<'this>(_0: &'this mut Editor) -> Result<Model, Error> {
        <Editor>::to_model(_0)
    }
    fn analyze<'this>(_0: &'this mut Editor, _1: &Options) -> Result<Analysis, Error> {
        <Editor>::analyze(_0, _1)
    }
    fn save<'this>(_0: &'this mut Editor, _1: impl AsRef<std::path::Path>, _2: &Options) -> Result<Analysis, Error> {
        <Editor>::save(_0, _1, _2)
    }
    fn inputs<'this>(_0: &'this Editor) -> Vec<String> {
        <Editor>::inputs(_0)
    }
    fn outputs<'this>(_0: &'this Editor) -> Vec<String> {
        <Editor>::outputs(_0)
    }
    fn add_input<'this>(_0: &'this mut Editor, _1: &str, _2: &Type) -> Result<(), Error> {
        <Editor>::add_input(_0, _1, _2)
    }
    fn set_input_type<'this>(_0: &'this mut Editor, _1: &str, _2: &Type) -> Result<(), Error> {
        <Editor>::set_input_type(_0, _1, _2)
    }
    fn remove_input<'this>(_0: &'this mut Editor, _1: &str) -> Result<(), Error> {
        <Editor>::remove_input(_0, _1)
    }
    fn add_output<'this>(_0: &'this mut Editor, _1: &str) -> Result<(), Error> {
        <Editor>::add_output(_0, _1)
    }
    fn remove_output<'this>(_0: &'this mut Editor, _1: &str) -> Result<(), Error> {
        <Editor>::remove_output(_0, _1)
    }
    fn set_constant<'this>(_0: &'this mut Editor, _1: &str, _2: &Tensor) -> Result<(), Error> {
        <Editor>::set_constant(_0, _1, _2)
    }
    fn declare<'this>(_0: &'this mut Editor, _1: &str, _2: &Type) -> Result<(), Error> {
        <Editor>::declare(_0, _1, _2)
    }
    fn operations<'this>(_0: &'this mut Editor) -> Result<Vec<Operation>, Error> {
        <Editor>::operations(_0)
    }
    fn operation<'this>(_0: &'this Editor, _1: &str) -> Result<Operation, Error> {
        <Editor>::operation(_0, _1)
    }
    fn use_count<'this>(_0: &'this Editor, _1: &str) -> Result<usize, Error> {
        <Editor>::use_count(_0, _1)
    }
    fn add<'this>(_0: &'this mut Editor, _1: Operation) -> Result<(), Error> {
        <Editor>::add(_0, _1)
    }
    fn replace<'this>(_0: &'this mut Editor, _1: &str, _2: Operation) -> Result<(), Error> {
        <Editor>::replace(_0, _1, _2)
    }
    fn remove<'this>(_0: &'this mut Editor, _1: &str) -> Result<(), Error> {
        <Editor>::remove(_0, _1)
    }
    fn set_input<'this>(_0: &'this mut Editor, _1: &str, _2: usize, _3: &str) -> Result<(), Error> {
        <Editor>::set_input(_0, _1, _2, _3)
    }
    fn set_attribute<'this>(_0: &'this mut Editor, _1: &str, _2: &str, _3: impl Into<Attribute>) -> Result<(), Error> {
        <Editor>::set_attribute(_0, _1, _2, _3)
    }
    fn remove_attribute<'this>(_0: &'this mut Editor, _1: &str, _2: &str) -> Result<(), Error> {
        <Editor>::remove_attribute(_0, _1, _2)
    }
    fn rewire<'this>(_0: &'this mut Editor, _1: &str, _2: &str) -> Result<(), Error> {
        <Editor>::rewire(_0, _1, _2)
    }
    fn rename<'this>(_0: &'this mut Editor, _1: &str, _2: &str) -> Result<(), Error> {
        <Editor>::rename(_0, _1, _2)
    }
    fn fuse<'this>(_0: &'this mut Editor, _1: &[&str], _2: &str, _3: &str) -> Result<Operation, Error> {
        <Editor>::fuse(_0, _1, _2, _3)
    }
    fn remove_unused<'this>(_0: &'this mut Editor) -> () {
        <Editor>::remove_unused(_0)
    }
    fn new(_0: i64) -> Editor {
        <Editor>::new(_0)
    }
    fn set_opset<'this>(_0: &'this mut Editor, _1: &str, _2: i64) -> Result<(), Error> {
        <Editor>::set_opset(_0, _1, _2)
    }
    fn enter_subgraph<'this>(_0: &'this mut Editor, _1: &str, _2: &str) -> Result<(), Error> {
        <Editor>::enter_subgraph(_0, _1, _2)
    }
    fn enter_function<'this>(_0: &'this mut Editor, _1: &str) -> Result<(), Error> {
        <Editor>::enter_function(_0, _1)
    }
    fn leave<'this>(_0: &'this mut Editor) -> () {
        <Editor>::leave(_0)
    }
    fn fresh_name<'this>(_0: &'this mut Editor, _1: &str) -> String {
        <Editor>::fresh_name(_0, _1)
    }
    fn traits_0(
        it: Editor,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + Clone + std::fmt::Debug {
        it
    }
};

// ElemType
const _: () = {
    fn units() -> [ElemType; 28] {
        [
            ElemType::Float,
            ElemType::Uint8,
            ElemType::Int8,
            ElemType::Uint16,
            ElemType::Int16,
            ElemType::Int32,
            ElemType::Int64,
            ElemType::String,
            ElemType::Bool,
            ElemType::Float16,
            ElemType::Double,
            ElemType::Uint32,
            ElemType::Uint64,
            ElemType::Complex64,
            ElemType::Complex128,
            ElemType::Bfloat16,
            ElemType::Float8E4M3Fn,
            ElemType::Float8E4M3Fnuz,
            ElemType::Float8E5M2,
            ElemType::Float8E5M2Fnuz,
            ElemType::Uint4,
            ElemType::Int4,
            ElemType::Float4E2M1,
            ElemType::Float8E8M0,
            ElemType::Uint2,
            ElemType::Int2,
            ElemType::Float6E2M3,
            ElemType::Float6E3M2,
        ]
    }
    fn ALL() -> &'static [ElemType] {
        <ElemType>::ALL
    }
    const fn name(_0: ElemType) -> &'static str {
        <ElemType>::name(_0)
    }
    fn from_name(_0: &str) -> Option<ElemType> {
        <ElemType>::from_name(_0)
    }
    const fn from_code(_0: i64) -> Option<ElemType> {
        <ElemType>::from_code(_0)
    }
    const fn bits(_0: ElemType) -> Option<u32> {
        <ElemType>::bits(_0)
    }
    const fn code(_0: ElemType) -> i32 {
        <ElemType>::code(_0)
    }
    const fn integer_range(_0: ElemType) -> Option<(i128, i128)> {
        <ElemType>::integer_range(_0)
    }
    const fn is_integer(_0: ElemType) -> bool {
        <ElemType>::is_integer(_0)
    }
    const fn is_float(_0: ElemType) -> bool {
        <ElemType>::is_float(_0)
    }
    fn traits_0(
        it: ElemType,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + std::fmt::Display {
        it
    }
};

// Error
const _: () = {
    fn units() -> [Error; 1] {
        [Error::Cancelled]
    }
    fn Unreadable(it: Error) -> Option<(Option<std::path::PathBuf>, String)> {
        let Error::Unreadable { path: _path, reason: _reason, .. } = it else { return None };
        Some((_path, _reason))
    }
    fn Unwritable(it: Error) -> Option<(std::path::PathBuf, std::io::Error)> {
        let Error::Unwritable { path: _path, source: _source, .. } = it else { return None };
        Some((_path, _source))
    }
    fn Syntax(it: Error) -> Option<(String, String)> {
        let Error::Syntax { text: _text, reason: _reason, .. } = it else { return None };
        Some((_text, _reason))
    }
    fn BadRule(it: Error) -> Option<(Option<std::path::PathBuf>, usize, usize, String)> {
        let Error::BadRule { path: _path, line: _line, column: _column, reason: _reason, .. } = it else { return None };
        Some((_path, _line, _column, _reason))
    }
    fn NoSuchName(it: Error) -> Option<(&'static str, String, String)> {
        let Error::NoSuchName { kind: _kind, name: _name, hint: _hint, .. } = it else { return None };
        Some((_kind, _name, _hint))
    }
    fn Inconsistent(it: Error) -> Option<(String, Vec<Diagnostic>)> {
        let Error::Inconsistent { reason: _reason, diagnostics: _diagnostics, .. } = it else { return None };
        Some((_reason, _diagnostics))
    }
    fn MissingSizes(it: Error) -> Option<(Vec<String>,)> {
        let Error::MissingSizes { names: _names, .. } = it else { return None };
        Some((_names,))
    }
    fn Invalid(_0: String) -> Error {
        Error::Invalid { 0: _0 }
    }
    fn traits_0(it: Error) -> impl Send + Sync + Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display {
        it
    }
};

// Explanation
const _: () = {
    fn field_axes(it: Explanation) -> Vec<Vec<Step>> {
        it.axes
    }
    fn field_gaps(it: Explanation) -> Vec<Gap> {
        it.gaps
    }
    fn traits_0(
        it: Explanation,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Figures
const _: () = {
    fn field_flops(it: Figures) -> i128 {
        it.flops
    }
    fn field_matrix_flops(it: Figures) -> i128 {
        it.matrix_flops
    }
    fn field_convolution_flops(it: Figures) -> i128 {
        it.convolution_flops
    }
    fn field_elementwise_flops(it: Figures) -> i128 {
        it.elementwise_flops
    }
    fn field_activation_bytes(it: Figures) -> i128 {
        it.activation_bytes
    }
    fn field_peak_bytes(it: Figures) -> i128 {
        it.peak_bytes
    }
    fn field_peak_node(it: Figures) -> Option<String> {
        it.peak_node
    }
    fn traits_0(
        it: Figures,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// FoldOptions
const _: () = {
    fn new() -> FoldOptions {
        <FoldOptions>::new()
    }
    fn size_limit(_0: FoldOptions, _1: u64) -> FoldOptions {
        <FoldOptions>::size_limit(_0, _1)
    }
    fn scratch(_0: FoldOptions, _1: impl Into<std::path::PathBuf>) -> FoldOptions {
        <FoldOptions>::scratch(_0, _1)
    }
    fn progress(
        _0: FoldOptions,
        _1: impl Fn(Progress) -> std::ops::ControlFlow<()> + Send + Sync + 'static,
    ) -> FoldOptions {
        <FoldOptions>::progress(_0, _1)
    }
    fn traits_0(it: FoldOptions) -> impl Send + Sync + Unpin + Clone + Default + std::fmt::Debug {
        it
    }
};

// Folded
const _: () = {
    fn model<'this>(_0: &'this Folded) -> &'this Model {
        <Folded>::model(_0)
    }
    fn before<'this>(_0: &'this Folded) -> &'this Census {
        <Folded>::before(_0)
    }
    fn after<'this>(_0: &'this Folded) -> &'this Census {
        <Folded>::after(_0)
    }
    fn assumptions<'this>(_0: &'this Folded) -> &'this [Clause] {
        <Folded>::assumptions(_0)
    }
    fn diagnostics<'this>(_0: &'this Folded) -> &'this [Diagnostic] {
        <Folded>::diagnostics(_0)
    }
    fn save<'this>(_0: &'this Folded, _1: impl AsRef<std::path::Path>) -> Result<Option<std::path::PathBuf>, Error> {
        <Folded>::save(_0, _1)
    }
    fn traits_0(it: Folded) -> impl Send + Sync + Unpin + Clone + std::fmt::Debug {
        it
    }
};

// Formula
const _: () = {
    fn UNKNOWN() -> Formula {
        <Formula>::UNKNOWN
    }
    fn is_unknown<'this>(_0: &'this Formula) -> bool {
        <Formula>::is_unknown(_0)
    }
    fn constant<'this>(_0: &'this Formula) -> Option<i64> {
        <Formula>::constant(_0)
    }
    fn names<'this>(_0: &'this Formula) -> Vec<&'this str> {
        <Formula>::names(_0)
    }
    fn evaluate<'this>(_0: &'this Formula, _1: impl Fn(&str) -> Option<i64>) -> Option<i128> {
        <Formula>::evaluate(_0, _1)
    }
    fn traits_0(
        it: Formula,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + From<i64>
    + std::str::FromStr<Err = Error>
    + std::fmt::Display
    + std::fmt::Debug {
        it
    }
};

// Gap
const _: () = {
    fn field_cause(it: Gap) -> Cause {
        it.cause
    }
    fn field_node(it: Gap) -> Option<Location> {
        it.node
    }
    fn field_input(it: Gap) -> Option<String> {
        it.input
    }
    fn field_unknowns(it: Gap) -> Vec<Unknown> {
        it.unknowns
    }
    fn field_affected(it: Gap) -> usize {
        it.affected
    }
    fn traits_0(
        it: Gap,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Inference
const _: () = {
    fn field_outputs(it: Inference) -> Vec<Type> {
        it.outputs
    }
    fn field_contract(it: Inference) -> Contract {
        it.contract
    }
    fn field_diagnostics(it: Inference) -> Vec<Diagnostic> {
        it.diagnostics
    }
    fn traits_0(
        it: Inference,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// KnownOperator
const _: () = {
    fn field_domain(it: KnownOperator) -> &'static str {
        it.domain
    }
    fn field_name(it: KnownOperator) -> &'static str {
        it.name
    }
    fn field_versions(it: KnownOperator) -> Vec<i64> {
        it.versions
    }
    fn field_standard(it: KnownOperator) -> bool {
        it.standard
    }
    fn field_has_rule(it: KnownOperator) -> bool {
        it.has_rule
    }
    fn traits_0(
        it: KnownOperator,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Location
const _: () = {
    fn field_name(it: Location) -> String {
        it.name
    }
    fn field_operator(it: Location) -> String {
        it.operator
    }
    fn field_scope(it: Location) -> Vec<String> {
        it.scope
    }
    fn field_line(it: Location) -> Option<(u32, String)> {
        it.line
    }
    fn field_module(it: Location) -> Option<String> {
        it.module
    }
    fn field_trace(it: Location) -> Option<String> {
        it.trace
    }
    fn traits_0(
        it: Location,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::fmt::Display {
        it
    }
};

// MapType
const _: () = {
    fn field_key<D>(it: MapType<D>) -> Option<ElemType> {
        it.key
    }
    fn field_value<D>(it: MapType<D>) -> Type<D> {
        it.value
    }
    fn traits_0<D>(it: MapType<D>) -> impl Send
    where
        D: Send,
    {
        it
    }
    fn traits_1<D>(it: MapType<D>) -> impl Sync
    where
        D: Sync,
    {
        it
    }
    fn traits_2<D>(it: MapType<D>) -> impl Unpin
    where
        D: Unpin,
    {
        it
    }
    fn traits_3<D>(it: MapType<D>) -> impl std::panic::UnwindSafe
    where
        D: std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_4<D>(it: MapType<D>) -> impl std::panic::RefUnwindSafe
    where
        D: std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_5<D: Clone>(it: MapType<D>) -> impl Clone {
        it
    }
    fn traits_6<D: std::fmt::Debug>(it: MapType<D>) -> impl std::fmt::Debug {
        it
    }
    fn traits_7<D: PartialEq>(it: MapType<D>) -> impl PartialEq {
        it
    }
    fn traits_8<D: Eq>(it: MapType<D>) -> impl Eq {
        it
    }
    fn traits_9<D: std::hash::Hash>(it: MapType<D>) -> impl std::hash::Hash {
        it
    }
};

// MemoryStep
const _: () = {
    fn field_node<'a>(it: MemoryStep<'a>) -> &'a str {
        it.node
    }
    fn field_needs<'a>(it: MemoryStep<'a>) -> &'a Amount {
        it.needs
    }
    fn field_change<'a>(it: MemoryStep<'a>) -> &'a Amount {
        it.change
    }
    fn traits_0<'a>(
        it: MemoryStep<'a>,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Model
const _: () = {
    fn operators<'this>(_0: &'this Model, _1: &Options) -> Vec<UsedOperator> {
        <Model>::operators(_0, _1)
    }
    fn edit<'this>(_0: &'this Model) -> Editor {
        <Model>::edit(_0)
    }
    fn open(_0: impl AsRef<std::path::Path>) -> Result<Model, Error> {
        <Model>::open(_0)
    }
    fn read(_0: impl AsRef<std::path::Path>) -> Result<Model, Error> {
        <Model>::read(_0)
    }
    fn from_bytes(_0: impl Into<Vec<u8>>) -> Result<Model, Error> {
        <Model>::from_bytes(_0)
    }
    fn from_text(_0: &str) -> Result<Model, Error> {
        <Model>::from_text(_0)
    }
    fn analyze<'this>(_0: &'this Model, _1: &Options) -> Result<Analysis, Error> {
        <Model>::analyze(_0, _1)
    }
    fn to_bytes<'this>(_0: &'this Model) -> Result<Vec<u8>, Error> {
        <Model>::to_bytes(_0)
    }
    fn external_files<'this>(_0: &'this Model) -> Vec<String> {
        <Model>::external_files(_0)
    }
    fn traits_0(
        it: Model,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + Clone + std::fmt::Debug {
        it
    }
};

// Nearest
const _: () = {
    fn field_name(it: Nearest) -> String {
        it.name
    }
    fn field_refused(it: Nearest) -> i64 {
        it.refused
    }
    fn field_below(it: Nearest) -> Option<i64> {
        it.below
    }
    fn field_above(it: Nearest) -> Option<i64> {
        it.above
    }
    fn traits_0(
        it: Nearest,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Operand
const _: () = {
    fn field_name(it: Operand) -> String {
        it.name
    }
    fn field_ty(it: Operand) -> Type {
        it.ty
    }
    fn field_origin(it: Operand) -> Option<String> {
        it.origin
    }
    fn traits_0(
        it: Operand,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Operation
const _: () = {
    fn field_domain(it: Operation) -> String {
        it.domain
    }
    fn field_operator(it: Operation) -> String {
        it.operator
    }
    fn field_overload(it: Operation) -> String {
        it.overload
    }
    fn field_name(it: Operation) -> String {
        it.name
    }
    fn field_inputs(it: Operation) -> Vec<String> {
        it.inputs
    }
    fn field_outputs(it: Operation) -> Vec<String> {
        it.outputs
    }
    fn field_attributes(it: Operation) -> std::collections::BTreeMap<String, Attribute> {
        it.attributes
    }
    fn new(_0: &str, _1: &[&str], _2: &[&str]) -> Operation {
        <Operation>::new(_0, _1, _2)
    }
    fn domain(_0: Operation, _1: &str) -> Operation {
        <Operation>::domain(_0, _1)
    }
    fn attribute(_0: Operation, _1: &str, _2: impl Into<Attribute>) -> Operation {
        <Operation>::attribute(_0, _1, _2)
    }
    fn infer<'this>(_0: &'this Operation, _1: i64, _2: &[(&str, Argument)], _3: &Options) -> Result<Inference, Error> {
        <Operation>::infer(_0, _1, _2, _3)
    }
    fn traits_0(
        it: Operation,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + Clone + std::fmt::Debug + PartialEq
    {
        it
    }
};

// OptionalType
const _: () = {
    fn field_element<D>(it: OptionalType<D>) -> Type<D> {
        it.element
    }
    fn field_present<D>(it: OptionalType<D>) -> Option<bool> {
        it.present
    }
    fn traits_0<D>(it: OptionalType<D>) -> impl Send
    where
        D: Send,
    {
        it
    }
    fn traits_1<D>(it: OptionalType<D>) -> impl Sync
    where
        D: Sync,
    {
        it
    }
    fn traits_2<D>(it: OptionalType<D>) -> impl Unpin
    where
        D: Unpin,
    {
        it
    }
    fn traits_3<D>(it: OptionalType<D>) -> impl std::panic::UnwindSafe
    where
        D: std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_4<D>(it: OptionalType<D>) -> impl std::panic::RefUnwindSafe
    where
        D: std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_5<D: Clone>(it: OptionalType<D>) -> impl Clone {
        it
    }
    fn traits_6<D: std::fmt::Debug>(it: OptionalType<D>) -> impl std::fmt::Debug {
        it
    }
    fn traits_7<D: PartialEq>(it: OptionalType<D>) -> impl PartialEq {
        it
    }
    fn traits_8<D: Eq>(it: OptionalType<D>) -> impl Eq {
        it
    }
    fn traits_9<D: std::hash::Hash>(it: OptionalType<D>) -> impl std::hash::Hash {
        it
    }
};

// Options
const _: () = {
    fn new() -> Options {
        <Options>::new()
    }
    fn dim(_0: Options, _1: impl Into<String>, _2: impl Into<Formula>) -> Options {
        <Options>::dim(_0, _1, _2)
    }
    fn input(_0: Options, _1: impl Into<String>, _2: Type) -> Options {
        <Options>::input(_0, _1, _2)
    }
    fn assume(_0: Options, _1: Condition) -> Options {
        <Options>::assume(_0, _1)
    }
    fn rules(_0: Options, _1: rule::Rules) -> Options {
        <Options>::rules(_0, _1)
    }
    fn strict(_0: Options, _1: bool) -> Options {
        <Options>::strict(_0, _1)
    }
    fn trust_declared(_0: Options, _1: bool) -> Options {
        <Options>::trust_declared(_0, _1)
    }
    fn freeze_initializers(_0: Options, _1: bool) -> Options {
        <Options>::freeze_initializers(_0, _1)
    }
    fn max_passes(_0: Options, _1: usize) -> Options {
        <Options>::max_passes(_0, _1)
    }
    fn traits_0(it: Options) -> impl Send + Sync + Unpin + Clone + std::fmt::Debug + Default {
        it
    }
};

// Peak
const _: () = {
    fn field_bytes(it: Peak) -> Amount {
        it.bytes
    }
    fn field_node(it: Peak) -> Option<Location> {
        it.node
    }
    fn traits_0(
        it: Peak,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Precision
const _: () = {
    fn units() -> [Precision; 5] {
        [Precision::Unreachable, Precision::Static, Precision::Symbolic, Precision::Dependent, Precision::Partial]
    }
    fn is_exact(_0: Precision) -> bool {
        <Precision>::is_exact(_0)
    }
    fn name(_0: Precision) -> &'static str {
        <Precision>::name(_0)
    }
    fn traits_0(
        it: Precision,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord {
        it
    }
};

// Progress
const _: () = {
    fn field_stage(it: Progress) -> Stage {
        it.stage
    }
    fn field_done(it: Progress) -> u64 {
        it.done
    }
    fn field_total(it: Progress) -> u64 {
        it.total
    }
    fn traits_0(
        it: Progress,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Rejection
const _: () = {
    fn field_broken(it: Rejection) -> Vec<Clause> {
        it.broken
    }
    fn field_nearest(it: Rejection) -> Vec<Nearest> {
        it.nearest
    }
    fn traits_0(
        it: Rejection,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Role
const _: () = {
    fn units() -> [Role; 3] {
        [Role::Input, Role::Constant, Role::Computed]
    }
    fn name(_0: Role) -> &'static str {
        <Role>::name(_0)
    }
    fn traits_0(
        it: Role,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash {
        it
    }
};

// SequenceType
const _: () = {
    fn field_element<D>(it: SequenceType<D>) -> Type<D> {
        it.element
    }
    fn field_length<D>(it: SequenceType<D>) -> D {
        it.length
    }
    fn field_items<D>(it: SequenceType<D>) -> Option<Vec<Type<D>>> {
        it.items
    }
    fn traits_0<D>(it: SequenceType<D>) -> impl Send
    where
        D: Send,
    {
        it
    }
    fn traits_1<D>(it: SequenceType<D>) -> impl Sync
    where
        D: Sync,
    {
        it
    }
    fn traits_2<D>(it: SequenceType<D>) -> impl Unpin
    where
        D: Unpin,
    {
        it
    }
    fn traits_3<D>(it: SequenceType<D>) -> impl std::panic::UnwindSafe
    where
        D: std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_4<D>(it: SequenceType<D>) -> impl std::panic::RefUnwindSafe
    where
        D: std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_5<D: Clone>(it: SequenceType<D>) -> impl Clone {
        it
    }
    fn traits_6<D: std::fmt::Debug>(it: SequenceType<D>) -> impl std::fmt::Debug {
        it
    }
    fn traits_7<D: PartialEq>(it: SequenceType<D>) -> impl PartialEq {
        it
    }
    fn traits_8<D: Eq>(it: SequenceType<D>) -> impl Eq {
        it
    }
    fn traits_9<D: std::hash::Hash>(it: SequenceType<D>) -> impl std::hash::Hash {
        it
    }
};

// Severity
const _: () = {
    fn units() -> [Severity; 3] {
        [Severity::Error, Severity::Warning, Severity::Note]
    }
    fn traits_0(
        it: Severity,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash
    + PartialOrd
    + Ord
    + std::fmt::Display {
        it
    }
};

// Shape
const _: () = {
    fn new<D>() -> Shape<D> {
        <Shape<D>>::new()
    }
    fn rank<'this, D>(_0: &'this Shape<D>) -> usize {
        <Shape<D>>::rank(_0)
    }
    fn push<'this, D>(_0: &'this mut Shape<D>, _1: impl Into<D>) -> () {
        <Shape<D>>::push(_0, _1)
    }
    fn insert<'this, D>(_0: &'this mut Shape<D>, _1: usize, _2: impl Into<D>) -> () {
        <Shape<D>>::insert(_0, _1, _2)
    }
    fn remove<'this, D>(_0: &'this mut Shape<D>, _1: usize) -> D {
        <Shape<D>>::remove(_0, _1)
    }
    fn pop<'this, D>(_0: &'this mut Shape<D>) -> Option<D> {
        <Shape<D>>::pop(_0)
    }
    fn traits_0<D>(it: Shape<D>) -> impl Send
    where
        D: Send,
    {
        it
    }
    fn traits_1<D>(it: Shape<D>) -> impl Sync
    where
        D: Sync,
    {
        it
    }
    fn traits_2<D>(it: Shape<D>) -> impl Unpin
    where
        D: Unpin,
    {
        it
    }
    fn traits_3<D>(it: Shape<D>) -> impl std::panic::UnwindSafe
    where
        D: std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_4<D>(it: Shape<D>) -> impl std::panic::RefUnwindSafe
    where
        D: std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_5<D: std::fmt::Display>(it: Shape<D>) -> impl std::fmt::Display {
        it
    }
    fn traits_6<D: Clone>(it: Shape<D>) -> impl Clone {
        it
    }
    fn traits_7<D: std::fmt::Debug>(it: Shape<D>) -> impl std::fmt::Debug {
        it
    }
    fn traits_8<D: PartialEq>(it: Shape<D>) -> impl PartialEq {
        it
    }
    fn traits_9<D: Eq>(it: Shape<D>) -> impl Eq {
        it
    }
    fn traits_10<D: std::hash::Hash>(it: Shape<D>) -> impl std::hash::Hash {
        it
    }
    fn traits_11<D>(
        it: Shape<D>,
    ) -> impl Default + std::ops::Deref<Target = [D]> + std::ops::DerefMut + AsRef<[D]> + FromIterator<D> + Extend<D>
    {
        it
    }
    fn traits_12<'block, D: Clone>(it: Shape<D>) -> impl From<&'block [D]> {
        it
    }
    fn traits_13<'s, D>(it: &'s Shape<D>) -> impl IntoIterator<Item = &'s D, IntoIter = std::slice::Iter<'s, D>> {
        it
    }
};

// Solver
const _: () = {
    fn new() -> Solver {
        <Solver>::new()
    }
    fn learn<'this>(_0: &'this mut Solver, _1: &Condition) -> Result<(), Conflict> {
        <Solver>::learn(_0, _1)
    }
    fn decide<'this>(_0: &'this mut Solver, _1: &Condition) -> Option<bool> {
        <Solver>::decide(_0, _1)
    }
    fn simplify<'this>(_0: &'this mut Solver, _1: &Formula) -> Formula {
        <Solver>::simplify(_0, _1)
    }
    fn join<'this>(_0: &'this mut Solver, _1: &Type, _2: &Type) -> Type {
        <Solver>::join(_0, _1, _2)
    }
    fn unify<'this>(_0: &'this mut Solver, _1: &Type, _2: &Type) -> Result<Type, Conflict> {
        <Solver>::unify(_0, _1, _2)
    }
    fn traits_0(
        it: Solver,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + Clone + std::fmt::Debug + Default
    {
        it
    }
};

// Stage
const _: () = {
    fn units() -> [Stage; 2] {
        [Stage::Evaluating, Stage::Writing]
    }
    fn traits_0(
        it: Stage,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Step
const _: () = {
    fn field_size(it: Step) -> Formula {
        it.size
    }
    fn field_value(it: Step) -> String {
        it.value
    }
    fn field_role(it: Step) -> Role {
        it.role
    }
    fn field_axis(it: Step) -> Option<usize> {
        it.axis
    }
    fn field_node(it: Step) -> Option<Location> {
        it.node
    }
    fn field_from(it: Step) -> Vec<Formula> {
        it.from
    }
    fn traits_0(
        it: Step,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Support
const _: () = {
    fn units() -> [Support; 4] {
        [Support::BuiltIn, Support::Custom, Support::Function, Support::Missing]
    }
    fn name(_0: Support) -> &'static str {
        <Support>::name(_0)
    }
    fn traits_0(
        it: Support,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + Copy
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash {
        it
    }
};

// Tensor
const _: () = {
    fn from_ints(_0: ElemType, _1: &[usize], _2: &[i64]) -> Result<Tensor, Error> {
        <Tensor>::from_ints(_0, _1, _2)
    }
    fn from_floats(_0: ElemType, _1: &[usize], _2: &[f64]) -> Result<Tensor, Error> {
        <Tensor>::from_floats(_0, _1, _2)
    }
    fn from_strings(_0: &[usize], _1: &[impl AsRef<[u8]>]) -> Result<Tensor, Error> {
        <Tensor>::from_strings(_0, _1)
    }
    fn from_bytes(_0: ElemType, _1: &[usize], _2: &[u8]) -> Result<Tensor, Error> {
        <Tensor>::from_bytes(_0, _1, _2)
    }
    fn elem<'this>(_0: &'this Tensor) -> ElemType {
        <Tensor>::elem(_0)
    }
    fn shape<'this>(_0: &'this Tensor) -> &'this [usize] {
        <Tensor>::shape(_0)
    }
    fn ty<'this>(_0: &'this Tensor) -> Type {
        <Tensor>::ty(_0)
    }
    fn to_ints<'this>(_0: &'this Tensor) -> Option<Vec<i64>> {
        <Tensor>::to_ints(_0)
    }
    fn to_floats<'this>(_0: &'this Tensor) -> Option<Vec<f64>> {
        <Tensor>::to_floats(_0)
    }
    fn to_strings<'this>(_0: &'this Tensor) -> Option<Vec<&'this [u8]>> {
        <Tensor>::to_strings(_0)
    }
    fn to_bytes<'this>(_0: &'this Tensor) -> Option<Vec<u8>> {
        <Tensor>::to_bytes(_0)
    }
    fn traits_0(
        it: Tensor,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq
    + std::hash::Hash {
        it
    }
    fn traits_1(it: Attribute) -> impl From<Tensor> {
        it
    }
};

// TensorType
const _: () = {
    fn field_elem<D>(it: TensorType<D>) -> Option<ElemType> {
        it.elem
    }
    fn field_shape<D>(it: TensorType<D>) -> Option<Shape<D>> {
        it.shape
    }
    fn traits_0<D>(it: TensorType<D>) -> impl Send
    where
        D: Send,
    {
        it
    }
    fn traits_1<D>(it: TensorType<D>) -> impl Sync
    where
        D: Sync,
    {
        it
    }
    fn traits_2<D>(it: TensorType<D>) -> impl Unpin
    where
        D: Unpin,
    {
        it
    }
    fn traits_3<D>(it: TensorType<D>) -> impl std::panic::UnwindSafe
    where
        D: std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_4<D>(it: TensorType<D>) -> impl std::panic::RefUnwindSafe
    where
        D: std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_5<D: std::fmt::Display>(it: TensorType<D>) -> impl std::fmt::Display {
        it
    }
    fn traits_6<D: Clone>(it: TensorType<D>) -> impl Clone {
        it
    }
    fn traits_7<D: std::fmt::Debug>(it: TensorType<D>) -> impl std::fmt::Debug {
        it
    }
    fn traits_8<D: PartialEq>(it: TensorType<D>) -> impl PartialEq {
        it
    }
    fn traits_9<D: Eq>(it: TensorType<D>) -> impl Eq {
        it
    }
    fn traits_10<D: std::hash::Hash>(it: TensorType<D>) -> impl std::hash::Hash {
        it
    }
};

// Type
const _: () = {
    fn units<D>() -> [Type<D>; 2] {
        [Type::Unreachable, Type::Unknown]
    }
    fn Tensor<D>(_0: TensorType<D>) -> Type<D> {
        Type::Tensor { 0: _0 }
    }
    fn SparseTensor<D>(_0: TensorType<D>) -> Type<D> {
        Type::SparseTensor { 0: _0 }
    }
    fn Sequence<D>(_0: Box<SequenceType<D>>) -> Type<D> {
        Type::Sequence { 0: _0 }
    }
    fn Optional<D>(_0: Box<OptionalType<D>>) -> Type<D> {
        Type::Optional { 0: _0 }
    }
    fn Map<D>(_0: Box<MapType<D>>) -> Type<D> {
        Type::Map { 0: _0 }
    }
    fn Opaque<D>(_0: Box<(String, String)>) -> Type<D> {
        Type::Opaque { 0: _0 }
    }
    fn tensor<D>(_0: impl Into<Option<ElemType>>, _1: impl Into<Option<Shape<D>>>) -> Type<D> {
        <Type<D>>::tensor(_0, _1)
    }
    fn sequence<D>(_0: Type<D>, _1: D) -> Type<D> {
        <Type<D>>::sequence(_0, _1)
    }
    fn optional<D>(_0: Type<D>) -> Type<D> {
        <Type<D>>::optional(_0)
    }
    fn map<D>(_0: impl Into<Option<ElemType>>, _1: Type<D>) -> Type<D> {
        <Type<D>>::map(_0, _1)
    }
    fn elem<'this, D>(_0: &'this Type<D>) -> Option<ElemType> {
        <Type<D>>::elem(_0)
    }
    fn shape<'this, D>(_0: &'this Type<D>) -> Option<&'this Shape<D>> {
        <Type<D>>::shape(_0)
    }
    fn traits_0<D>(it: Type<D>) -> impl Send
    where
        D: Send,
    {
        it
    }
    fn traits_1<D>(it: Type<D>) -> impl Sync
    where
        D: Sync,
    {
        it
    }
    fn traits_2<D>(it: Type<D>) -> impl Unpin
    where
        D: Unpin,
    {
        it
    }
    fn traits_3<D>(it: Type<D>) -> impl std::panic::UnwindSafe
    where
        D: std::panic::UnwindSafe + std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_4<D>(it: Type<D>) -> impl std::panic::RefUnwindSafe
    where
        D: std::panic::RefUnwindSafe,
    {
        it
    }
    fn traits_5(it: Attribute) -> impl From<Type> {
        it
    }
    fn traits_6<D: std::fmt::Display>(it: Type<D>) -> impl std::fmt::Display {
        it
    }
    fn traits_7(it: Type) -> impl std::str::FromStr<Err = Error> {
        it
    }
    fn traits_8<D: Clone>(it: Type<D>) -> impl Clone {
        it
    }
    fn traits_9<D: std::fmt::Debug>(it: Type<D>) -> impl std::fmt::Debug {
        it
    }
    fn traits_10<D: PartialEq>(it: Type<D>) -> impl PartialEq {
        it
    }
    fn traits_11<D: Eq>(it: Type<D>) -> impl Eq {
        it
    }
    fn traits_12<D: std::hash::Hash>(it: Type<D>) -> impl std::hash::Hash {
        it
    }
};

// Unknown
const _: () = {
    fn field_name(it: Unknown) -> String {
        it.name
    }
    fn field_cause(it: Unknown) -> Cause {
        it.cause
    }
    fn field_node(it: Unknown) -> Option<Location> {
        it.node
    }
    fn field_input(it: Unknown) -> Option<String> {
        it.input
    }
    fn field_element(it: Unknown) -> Option<(String, usize)> {
        it.element
    }
    fn field_at_least(it: Unknown) -> Option<i64> {
        it.at_least
    }
    fn field_at_most(it: Unknown) -> Formula {
        it.at_most
    }
    fn traits_0(
        it: Unknown,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// UsedOperator
const _: () = {
    fn field_domain(it: UsedOperator) -> String {
        it.domain
    }
    fn field_name(it: UsedOperator) -> String {
        it.name
    }
    fn field_opset(it: UsedOperator) -> Option<i64> {
        it.opset
    }
    fn field_nodes(it: UsedOperator) -> usize {
        it.nodes
    }
    fn field_support(it: UsedOperator) -> Support {
        it.support
    }
    fn traits_0(
        it: UsedOperator,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + PartialEq
    + Eq {
        it
    }
};

// Value
const _: () = {
    fn explain<'block, 'this>(_0: &'this Value<'block>) -> Explanation {
        <Value<'block>>::explain(_0)
    }
    fn byte_size<'block, 'this>(_0: &'this Value<'block>) -> Formula {
        <Value<'block>>::byte_size(_0)
    }
    fn content<'block, 'this>(_0: &'this Value<'block>) -> Option<Tensor> {
        <Value<'block>>::content(_0)
    }
    fn name<'a, 'this>(_0: &'this Value<'a>) -> &'a str {
        <Value<'a>>::name(_0)
    }
    fn scope<'a, 'this>(_0: &'this Value<'a>) -> Vec<String> {
        <Value<'a>>::scope(_0)
    }
    fn path<'a, 'this>(_0: &'this Value<'a>) -> String {
        <Value<'a>>::path(_0)
    }
    fn ty<'a, 'this>(_0: &'this Value<'a>) -> &'a Type {
        <Value<'a>>::ty(_0)
    }
    fn precision<'a, 'this>(_0: &'this Value<'a>) -> Precision {
        <Value<'a>>::precision(_0)
    }
    fn role<'a, 'this>(_0: &'this Value<'a>) -> Role {
        <Value<'a>>::role(_0)
    }
    fn node<'a, 'this>(_0: &'this Value<'a>) -> Option<Location> {
        <Value<'a>>::node(_0)
    }
    fn elements<'a, 'this>(_0: &'this Value<'a>) -> Option<Vec<Formula>> {
        <Value<'a>>::elements(_0)
    }
    fn traits_0<'a>(
        it: Value<'a>,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + Clone + Copy {
        it
    }
    fn traits_1<'block>(it: Value<'block>) -> impl PartialEq + Eq + std::hash::Hash + std::fmt::Debug {
        it
    }
};

// Work
const _: () = {
    fn field_parameters(it: Work) -> u128 {
        it.parameters
    }
    fn field_matrix_flops(it: Work) -> Amount {
        it.matrix_flops
    }
    fn field_convolution_flops(it: Work) -> Amount {
        it.convolution_flops
    }
    fn field_elementwise_flops(it: Work) -> Amount {
        it.elementwise_flops
    }
    fn field_activation_bytes(it: Work) -> Amount {
        it.activation_bytes
    }
    fn flops<'this>(_0: &'this Work) -> Amount {
        <Work>::flops(_0)
    }
    fn traits_0(
        it: Work,
    ) -> impl Send
    + Sync
    + Unpin
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + Clone
    + std::fmt::Debug
    + Default
    + PartialEq
    + Eq {
        it
    }
    fn traits_1<'block>(it: Work) -> impl std::ops::AddAssign<&'block Work> {
        it
    }
};

// known_operators
const _: () = {
    fn known_operators() -> Vec<KnownOperator> {
        known_operators()
    }
};

// rule::Cond
const _: () = {
    fn holds<'a>(_0: rule::Cond<'a>) -> bool {
        <rule::Cond<'a>>::holds(_0)
    }
    fn select<'a>(_0: rule::Cond<'a>, _1: impl Into<rule::Dim<'a>>, _2: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Cond<'a>>::select(_0, _1, _2)
    }
    fn traits_0<'a>(it: rule::Cond<'a>) -> impl Unpin + Clone + Copy {
        it
    }
    fn traits_1<'block>(
        it: rule::Cond<'block>,
    ) -> impl From<bool>
    + std::ops::BitAnd<Output = rule::Cond<'block>>
    + std::ops::BitOr<Output = rule::Cond<'block>>
    + std::ops::Not<Output = rule::Cond<'block>>
    + std::fmt::Debug {
        it
    }
};

// rule::Dim
const _: () = {
    fn UNKNOWN<'a>() -> rule::Dim<'a> {
        <rule::Dim<'a>>::UNKNOWN
    }
    fn constant<'a>(_0: rule::Dim<'a>) -> Option<i64> {
        <rule::Dim<'a>>::constant(_0)
    }
    fn is_known<'a>(_0: rule::Dim<'a>) -> bool {
        <rule::Dim<'a>>::is_known(_0)
    }
    fn formula<'a>(_0: rule::Dim<'a>) -> Formula {
        <rule::Dim<'a>>::formula(_0)
    }
    fn floor_div<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Dim<'a>>::floor_div(_0, _1)
    }
    fn ceil_div<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Dim<'a>>::ceil_div(_0, _1)
    }
    fn trunc_div<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Dim<'a>>::trunc_div(_0, _1)
    }
    fn modulo<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Dim<'a>>::modulo(_0, _1)
    }
    fn min<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Dim<'a>>::min(_0, _1)
    }
    fn max<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Dim<'a>>::max(_0, _1)
    }
    fn equals<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Cond<'a> {
        <rule::Dim<'a>>::equals(_0, _1)
    }
    fn at_least<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Cond<'a> {
        <rule::Dim<'a>>::at_least(_0, _1)
    }
    fn at_most<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Cond<'a> {
        <rule::Dim<'a>>::at_most(_0, _1)
    }
    fn above<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Cond<'a> {
        <rule::Dim<'a>>::above(_0, _1)
    }
    fn below<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Cond<'a> {
        <rule::Dim<'a>>::below(_0, _1)
    }
    fn divisible_by<'a>(_0: rule::Dim<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Cond<'a> {
        <rule::Dim<'a>>::divisible_by(_0, _1)
    }
    fn traits_0<'a>(it: rule::Dim<'a>) -> impl Unpin + Clone + Copy {
        it
    }
    fn traits_1<'block>(
        it: rule::Dim<'block>,
    ) -> impl From<i64>
    + std::ops::Neg<Output = rule::Dim<'block>>
    + std::iter::Sum
    + std::iter::Product
    + std::fmt::Display
    + std::fmt::Debug {
        it
    }
    fn traits_2<'a, T: Into<rule::Dim<'a>>>(
        it: rule::Dim<'a>,
    ) -> impl std::ops::Add<T, Output = rule::Dim<'a>>
    + std::ops::Sub<T, Output = rule::Dim<'a>>
    + std::ops::Mul<T, Output = rule::Dim<'a>> {
        it
    }
    fn traits_3<'a>(
        it: i64,
    ) -> impl std::ops::Add<rule::Dim<'a>, Output = rule::Dim<'a>>
    + std::ops::Sub<rule::Dim<'a>, Output = rule::Dim<'a>>
    + std::ops::Mul<rule::Dim<'a>, Output = rule::Dim<'a>> {
        it
    }
};

// rule::Node
const _: () = {
    fn has_attribute<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> bool {
        <rule::Node<'a>>::has_attribute(_0, _1)
    }
    fn try_int<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> Option<i64> {
        <rule::Node<'a>>::try_int(_0, _1)
    }
    fn int<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> rule::Outcome<i64> {
        <rule::Node<'a>>::int(_0, _1)
    }
    fn positive<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> rule::Outcome<i64> {
        <rule::Node<'a>>::positive(_0, _1)
    }
    fn flag<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> bool {
        <rule::Node<'a>>::flag(_0, _1)
    }
    fn ints<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> Option<&'a [i64]> {
        <rule::Node<'a>>::ints(_0, _1)
    }
    fn float<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> Option<f32> {
        <rule::Node<'a>>::float(_0, _1)
    }
    fn floats<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> Option<&'a [f32]> {
        <rule::Node<'a>>::floats(_0, _1)
    }
    fn string<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> Option<&'a str> {
        <rule::Node<'a>>::string(_0, _1)
    }
    fn strings<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> Option<Vec<&'a [u8]>> {
        <rule::Node<'a>>::strings(_0, _1)
    }
    fn elem_attribute<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str) -> rule::Outcome<Option<ElemType>> {
        <rule::Node<'a>>::elem_attribute(_0, _1)
    }
    fn axis<'a, 'this>(_0: &'this rule::Node<'a>, _1: i64, _2: usize) -> rule::Outcome<usize> {
        <rule::Node<'a>>::axis(_0, _1, _2)
    }
    fn axis_attribute<'a, 'this>(_0: &'this rule::Node<'a>, _1: &str, _2: usize) -> rule::Outcome<usize> {
        <rule::Node<'a>>::axis_attribute(_0, _1, _2)
    }
    fn require<'a, 'this>(_0: &'this rule::Node<'a>, _1: rule::Cond<'a>, _2: impl std::fmt::Display) -> rule::Outcome {
        <rule::Node<'a>>::require(_0, _1, _2)
    }
    fn require_equal<'a, 'this>(
        _0: &'this rule::Node<'a>,
        _1: rule::Dim<'a>,
        _2: impl Into<rule::Dim<'a>>,
        _3: impl std::fmt::Display,
    ) -> rule::Outcome<rule::Dim<'a>> {
        <rule::Node<'a>>::require_equal(_0, _1, _2, _3)
    }
    fn require_shape<'a, 'this>(
        _0: &'this rule::Node<'a>,
        _1: usize,
        _2: impl AsRef<[rule::Dim<'a>]>,
    ) -> rule::Outcome {
        <rule::Node<'a>>::require_shape(_0, _1, _2)
    }
    fn broadcast_dim<'a, 'this>(
        _0: &'this rule::Node<'a>,
        _1: rule::Dim<'a>,
        _2: rule::Dim<'a>,
    ) -> rule::Outcome<rule::Dim<'a>> {
        <rule::Node<'a>>::broadcast_dim(_0, _1, _2)
    }
    fn broadcast<'a, 'this>(
        _0: &'this rule::Node<'a>,
        _1: &[rule::Dim<'a>],
        _2: &[rule::Dim<'a>],
    ) -> rule::Outcome<rule::Shape<'a>> {
        <rule::Node<'a>>::broadcast(_0, _1, _2)
    }
    fn require_broadcasts_to<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: &[rule::Dim<'a>]) -> rule::Outcome {
        <rule::Node<'a>>::require_broadcasts_to(_0, _1, _2)
    }
    fn assume<'a, 'this>(_0: &'this rule::Node<'a>, _1: rule::Cond<'a>, _2: impl std::fmt::Display) -> bool {
        <rule::Node<'a>>::assume(_0, _1, _2)
    }
    fn decide<'a, 'this>(_0: &'this rule::Node<'a>, _1: rule::Cond<'a>) -> Option<bool> {
        <rule::Node<'a>>::decide(_0, _1)
    }
    fn constant<'a, 'this>(_0: &'this rule::Node<'a>, _1: rule::Dim<'a>) -> Option<i64> {
        <rule::Node<'a>>::constant(_0, _1)
    }
    fn fail<'a, 'this>(_0: &'this rule::Node<'a>, _1: Code, _2: impl std::fmt::Display) -> rule::Stop {
        <rule::Node<'a>>::fail(_0, _1, _2)
    }
    fn elements<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> Option<rule::Shape<'a>> {
        <rule::Node<'a>>::elements(_0, _1)
    }
    fn scalar<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> rule::Outcome<rule::Dim<'a>> {
        <rule::Node<'a>>::scalar(_0, _1)
    }
    fn constants<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> Option<Vec<i64>> {
        <rule::Node<'a>>::constants(_0, _1)
    }
    fn set_elements<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: impl AsRef<[rule::Dim<'a>]>) -> rule::Outcome {
        <rule::Node<'a>>::set_elements(_0, _1, _2)
    }
    fn has_input<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> bool {
        <rule::Node<'a>>::has_input(_0, _1)
    }
    fn input_type<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> rule::Type<'a> {
        <rule::Node<'a>>::input_type(_0, _1)
    }
    fn elem<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> Option<ElemType> {
        <rule::Node<'a>>::elem(_0, _1)
    }
    fn rank<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> Option<usize> {
        <rule::Node<'a>>::rank(_0, _1)
    }
    fn shape<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> rule::Outcome<rule::Shape<'a>> {
        <rule::Node<'a>>::shape(_0, _1)
    }
    fn shape_of_rank<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: usize) -> rule::Outcome<rule::Shape<'a>> {
        <rule::Node<'a>>::shape_of_rank(_0, _1, _2)
    }
    fn dims<'a, 'this, const RANK: usize>(
        _0: &'this rule::Node<'a>,
        _1: usize,
    ) -> rule::Outcome<[rule::Dim<'a>; RANK]> {
        <rule::Node<'a>>::dims(_0, _1)
    }
    fn shape_of_min_rank<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: usize) -> rule::Outcome<rule::Shape<'a>> {
        <rule::Node<'a>>::shape_of_min_rank(_0, _1, _2)
    }
    fn has_output<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> bool {
        <rule::Node<'a>>::has_output(_0, _1)
    }
    fn set_elem<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: impl Into<Option<ElemType>>) -> () {
        <rule::Node<'a>>::set_elem(_0, _1, _2)
    }
    fn set_shape<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: impl AsRef<[rule::Dim<'a>]>) -> rule::Outcome {
        <rule::Node<'a>>::set_shape(_0, _1, _2)
    }
    fn set_rank<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: usize) -> rule::Outcome {
        <rule::Node<'a>>::set_rank(_0, _1, _2)
    }
    fn set_shape_like<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: usize) -> () {
        <rule::Node<'a>>::set_shape_like(_0, _1, _2)
    }
    fn set_type<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: &rule::Type<'a>) -> rule::Outcome {
        <rule::Node<'a>>::set_type(_0, _1, _2)
    }
    fn pass_through<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize, _2: usize) -> () {
        <rule::Node<'a>>::pass_through(_0, _1, _2)
    }
    fn unknown<'a, 'this>(_0: &'this rule::Node<'a>) -> rule::Dim<'a> {
        <rule::Node<'a>>::unknown(_0)
    }
    fn data_dependent<'a, 'this>(_0: &'this rule::Node<'a>, _1: impl Into<rule::Dim<'a>>) -> rule::Dim<'a> {
        <rule::Node<'a>>::data_dependent(_0, _1)
    }
    fn domain<'a, 'this>(_0: &'this rule::Node<'a>) -> &'a str {
        <rule::Node<'a>>::domain(_0)
    }
    fn content<'a, 'this>(_0: &'this rule::Node<'a>, _1: usize) -> Option<Tensor> {
        <rule::Node<'a>>::content(_0, _1)
    }
    fn operator<'a, 'this>(_0: &'this rule::Node<'a>) -> &'a str {
        <rule::Node<'a>>::operator(_0)
    }
    fn opset<'a, 'this>(_0: &'this rule::Node<'a>) -> i64 {
        <rule::Node<'a>>::opset(_0)
    }
    fn input_count<'a, 'this>(_0: &'this rule::Node<'a>) -> usize {
        <rule::Node<'a>>::input_count(_0)
    }
    fn output_count<'a, 'this>(_0: &'this rule::Node<'a>) -> usize {
        <rule::Node<'a>>::output_count(_0)
    }
    fn traits_0<'a>(it: rule::Node<'a>) -> impl Unpin {
        it
    }
    fn traits_1<'block>(it: rule::Node<'block>) -> impl std::fmt::Debug {
        it
    }
};

// rule::Outcome
const _: () = {
    fn is<T>(it: rule::Outcome<T>) -> Result<T, rule::Stop> {
        it
    }
};

// rule::Rules
const _: () = {
    fn open(_0: impl AsRef<std::path::Path>) -> Result<rule::Rules, Error> {
        <rule::Rules>::open(_0)
    }
    fn new() -> rule::Rules {
        <rule::Rules>::new()
    }
    fn with(
        _0: rule::Rules,
        _1: &str,
        _2: &str,
        _3: impl std::ops::RangeBounds<i64>,
        _4: impl Fn(&rule::Node<'_>) -> rule::Outcome + Send + Sync + 'static,
    ) -> rule::Rules {
        <rule::Rules>::with(_0, _1, _2, _3, _4)
    }
    fn with_body(
        _0: rule::Rules,
        _1: &str,
        _2: &str,
        _3: impl std::ops::RangeBounds<i64>,
        _4: &Model,
    ) -> Result<rule::Rules, Error> {
        <rule::Rules>::with_body(_0, _1, _2, _3, _4)
    }
    fn traits_0(
        it: rule::Rules,
    ) -> impl Send + Sync + Unpin + std::str::FromStr<Err = Error> + Clone + Default + std::fmt::Debug {
        it
    }
};

// rule::Shape
const _: () = {
    fn is<'a>(it: rule::Shape<'a>) -> Shape<rule::Dim<'a>> {
        it
    }
};

// rule::Stop
const _: () = {
    fn UNKNOWN() -> rule::Stop {
        <rule::Stop>::UNKNOWN
    }
    fn traits_0(
        it: rule::Stop,
    ) -> impl Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug {
        it
    }
};

// rule::Type
const _: () = {
    fn is<'a>(it: rule::Type<'a>) -> Type<rule::Dim<'a>> {
        it
    }
};

// shape
const _: () = {
    use shapecheck::shape;
};
