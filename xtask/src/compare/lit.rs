//! The part of LLVM's test runner that its uniformity tests use: RUN lines that are pipelines.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::tools;

/// One command of a pipeline. `%s` in a word stands for the test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stage {
    pub program: String,
    pub arguments: Vec<String>,
    /// The file after `<`.
    input: Option<String>,
    /// Whether it has `2>&1`.
    merges_streams: bool,
}

/// Each RUN line of a test, with the number of the line on which it starts.
pub fn run_lines(test: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (line, number) in test.lines().zip(1..) {
        let Some((_, command)) = line.split_once("RUN:") else {
            continue;
        };
        match lines.last_mut() {
            Some((_, open)) if open.ends_with('\\') => {
                open.pop();
                open.push_str(command.trim());
            }
            _ => lines.push((number, command.trim().to_owned())),
        }
    }
    lines
}

/// Splits a RUN line into at least one stage. Other shell syntax is refused.
pub fn pipeline(line: &str) -> Result<Vec<Stage>> {
    let words = shlex::split(line).context("a quote is not closed")?;
    words.split(|word| word == "|").map(Stage::parse).collect()
}

impl Stage {
    fn parse(words: &[String]) -> Result<Self> {
        let mut words = words.iter().cloned();
        let mut stage = Self {
            program: words.next().context("a command is missing")?,
            ..Self::default()
        };
        while let Some(word) = words.next() {
            let unknown_syntax = word.starts_with(['>', '&', '|', ';'])
                || word.starts_with("2>")
                || word.replace("%s", "").contains('%');
            match word.as_str() {
                "<" => stage.input = Some(words.next().context("no file follows `<`")?),
                "2>&1" => stage.merges_streams = true,
                _ if unknown_syntax => bail!("`{word}` is not supported in a RUN line"),
                _ => stage.arguments.push(word),
            }
        }
        Ok(stage)
    }

    /// Gives `command` this stage's arguments and input.
    pub fn prepare(
        &self,
        mut command: Command,
        test: &Path,
        piped: Option<File>,
    ) -> Result<Command> {
        let test = test.to_str().context("the test's path is not UTF-8")?;
        command.args(self.arguments.iter().map(|word| word.replace("%s", test)));
        match &self.input {
            Some(file) => command.stdin(File::open(file.replace("%s", test))?),
            None => command.stdin(piped.map_or_else(Stdio::null, Stdio::from)),
        };
        Ok(command)
    }

    /// Runs a prepared command. Returns what goes down the pipe, or else its complaint.
    pub fn run(&self, mut command: Command) -> Result<Result<File, String>> {
        let mut output = tempfile::tempfile()?;
        command.stdout(output.try_clone()?);
        if self.merges_streams {
            command.stderr(output.try_clone()?);
        }
        let mut result = tools::output(&mut command)?;
        output.rewind()?;
        if result.status.success() {
            return Ok(Ok(output));
        }
        output.read_to_end(&mut result.stderr)?;
        let complaint = tools::excerpt(&result.stderr);
        Ok(Err(format!(
            "{} ({}):\n{complaint}",
            self.program, result.status
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continued_lines_are_joined_and_split_at_pipes() {
        let test = "\n; RUN: opt < %s \\\n; RUN:  -p='a<b>' 2>&1 | FileCheck %s\n# RUN: llc\n";
        let lines = run_lines(test);
        assert_eq!(lines[1], (4, "llc".to_owned()));
        let stages = pipeline(&lines[0].1).unwrap();
        let opt = Stage {
            program: "opt".into(),
            arguments: vec!["-p=a<b>".into()],
            input: Some("%s".into()),
            merges_streams: true,
        };
        assert_eq!((lines[0].0, stages.len(), &stages[0]), (2, 2, &opt));
    }

    #[test]
    fn other_shell_syntax_is_refused() {
        for line in ["a > f", "a && b", "a %t", "a |", "a 'b", "a <", "a 2>f"] {
            assert!(pipeline(line).is_err(), "{line}");
        }
    }
}
