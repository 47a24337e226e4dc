//! Which code a GPU runs.

use amdgpu_code_object::TargetId;

use crate::binding::{Agent, Isa, RuntimeError};
use crate::launch::error::code::CodeProblem;
use crate::launch::error::{Error, Result};

impl Agent {
    /// The target to compile for, with this GPU's `xnack` and `sramecc` settings.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) for any other agent, and [`CodeProblem::UnknownIsa`](crate::CodeProblem::UnknownIsa) if the name that ROCr
    /// gives is not a target ID.
    #[doc(alias = "gcnArchName")]
    pub fn target(&self) -> Result<TargetId> {
        self.isas()?.next().ok_or(RuntimeError::NotAGpu)?.target()
    }
}

impl Isa {
    /// The name, as a target to compile for or to match code objects against.
    ///
    /// # Errors
    ///
    /// [`CodeProblem::UnknownIsa`](crate::CodeProblem::UnknownIsa) if the name is not a target ID.
    pub fn target(&self) -> Result<TargetId> {
        let name = self.name()?;
        name.parse()
            .map_err(|_| Error::Code(CodeProblem::UnknownIsa { name }))
    }
}
