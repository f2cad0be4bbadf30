//! Shrinks a generated program by editing its text.
//!
//! It relies on the generator's habits: one instruction to a line, names that are unique in the
//! module, and a value's kind in its name. An edit may leave text that cannot be read. That is then
//! simply not interesting.

use super::kinds::{constants, serves};

type Lines = Vec<String>;

/// Edits `text` until no single edit keeps it interesting.
pub(crate) fn reduce<E>(
    text: &str,
    mut is_interesting: impl FnMut(&str) -> Result<bool, E>,
) -> Result<String, E> {
    let mut lines: Lines = text.lines().map(str::to_owned).collect();
    let join = |lines: &Lines| lines.join("\n") + "\n";
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for at in (0..lines.len()).rev() {
            for edited in edits(&lines, at) {
                if is_interesting(&join(&edited))? {
                    (lines, has_shrunk) = (edited, true);
                    break;
                }
            }
        }
    }
    Ok(join(&lines))
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '%' | '@' | '_')
}

/// The values, blocks, types and globals that a line mentions.
fn names(line: &str) -> impl Iterator<Item = &str> {
    (line.split(|c| !is_in_name(c))).filter(|word| word.starts_with(['%', '@']))
}

fn labels(line: &str) -> impl Iterator<Item = &str> {
    names(line).filter(|name| name.starts_with("%b"))
}

fn is_branch(line: &str) -> bool {
    line.starts_with("  br ") || line.starts_with("  switch ")
}

fn rename(lines: &mut [String], old: &str, new: &str) {
    for line in lines.iter_mut().filter(|line| line.contains(old)) {
        let pieces = line.split_inclusive(|c| !is_in_name(c));
        let swap = |piece: &str| match piece.strip_prefix(old) {
            Some(rest) if !rest.starts_with(is_in_name) => format!("{new}{rest}"),
            _ => piece.to_owned(),
        };
        *line = pieces.map(swap).collect();
    }
}

/// The smaller programs that come from editing line `at`.
fn edits(lines: &Lines, at: usize) -> Vec<Lines> {
    let Some(line) = lines.get(at) else {
        return Vec::new();
    };
    let without = |range: std::ops::RangeInclusive<usize>| {
        [&lines[..*range.start()], &lines[range.end() + 1..]].concat()
    };
    let is_used = |name| lines.iter().filter(|l| names(l).any(|n| n == name)).count() > 1;
    let first = names(line).next();

    if line.starts_with("define ") {
        let end = lines[at..].iter().position(|line| line == "}");
        // With the empty line before it.
        Vec::from_iter(end.map(|end| without(at - 1..=at + end)))
    } else if is_branch(line) {
        let targets: Vec<_> = labels(line).collect();
        let jump = |target: &&str| {
            let mut lines = lines.clone();
            lines[at] = format!("  br label {target}");
            without_dead_edges(lines)
        };
        match targets[..] {
            [only] => Vec::from_iter(merged(lines, at, only)),
            _ => targets.iter().map(jump).collect(),
        }
    } else if let Some(result) = first.filter(|&name| line.starts_with("  %") && is_used(name)) {
        let kind = match result.as_bytes()[1] {
            b't' | b'n' => b'i',
            kind => kind,
        };
        let header = lines[..at].iter().rfind(|line| line.starts_with("define "));
        let nearby = names(line).chain(header.into_iter().flat_map(|line| names(line)));
        let fits = |name: &&str| {
            *name != result && name.starts_with('%') && serves(name.as_bytes()[1], kind)
        };
        let functions = names(line).filter(|name| kind == b'k' && name.starts_with('@'));
        let simple = constants(kind).iter().take(2).copied();
        let replace = |new: &str| {
            let mut lines = without(at..=at);
            rename(&mut lines, result, new);
            lines
        };
        (simple.chain(nearby.filter(fits)).chain(functions))
            .map(replace)
            .collect()
    } else if line.starts_with("  ") && !line.starts_with("  ret ")
        || !line.starts_with(' ') && first.is_some_and(|name| !is_used(name))
    {
        vec![without(at..=at)]
    } else {
        Vec::new()
    }
}

/// Each block's name with `%`, and its lines from the label to the terminator.
fn blocks(lines: &Lines) -> Vec<(String, std::ops::Range<usize>)> {
    let block = |(at, line): (usize, &String)| {
        let name = format!("%{}", line.strip_suffix(':')?);
        let rest = lines[at + 1..].iter();
        Some((
            name,
            at..at + 1 + rest.take_while(|l| l.starts_with(' ')).count(),
        ))
    };
    lines.iter().enumerate().filter_map(block).collect()
}

/// Puts the block `target` in the place of the jump to it in line `at`, if nothing else goes there.
fn merged(lines: &Lines, at: usize, target: &str) -> Option<Lines> {
    let blocks = blocks(lines);
    let (own, _) = blocks.iter().find(|(_, range)| range.contains(&at))?;
    let (_, range) = blocks.iter().find(|(name, _)| name == target)?;
    let jumps = lines.iter().filter(|line| is_branch(line));
    let is_only = jumps
        .flat_map(|l| labels(l))
        .filter(|&l| l == target)
        .count()
        == 1;
    let moved = &lines[range.start + 1..range.end];
    let has_phis = moved.iter().any(|line| line.contains(" = phi "));
    (is_only && !has_phis && own != target).then_some(())?;
    let mut result = Lines::new();
    for (place, line) in lines.iter().enumerate() {
        if place == at {
            result.extend_from_slice(moved);
        } else if !range.contains(&place) {
            result.push(line.clone());
        }
    }
    rename(&mut result, target, own);
    Some(result)
}

/// Drops unreachable blocks, and the operands of phis whose edges are gone.
fn without_dead_edges(mut lines: Lines) -> Lines {
    let blocks = blocks(&lines);
    let is_entry = |start: usize| lines[start - 1].starts_with("define ");
    let entries = blocks.iter().filter(|(_, range)| is_entry(range.start));
    let mut reached: Vec<_> = entries.collect();
    let (mut edges, mut next) = (Vec::new(), 0);
    while let Some((from, range)) = reached.get(next).copied() {
        for to in labels(&lines[range.end - 1]) {
            edges.push((from.as_str(), to.to_owned()));
            let block = blocks.iter().find(|(name, _)| name == to);
            reached.extend(block.filter(|block| !reached.contains(block)));
        }
        next += 1;
    }
    for block @ (name, range) in blocks.iter().rev() {
        if !reached.contains(&block) {
            lines.drain(range.clone());
            continue;
        }
        for line in &mut lines[range.clone()] {
            if line.contains(" = phi ")
                && let Some((start, list)) = line.trim_end_matches(" ]").split_once(" [ ")
            {
                let exists = |from: &str| edges.contains(&(from, name.clone()));
                let kept = list
                    .split(" ], [ ")
                    .filter(|entry| labels(entry).all(exists));
                *line = format!("{start} [ {} ]", Vec::from_iter(kept).join(" ], [ "));
            }
        }
    }
    lines
}
