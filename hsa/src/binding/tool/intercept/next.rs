//! Replacing a function, and calling the one that was there.

use crate::binding::tool::session::Session;

#[inline]
pub(super) fn session() -> &'static Session {
    Session::current().expect("functions are replaced once there is a session")
}

/// Defines functions with the names of ROCr's, and `replace`, which puts them in a table. In each,
/// `next` is the function that it has replaced.
macro_rules! replacements {
    ($next:ident: $(
        fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block
    )*) => {
        $(unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            let next = $crate::binding::tool::intercept::next::session().next.$name;
            let $next = next.expect("only a function that is there is replaced");
            // A child has none of our threads, and its copies of our locks may be held for ever.
            if $crate::binding::process::is_forked() {
                // SAFETY: the arguments are the program's.
                return unsafe { $next($($argument),*) };
            }
            $body
        })*

        pub(super) fn replace(functions: &mut hsa_sys::ApiFunctions) {
            $(functions.$name = functions.$name.and(Some($name as _));)*
        }
    };
}

pub(super) use replacements;
