//! The entry points of a file in HLSL or Slang: which there are, and which of them are compiled.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::signatures::{Signature, signatures};
use crate::LeftOut;
use crate::compiled::{Definition, HELP_FOR_GENERICS, Kind};
use crate::shader::Compilation;
use crate::suggest::did_you_mean;
use crate::tokens::{has_word, tokens};

/// The stages whose entry points have `numthreads`.
const WORKGROUP_STAGES: [&str; 3] = ["comp", "task", "mesh"];

pub struct EntryPoint<'a> {
    pub name: String,
    /// One of [`STAGES`](crate::STAGES).
    pub stage: &'a str,
    /// Whether it states the size of its workgroups.
    pub has_size: bool,
}

pub struct EntryPoints<'a> {
    /// Those to compile, of which there is at least one.
    pub chosen: Vec<EntryPoint<'a>>,
    /// All that the file's own text shows.
    pub definitions: Vec<Definition>,
}

/// The user has named an entry point that no compiler could take.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadChoice(String);

pub fn has_entry_point(text: &[u8]) -> bool {
    signatures(text).iter().any(|it| it.is_entry_point)
}

/// Whether `text` has entry points, and each has the attribute `shader`.
pub fn has_only_attributed_entry_points(text: &[u8]) -> bool {
    let mut found = signatures(text);
    found.retain(|it| it.is_entry_point);
    !found.is_empty() && found.iter().all(|it| it.is_attributed)
}

/// Whether a file that is named like one in GLSL holds HLSL.
pub fn is_hlsl(text: &[u8]) -> bool {
    let all = Vec::from_iter(tokens(text));
    let has_version = all
        .windows(2)
        .any(|it| it[0].is("#") && it[1].is("version"));
    // GLSL's only entry point is `void main()`, without attributes.
    let is_foreign = |it: &Signature| {
        it.is_entry_point && (!it.is_void || it.has_parameters || it.has_size || it.is_attributed)
    };
    !has_version
        && (signatures(text).iter().any(is_foreign) || has_word(text, &["cbuffer", "groupshared"]))
}

impl<'a> Compilation<'a> {
    /// `preprocessed` is the source after the preprocessor.
    pub fn entry_points(&self, preprocessed: &[u8]) -> Result<EntryPoints<'a>> {
        let functions = signatures(preprocessed);
        let is_wanted = |it: &&Signature| match &self.settings.entry {
            Some(name) => it.name == *name,
            None => it.is_entry_point,
        };
        let mut wanted = Vec::from_iter(functions.iter().filter(is_wanted));
        // Of several overloads, a compiler takes the last.
        wanted.reverse();
        let positions = functions.iter().enumerate().rev();
        let first = HashMap::<_, _>::from_iter(positions.map(|(at, it)| (&it.name, at)));
        wanted.sort_by_key(|it| first[&it.name]);
        wanted.dedup_by_key(|it| &it.name);
        let chosen = wanted.iter().filter_map(|it| {
            Some(EntryPoint {
                name: it.name.clone(),
                stage: self.stage_of(it)?,
                has_size: it.has_size,
            })
        });
        let chosen = Vec::from_iter(chosen);
        if chosen.is_empty() {
            return self.refuse(&functions, wanted.first().copied());
        }
        let names = Vec::from_iter(functions.iter().map(|it| it.name.clone()));
        let mut definitions = self.doubtful_entry_points(&names);
        let kept = functions.iter().filter(|it| it.is_entry_point);
        let kept: HashSet<_> = kept.map(|it| &it.name).collect();
        let compiled: HashSet<_> = chosen.iter().map(|it| &it.name).collect();
        for it in signatures(self.source.text()) {
            if kept.contains(&it.name) {
                let is_compiled = compiled.contains(&it.name);
                definitions.push(self.definition(Kind::EntryPoint, it, is_compiled));
            }
        }
        Ok(EntryPoints {
            chosen,
            definitions,
        })
    }

    /// The entry points that may have no code: those under an `#if`, and the generic ones. The
    /// preprocessor has `kept` the functions of these names.
    pub fn doubtful_entry_points(&self, kept: &[String]) -> Vec<Definition> {
        let own = signatures(self.source.text()).into_iter();
        let kept: HashSet<_> = kept.iter().collect();
        let definition = |it: Signature| {
            let is_kept = kept.contains(&it.name);
            match it.is_generic_entry_point {
                true => self.definition(Kind::GenericEntryPoint, it, false),
                false => self.definition(Kind::ConditionalEntryPoint, it, is_kept),
            }
        };
        (own.filter(|it| it.is_generic_entry_point || (it.is_entry_point && it.is_conditional))
            .map(definition))
        .collect()
    }

    fn definition(&self, kind: Kind, function: Signature, is_compiled: bool) -> Definition {
        Definition {
            kind,
            name: function.name,
            path: self.path.to_owned(),
            line: function.line,
            is_compiled,
        }
    }

    /// The name of a file cannot tell its entry points apart, so their own text counts first.
    fn stage_of(&self, function: &Signature) -> Option<&'a str> {
        let suits = |stage: &&str| !function.has_size || WORKGROUP_STAGES.contains(stage);
        let named = self.settings.stage_of(self.path).filter(suits);
        function.stage.or(named).or(function.likely_stage)
    }

    /// Says why there is nothing to compile. Of the `functions`, the one that is `wanted` has no stage.
    fn refuse<T>(&self, functions: &[Signature], wanted: Option<&Signature>) -> Result<T> {
        let file = self.source.name();
        if let Some(Signature { name, .. }) = wanted {
            let message = format!("the stage of `{name}` in {file} is not known");
            let help = "mark it as in `[shader(\"pixel\")]`, pass `--stage`, or give `stage` in wavelens.toml";
            bail!(LeftOut::unchecked("no stage", message, help));
        }
        if let Some(name) = &self.settings.entry {
            let hint = did_you_mean(name, functions.iter().map(|it| it.name.as_str()));
            bail!(BadChoice(format!("it has no function `{name}`{hint}")));
        }
        if has_entry_point(self.source.text()) {
            let message = format!("the preprocessor removes every entry point of {file}");
            let help = "define its macros with `-D`, or list their sets under `define-sets` in wavelens.toml";
            bail!(LeftOut::unchecked("no entry point", message, help));
        }
        if let Some(Signature { name, .. }) = functions.iter().find(|it| it.is_generic_entry_point)
        {
            let message = format!("the entry point `{name}` of {file} is generic");
            bail!(LeftOut::unchecked(
                "no entry point",
                message,
                HELP_FOR_GENERICS
            ));
        }
        let message = format!("{file} has no entry point");
        match self.settings.stage_of(self.path) {
            Some(_) => bail!(LeftOut::unchecked(
                "no entry point",
                message,
                "name it with `--entry`, or exclude the file in wavelens.toml"
            )),
            None => bail!(LeftOut::harmless("no entry point", message)),
        }
    }
}
