//! Which GPUs a job was given. ROCr applies `ROCR_VISIBLE_DEVICES` itself, but not HIP's variables.

use std::env;

use super::agent::Agent;

/// Picks and orders `gpus` exactly as HIP does, so that both agree on which device is which.
pub(super) fn select(gpus: Vec<Agent>) -> Vec<Agent> {
    let list = env::var_os("HIP_VISIBLE_DEVICES").or_else(|| env::var_os("CUDA_VISIBLE_DEVICES"));
    let Some(list) = list else {
        return gpus;
    };
    let find = |entry: &str| {
        let mut numbered = gpus.iter().enumerate();
        numbered.find_map(|(index, &gpu)| {
            let has_uuid = || gpu.uuid().is_ok_and(|uuid| uuid.starts_with(entry));
            (entry == index.to_string() || (entry.starts_with("GPU-") && has_uuid())).then_some(gpu)
        })
    };
    let (list, mut chosen) = (list.to_string_lossy(), Vec::new());
    let quoted = (list.trim_start().strip_prefix('"')).and_then(|rest| rest.rsplit_once('"'));
    let entries = quoted.map_or(&*list, |(inside, _)| inside).split(',');
    for gpu in entries.map_while(find) {
        if !chosen.contains(&gpu) {
            chosen.push(gpu);
        }
    }
    chosen
}
