//! Merges the logs of the builds for several targets, so that each message is shown once.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow};
use comgr::{Built, Error, TargetId};

use super::log::{Message, messages};
use crate::output;

/// Prints the logs, and fails if any target did.
pub fn logs(targets: &[&TargetId], results: Vec<comgr::Result<Built>>) -> Result<Vec<Built>> {
    let outcomes = Vec::from_iter(results.iter().map(Outcome::new));
    let mut targets_of = HashMap::<_, Vec<_>>::new();
    for (outcome, &target) in outcomes.iter().zip(targets) {
        for &message in &outcome.messages {
            targets_of.entry(message).or_default().push(target);
        }
    }
    // Naming targets helps only if the others fared differently.
    let label = |some: &[&TargetId]| {
        let names = Vec::from_iter(some.iter().map(ToString::to_string));
        (some.len() < targets.len()).then(|| names.join(", "))
    };

    let (mut text, mut last_label, mut shown) = (String::new(), None, HashSet::new());
    let successes = outcomes.iter().filter(|outcome| outcome.failure.is_none());
    for &message in successes.flat_map(|outcome| &outcome.messages) {
        if shown.insert(message) {
            let label = label(&targets_of[&message]);
            if label != last_label {
                text += &format!("For {}:\n", label.as_deref().unwrap_or("all targets"));
            }
            text += &format!("{}\n", message.0);
            last_label = label;
        }
    }
    output::print_stderr(&text);

    let mut failures: Vec<(&Outcome<'_>, Vec<&TargetId>)> = Vec::new();
    for (outcome, &target) in outcomes.iter().zip(targets) {
        match failures.iter_mut().find(|(known, _)| *known == outcome) {
            Some((_, failed)) => failed.push(target),
            None => failures.push((outcome, vec![target])),
        }
    }
    let mut errors = Vec::from_iter(failures.into_iter().filter_map(|(outcome, failed)| {
        let mut text = outcome.failure.clone()?;
        for &message in outcome.messages.iter().filter(|&&m| shown.insert(m)) {
            text += &format!("\n{}", message.0);
        }
        let error = anyhow!(text);
        Some(
            label(&failed)
                .into_iter()
                .fold(error, anyhow::Error::context),
        )
    }));
    let last = errors.pop();
    errors.iter().for_each(output::print_error);
    last.map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
}

/// Says what the cache did for each target.
pub fn caching(targets: &[&TargetId], built: &[Built]) {
    for (target, built) in targets.iter().zip(built) {
        output::print_stderr(&match built.why_not_kept() {
            Some(reason) => format!("{target}: built, and not kept: {reason}\n"),
            None if built.is_cached() => format!("{target}: from the cache\n"),
            None => format!("{target}: built\n"),
        });
    }
}

/// The messages of the build for one target, and its error if it failed.
#[derive(PartialEq)]
struct Outcome<'a> {
    failure: Option<String>,
    messages: Vec<Message<'a>>,
}

impl<'a> Outcome<'a> {
    fn new(result: &'a comgr::Result<Built>) -> Self {
        let (failure, mut messages) = match result {
            Ok(built) => (None, messages(built.log(), built.diagnostics())),
            Err(Error::Build(error)) => (
                Some(format!("{} failed", error.stage())),
                messages(error.log(), error.diagnostics()),
            ),
            Err(other) => {
                let causes = anyhow::Chain::new(other).map(ToString::to_string);
                (Some(Vec::from_iter(causes).join(": ")), Vec::new())
            }
        };
        // Each stage warns of the same option again, and each source of the same header.
        let mut seen = HashSet::new();
        messages.retain(|&message| seen.insert(message));
        Self { failure, messages }
    }
}
