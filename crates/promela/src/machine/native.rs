//! Machine code: making it, and calling it.
//!
//! Calling is sound because of two things together. The lowering checks every offset that comes
//! from the model, so a routine stays inside the state that the context describes. And
//! [`super::Machine::call`] passes a context that describes the source, and buffers with the room
//! that [`super::Call`] states. Tests run the same routines in the interpreter, which checks every
//! access.

#![expect(unsafe_code, reason = "compiled routines make the search several times faster")]

use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;

use super::{Call, compile};
use crate::code::Routine;

/// Takes the context, the source, room for successors, a frame and a pid. Returns the routine's
/// result in the low byte, and the bytes emitted above that.
pub type Entry = unsafe extern "C" fn(*mut i32, *const u64, *mut u64, u32, u32) -> u64;

/// A compiled routine. It must not outlive its [`Compiler`].
#[derive(Clone, Copy)]
pub struct Native(Entry);

impl Native {
    /// Returns the routine's result and the words that it emitted.
    #[inline(always)]
    pub fn call(self, call: Call) -> (u32, usize) {
        let Call { context, source, out, frame, pid } = call;
        // SAFETY: see the module's comment.
        let result =
            unsafe { self.0(context.as_mut_ptr(), source.as_ptr(), out.as_mut_ptr(), frame, pid) };
        (result as u8 as u32, (result >> 11) as usize)
    }
}

/// Owns the memory of the code that it makes.
pub struct Compiler {
    module: Option<JITModule>,
    scratch: FunctionBuilderContext,
}

impl Compiler {
    /// `None` on a processor that Cranelift does not know.
    pub fn new() -> Option<Self> {
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [("opt_level", "speed"), ("enable_verifier", verify), ("unwind_info", "false")];
        let builder =
            JITBuilder::with_flags(&flags, cranelift_module::default_libcall_names()).ok()?;
        Some(Self { module: Some(JITModule::new(builder)), scratch: FunctionBuilderContext::new() })
    }

    /// `None` if the system refuses executable memory.
    pub fn compile(&mut self, routines: &[&Routine]) -> Option<Vec<Native>> {
        let module = self.module.as_mut()?;
        let mut context = module.make_context();
        let mut ids = Vec::new();
        for routine in routines {
            compile::translate(
                routine,
                &mut context.func,
                &mut self.scratch,
                module.target_config(),
            );
            let id = module.declare_anonymous_function(&context.func.signature).ok()?;
            let defined = module.define_function(id, &mut context);
            debug_assert!(defined.is_ok(), "{defined:?}");
            defined.ok()?;
            module.clear_context(&mut context);
            ids.push(id);
        }
        module.finalize_definitions().ok()?;
        let entry = |id| {
            // SAFETY: `translate` gave the function this signature, in the platform's convention.
            Native(unsafe {
                std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id))
            })
        };
        Some(ids.into_iter().map(entry).collect())
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: each `Native` lives in the `Routines` that owns this compiler.
            unsafe { module.free_memory() };
        }
    }
}
