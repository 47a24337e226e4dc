//! The one place from which all that a work-group does can be watched.
//!
//! Every instruction says which registers it reads and writes in its [`Flow`](crate::isa::Flow)s,
//! and every load, store and atomic is an [`Access`].

use std::fmt::Debug;

use crate::code::Instruction;
use crate::failure::Step;
use crate::memory::Access;
use crate::wave::Wave;

/// Watches one work-group. An error stops the launch at the instruction in hand.
pub trait Observer: Debug + Send {
    fn before(&mut self, instruction: &Instruction, wave: &Wave) -> Step;

    /// The instruction is about to make an access. It makes one for each row of lanes and each
    /// address of a lane, and more if the lanes are 4 GiB apart.
    fn access(&mut self, access: &Access<'_>) -> Step;

    /// The instruction has run, and has not failed.
    fn after(&mut self, instruction: &Instruction, wave: &Wave) -> Step;

    /// Every wave has reached a barrier or ended, and they go on.
    fn barrier(&mut self);
}
