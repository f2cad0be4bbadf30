//! The sets of macros and the processors under which one file is compiled.

use std::path::Path;

use wavelens_llvm::{Arch, Target};

use super::file::Options;
use crate::clang::platform::triple_of_cpu;
use crate::{Language, Settings, is_ir_file};

/// `settings` under each set of macros and for each processor, with the words that say which. A
/// set goes before the `last_macros`, which are the command line's.
pub fn variants(
    settings: Settings,
    last_macros: usize,
    path: &Path,
    options: &Options,
    build_cpus: &[String],
) -> Vec<(Settings, Vec<String>)> {
    let language = settings
        .language
        .or(Language::of(path))
        .filter(|_| !is_ir_file(path));
    let has_macros = language.is_some_and(|it| it != Language::Wgsl);
    let mut sets = options
        .define_sets
        .clone()
        .filter(|_| has_macros)
        .unwrap_or_default();
    if sets.is_empty() {
        sets.push(Vec::new());
    }
    let arch = |triple: &str| Target::from_triple(triple).map(|it| it.arch());
    let suits_target = |cpu: &&String| {
        let both = settings.target.as_deref().zip(triple_of_cpu(cpu));
        both.is_none_or(|(asked, implied)| arch(asked) == arch(implied))
    };
    // A list that has only NVIDIA's processors is meant for the project's CUDA, and not for its HIP.
    let is_for_amd = language == Some(Language::Hip) && settings.target.is_none();
    let is_amds = |cpu: &String| triple_of_cpu(cpu).and_then(arch) == Some(Arch::Amdgcn);
    let listed = (options.cpus.as_deref()).filter(|it| !is_for_amd || it.iter().any(is_amds));
    let cpus = listed.unwrap_or(build_cpus).iter().filter(suits_target);
    let mut cpus: Vec<_> = cpus.cloned().map(Some).collect();
    if cpus.is_empty() || settings.cpu.is_some() || !language.is_some_and(Language::is_for_clang) {
        cpus = vec![settings.cpu.clone()];
    }
    let variant = |set: &Vec<String>, cpu: &Option<String>| {
        let mut settings = settings.clone();
        let at = settings.definitions.len() - last_macros;
        settings.definitions.splice(at..at, set.iter().cloned());
        settings.cpu.clone_from(cpu);
        let macros = match &set[..] {
            [] => "no macro set".to_owned(),
            _ => format!("-D{}", set.join(" -D")),
        };
        let labels = [
            Some(macros).filter(|_| sets.len() > 1),
            cpu.clone().filter(|_| cpus.len() > 1),
        ];
        (settings, labels.into_iter().flatten().collect())
    };
    let pairs = sets
        .iter()
        .flat_map(|set| cpus.iter().map(move |cpu| (set, cpu)));
    pairs.map(|(set, cpu)| variant(set, cpu)).collect()
}
