//! A function's header, and the search for the end of its body.

use wavelens_core::SyntaxError;
use wavelens_core::text::Span;

use super::keywords::is_linkage;
use super::{Cursor, Result, after_comment};
use crate::module::{FunctionData, ParameterData};

/// Reads `define …` or `declare …`, and steps over the body.
pub(super) fn read_function(
    cursor: &mut Cursor<'_>,
    parameters: &mut Vec<ParameterData>,
) -> Result<FunctionData> {
    let start = cursor.pos;
    let is_definition = cursor.at_keyword("define");
    cursor.token()?;
    while cursor.peek() == b'!' {
        cursor.attachment()?;
    }
    let linkage_start = cursor.pos;
    while is_linkage(cursor.word()) {
        cursor.token()?;
    }
    let linkage = cursor.since(linkage_start);
    let calling_convention = cursor.calling_convention()?;
    // The first unknown word of a definition could be a linkage or a calling convention.
    let has_known_attributes = !cursor.attributes()?.is_empty();
    if !is_definition || has_known_attributes || !calling_convention.is_empty() {
        cursor.result_attributes()?;
    }
    let return_type = cursor.ty()?;
    let name = cursor.global_name()?;
    let first_parameter = parameters.len() as u32;
    read_parameters(cursor, is_definition, parameters)?;
    let _ = cursor.eat_keyword("unnamed_addr") || cursor.eat_keyword("local_unnamed_addr");
    cursor.address_space()?;
    let attributes = cursor.header_attributes()?;
    skip_properties(cursor)?;

    let (mut attachments, mut body) = (Span::default(), Span::default());
    if is_definition {
        let attachments_start = cursor.pos;
        while cursor.peek() == b'!' {
            cursor.attachment()?;
        }
        attachments = cursor.since(attachments_start);
        if cursor.peek() != b'{' {
            return Err(cursor.expected("`{`"));
        }
        let end = body_end(cursor.text, cursor.pos).ok_or_else(|| unclosed(cursor, name))?;
        body = Span::new(cursor.pos, end);
        cursor.advance_to(end);
    }
    let header_end = if is_definition {
        body.start as usize
    } else {
        cursor.end
    };
    let is_plain = memchr::memchr_iter(b'@', &cursor.text[start..header_end]).count() == 1;
    Ok(FunctionData {
        plain_text: if is_plain {
            cursor.since(start)
        } else {
            Span::default()
        },
        span: cursor.since(start),
        name,
        linkage,
        calling_convention,
        return_type,
        parameters: first_parameter..parameters.len() as u32,
        attributes,
        attachments,
        body,
    })
}

fn read_parameters(
    cursor: &mut Cursor<'_>,
    is_definition: bool,
    parameters: &mut Vec<ParameterData>,
) -> Result<()> {
    cursor.expect(b'(')?;
    if cursor.eat(b')') {
        return Ok(());
    }
    while !cursor.eat_keyword("...") {
        let ty = cursor.ty()?;
        // Like `byval`, an unknown attribute could change what the body gets.
        let attributes = match is_definition {
            true => cursor.attributes()?,
            false => cursor.any_attributes()?,
        };
        if cursor.peek().is_ascii_lowercase() {
            return Err(cursor.expected("a known attribute of a parameter"));
        }
        let name = match cursor.peek() {
            b'%' => cursor.name()?,
            _ => Span::default(),
        };
        parameters.push(ParameterData {
            ty,
            attributes,
            name,
        });
        if !cursor.eat(b',') {
            break;
        }
    }
    cursor.expect(b')')
}

/// Steps over the section, comdat, alignment, collector, prefix, prologue and personality.
fn skip_properties(cursor: &mut Cursor<'_>) -> Result<()> {
    loop {
        let word = cursor.word();
        match word {
            b"section" | b"partition" | b"gc" => {
                cursor.skip_word(word);
                cursor.string()?;
            }
            b"align" => {
                cursor.skip_word(word);
                cursor.number()?;
            }
            b"comdat" | b"prefalign" => {
                cursor.skip_word(word);
                if cursor.peek() == b'(' {
                    cursor.skip_bracketed()?;
                }
            }
            b"prefix" | b"prologue" | b"personality" => {
                cursor.skip_word(word);
                cursor.ty()?;
                cursor.constant(|_| Ok(()))?;
            }
            _ => return Ok(()),
        }
    }
}

/// Where the body that opens at `opening` ends. Braces and quotes are rare in a body, so this
/// jumps from one to the next, and only then looks back for a comment around it.
fn body_end(text: &[u8], opening: usize) -> Option<usize> {
    let mut depth = 0_usize;
    let mut code = opening;
    loop {
        let hit = code + memchr::memchr3(b'{', b'}', b'"', &text[code..])?;
        if let Some(end) = comment_around(text, code, hit) {
            code = end;
            continue;
        }
        code = hit + 1;
        match text[hit] {
            b'{' => depth += 1,
            b'"' => code += memchr::memchr(b'"', &text[code..])? + 1,
            _ if depth == 1 => return Some(code),
            _ => depth -= 1,
        }
    }
}

/// If `hit` lies in a comment, where the code goes on. No string lies between `code` and `hit`.
fn comment_around(text: &[u8], code: usize, hit: usize) -> Option<usize> {
    let mut pos = code;
    // Without a `/* */` comment, only the line of `hit` matters.
    if memchr::memchr(b'/', &text[code..hit]).is_none() {
        pos += memchr::memrchr(b'\n', &text[code..hit]).unwrap_or(0);
    }
    while pos < hit {
        let mark = pos + memchr::memchr2(b';', b'/', &text[pos..hit])?;
        pos = after_comment(text, mark).unwrap_or(text.len());
    }
    (pos > hit).then_some(pos)
}

#[cold]
fn unclosed(cursor: &Cursor<'_>, name: Span) -> SyntaxError {
    let text = cursor.text;
    let name = bstr::BStr::new(name.of(text));
    let rest = &text[cursor.pos..];
    // The first line that cannot belong to a body shows where the brace went missing.
    let find = |opening: &&str| memchr::memmem::find(rest, opening.as_bytes());
    let openings = ["\ndefine ", "\ndeclare ", "\nattributes #"];
    let next_entity = openings.iter().filter_map(find).min();
    let (place, message) = match next_entity {
        Some(offset) => (
            offset + 1,
            format!("the body of `{name}` is not closed before this line"),
        ),
        None => (
            rest.trim_ascii_end().len(),
            format!("the file ends inside the body of `{name}`"),
        ),
    };
    SyntaxError::new(message, cursor.pos + place..cursor.pos + place)
}
