//! What the fuzz targets share with the seeded mutation test.

pub mod checks;
pub mod mutate;
pub mod seeds;
