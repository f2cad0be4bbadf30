//! Reads SPIR-V modules, and presents their functions to the wavelens analysis.
