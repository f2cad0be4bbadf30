//! How the threads of each unit are arranged, given the launches of the program.

use crate::Launches;
use crate::body::{Axes, Body, ThreadLayout};
use crate::scopes::Prepared;

/// It has the `axes` that the threads read if they all start in `body`. Otherwise they may come from
/// any launch, so no stated shape counts.
pub(super) fn layout(body: &Body, launches: &Launches, axes: Option<Axes>) -> ThreadLayout {
    let mut launches = launches.clone();
    launches.shapes.retain(|_| axes.is_some());
    ThreadLayout::new(body.layout.geometry, &launches, axes.unwrap_or([true; 3]))
}

/// Prepares a body in which threads start. Templates read axes in code that their constants rule out,
/// and then it is prepared again without those. `of_calls` gives what the calls read that are left.
pub(super) fn prepare_launched(
    (mut body, launches, axes): (Body, &Launches, Axes),
    prepare: impl Fn(Body) -> Prepared,
    of_calls: impl Fn(&Prepared) -> Axes,
) -> Prepared {
    body.layout = layout(&body, launches, Some(axes));
    if body.layout == layout(&body, launches, Some([false; 3])) {
        return prepare(body);
    }
    let first = prepare(body.clone());
    let (own, called) = (first.axes_used(), of_calls(&first));
    body.layout = layout(
        &body,
        launches,
        Some([0, 1, 2].map(|it| own[it] || called[it])),
    );
    if body.layout == first.body.layout {
        first
    } else {
        prepare(body)
    }
}
