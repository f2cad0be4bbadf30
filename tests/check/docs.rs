//! The documentation's links resolve, and the examples on the rules' pages do what they say.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{BrokenLink, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use wavelens_core::check::Lint;

use crate::{Project, common, line_of};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Default)]
struct Page {
    headings: Vec<String>,
    links: Vec<String>,
    examples: Vec<Example>,
}

/// A block of code.
struct Example {
    /// The heading above it.
    section: String,
    /// What its fence has after the language.
    file: String,
    text: String,
}

impl Page {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap_or_else(|_| panic!("no {}", path.display()));
        // A reference without a definition counts as a link to a file of that name.
        let undefined = Some(|it: BrokenLink<'_>| Some((it.reference.into_static(), "".into())));
        let (mut page, mut content) = (Self::default(), String::new());
        let mut file = String::new();
        for event in Parser::new_with_broken_link_callback(&text, Options::ENABLE_TABLES, undefined)
        {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string())
                }
                Event::Start(Tag::Heading { .. }) => content.clear(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    file = info.split(' ').nth(1).unwrap_or_default().to_owned();
                    content.clear();
                }
                Event::Text(text) | Event::Code(text) => content += &text,
                Event::End(TagEnd::Heading(_)) => page.headings.push(content.clone()),
                Event::End(TagEnd::CodeBlock) => page.examples.push(Example {
                    section: page.headings.last().cloned().unwrap_or_default(),
                    file: std::mem::take(&mut file),
                    text: content.clone(),
                }),
                _ => {}
            }
        }
        page
    }

    /// Whether GitHub gives one of its headings this anchor.
    fn has_anchor(&self, anchor: &str) -> bool {
        self.headings.iter().any(|heading| {
            let mut slug = heading.to_lowercase().replace(' ', "-");
            slug.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
            slug == anchor
        })
    }
}

/// The pages at the root, and all those under `docs`.
fn pages() -> Vec<PathBuf> {
    let (mut pages, mut folders) = (Vec::new(), vec![PathBuf::from(ROOT)]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
            if path.extension() == Some("md".as_ref()) {
                pages.push(path);
            } else if path.is_dir() && path.starts_with(Path::new(ROOT).join("docs")) {
                folders.push(path);
            }
        }
    }
    pages
}

/// The file and the anchor of each link of `page` that stays within the project.
fn targets(page: &Path) -> Vec<(PathBuf, String)> {
    let target = |link: &String| match link.split_once('#').unwrap_or((link, "")) {
        ("", anchor) => (page.to_owned(), anchor.to_owned()),
        (file, anchor) => (page.with_file_name(file), anchor.to_owned()),
    };
    let links = Page::read(page).links;
    let local = links.iter().filter(|it| !it.contains("://"));
    local.map(target).collect()
}

#[test]
fn every_link_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        for (file, anchor) in targets(&page) {
            if !(file.exists() && (anchor.is_empty() || Page::read(&file).has_anchor(&anchor))) {
                broken.push(format!("{}: {}#{anchor}", page.display(), file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_is_in_the_index_or_in_the_table_of_rules() {
    let docs = Path::new(ROOT).join("docs");
    let index = docs.join("README.md");
    let tables = ["checks", "advice"].map(|it| targets(&docs.join(format!("kernels/{it}.md"))));
    for page in pages().into_iter().filter(|it| it.starts_with(&docs)) {
        let is_rule = page.starts_with(docs.join("kernels/rules"));
        let listed = if is_rule {
            tables.concat()
        } else {
            targets(&index)
        };
        let is_listed = page == index || listed.iter().any(|it| it.0 == page);
        assert!(is_listed, "{}", page.display());
    }
}

impl Example {
    fn has_compiler(&self) -> bool {
        match self.file.rsplit('.').next() {
            Some("wgsl") => true,
            Some("cl" | "cu" | "hip") => common::has_clang(),
            _ => common::has_tool("glslangValidator"),
        }
    }

    /// The line and the level of each finding that a comment announces. Line 0 is the whole file.
    fn marks(&self) -> BTreeSet<(u64, &str)> {
        let lines = self.text.lines().zip(1..);
        let marks = lines.filter_map(|(line, number)| match line.split_once("// ")?.1 {
            level @ ("error" | "warning") => Some((number, level)),
            comment => Some((0, comment.strip_suffix(": the whole file")?)),
        });
        marks.collect()
    }

    fn assert_findings_are_as_marked(&self, lint: Lint) {
        let (project, rule) = (Project::with(&[(&self.file, &self.text)]), lint.name());
        let run = if lint.is_advice() {
            Project::advise
        } else {
            Project::check
        };
        let ran = run(&project, &format!("{} --format=json", self.file));
        let (findings, context) = (ran.findings(), format!("{rule}:\n{}", self.text));
        assert!(findings.iter().all(|it| it["rule"] == rule), "{context}");
        let found = (findings.iter()).map(|it| (line_of(it), it["level"].as_str().unwrap()));
        assert_eq!(BTreeSet::from_iter(found), self.marks(), "{context}");
        assert_eq!(findings.is_empty(), self.section == "Right", "{context}");
        // A shuffle that reads a missing lane and drops the result is not proved right, nor is a barrier
        // whose callers are out of sight.
        if lint.is_advice() {
            assert_eq!(ran.json()["unknown"], serde_json::json!([]), "{context}");
        } else if rule != "missing-lane" && (rule, &*self.section) != ("no-entry-point", "Wrong") {
            assert_eq!(ran.json()["operations"]["not_checked"], 0, "{context}");
        }
    }
}

#[test]
fn the_help_names_each_rule() {
    let help = ["check", "advise"]
        .map(|it| {
            crate::common::wavelens()
                .args([it, "--help"])
                .output()
                .unwrap()
                .stdout
        })
        .concat();
    let help = String::from_utf8(help).unwrap();
    for lint in Lint::ALL {
        assert!(help.contains(lint.name()), "{}", lint.name());
    }
}

#[test]
fn each_rule_finds_its_wrong_examples_and_passes_its_right_ones() {
    for (lint, rule) in Lint::ALL.iter().map(|&it| (it, it.name())) {
        let page = Page::read(&Path::new(ROOT).join(format!("docs/kernels/rules/{rule}.md")));
        let sections = [rule, "What it finds", "Why that is bad", "Wrong", "Right"];
        assert_eq!(page.headings[..sections.len()], sections);
        for section in ["Wrong", "Right"] {
            let examples = Vec::from_iter(page.examples.iter().filter(|it| it.section == section));
            assert!(!examples.is_empty(), "{rule} has nothing under {section}");
            for example in examples.into_iter().filter(|it| it.has_compiler()) {
                example.assert_findings_are_as_marked(lint);
            }
        }
    }
}
