//! The notes on a finding's chain of causes, and on its origin.

use wavelens_core::{Listing, Step};

use super::describe::{Describer, note};
use super::messages::{called_at, without_template_arguments};
use super::{Note, shaders};
use crate::cause_name;
use crate::chain::NAMELESS;

const MAX_RESOURCE_NOTES: usize = 4;

impl<F: Listing> Describer<'_, F> {
    /// The note on the `origin`, and one on each step that is the first to read some resource of a shader.
    pub fn with_resources(&mut self, origin: Option<Note>, steps: &[Step]) -> Vec<Note> {
        let (mut notes, mut named) = (Vec::from_iter(origin), Vec::new());
        for point in steps.iter().filter_map(Step::point) {
            let details = self.bodies[&point.function].shader_details(point.inst);
            let mut resources = details.map_or_else(Vec::new, |it| it.resources);
            resources.retain(|it| !named.contains(it));
            if let Some(names) = shaders::resources(&resources, false) {
                match notes.first_mut().filter(|it| it.point == Some(point)) {
                    Some(origin) => origin.message += &format!(". It comes from {names}"),
                    None => {
                        let message = format!("the divergence passes through {names}");
                        notes.push(note("resource", message, &self.stacks.frames(point)[0]));
                    }
                }
            }
            named.extend(resources);
            if notes.len() > MAX_RESOURCE_NOTES {
                break;
            }
        }
        notes
    }

    /// A note for each step, and one for the origin. A source inside a library shows first in the
    /// user's code as the result of a call, and the steps within that call are left out.
    pub fn chain(&mut self, steps: &[Step]) -> (Vec<Note>, Option<Note>) {
        let (mut notes, mut origin) = (Vec::<Note>::new(), None);
        // The outermost function so far that is not the user's.
        let (mut library, mut length) = (None, 0);
        for step in steps {
            let gap = step
                .length
                .saturating_sub(std::mem::replace(&mut length, step.length) + 1);
            let omitted = notes.last().filter(|_| gap > 0).map(|last| Note {
                kind: "omitted",
                message: format!(
                    "{gap} steps are left out here, which `wavelens explain --ir` shows"
                ),
                ..last.clone()
            });
            notes.extend(omitted);
            let own;
            let frames: Vec<_> = match step.point() {
                Some(point) => self
                    .stacks
                    .frames(point)
                    .iter()
                    .map(|it| &*it.frame)
                    .collect(),
                None => {
                    own = self.reader.frames(&self.bodies[&step.function], None);
                    own.iter().collect()
                }
            };
            let users = frames.iter().position(|it| it.is_users);
            let inside = &frames[..users.unwrap_or(frames.len())];
            let mut note = Note {
                kind: cause_name(step.cause),
                message: self.wordings[&step.function].step(step),
                site: frames[users.unwrap_or(0)].site.clone(),
                point: step.point(),
            };
            if notes.is_empty()
                && let Some(rest) = note.message.strip_prefix(NAMELESS)
                && let Some(name) = called_at(&frames[0].site)
            {
                note.message = format!("the result of `{name}`{rest}");
            }
            library = inside.last().map_or(library, |it| it.site.function.clone());
            if origin.is_none() && users.is_some() {
                origin = Some((note.clone(), library.clone()));
            }
            let is_repeat = notes.last().is_some_and(|last| {
                last.site == note.site && (last.message == note.message || !inside.is_empty())
            });
            notes.extend((!is_repeat).then_some(note));
        }
        let origin = origin.or_else(|| Some((notes.first()?.clone(), None)));
        let origin = origin.map(|(mut note, library)| {
            let cause = &notes[0].message;
            // An accessor such as that of `threadIdx.x` is nothing that the user has called.
            let library =
                library.filter(|it| !it.starts_with("operator") && !cause.contains(&**it));
            note.kind = "origin";
            note.message = match library.as_deref().map(without_template_arguments) {
                Some(name) => format!("the divergence starts in `{name}`: {cause}"),
                None => format!("the divergence starts here: {cause}"),
            };
            note
        });
        (notes, origin)
    }
}
