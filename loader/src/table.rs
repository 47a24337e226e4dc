//! The function table that each -sys crate declares.

/// Declares a table of C functions and the ways to fill it.
///
/// `anchor` is a function that every release exports. The calling crate has a feature `link`.
#[doc(hidden)]
#[macro_export]
macro_rules! entry_points {
    (
        $(#[$attribute:meta])*
        pub struct $table:ident;
        component: $component:ident;
        anchor: $anchor:ident;
        $($(#[$documentation:meta])* pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone)]
        #[non_exhaustive]
        pub struct $table {
            $(
                $(#[$documentation])*
                pub $name: Option<unsafe extern "C" fn($($argument: $type),*) $(-> $result)?>,
            )*
            library: Option<::std::sync::Arc<$crate::Library>>,
        }

        const _: () = {
            use ::std::ffi::{CStr, c_void};
            use ::std::path::{Path, PathBuf};
            use ::std::{fmt, mem, ptr};
            use $crate::{Library, LoadError, $component};

            static LOADED: $crate::__OnceCell<$table> = $crate::__OnceCell::new();

            impl $table {
                /// The table that the whole process shares. The first successful call finds and
                /// loads the library. With the feature `link`, it uses the linked library.
                ///
                /// # Errors
                ///
                /// No library could be loaded. The error lists each place tried, and a later call
                /// searches again.
                pub fn load() -> Result<&'static Self, LoadError> {
                    LOADED.get_or_try_init(|| {
                        #[cfg(feature = "link")]
                        return Ok(Self::linked());
                        #[cfg(not(feature = "link"))]
                        // SAFETY: `find` returns the component that these signatures describe.
                        return $component.find().map(|found| unsafe { Self::from_library(found) });
                    })
                }

                /// The process's table, if [`load`](Self::load) has succeeded. Loads nothing.
                pub fn loaded() -> Option<&'static Self> {
                    LOADED.get()
                }

                /// Whether [`load`](Self::load) succeeds. The library stays loaded if so.
                pub fn is_available() -> bool {
                    Self::load().is_ok()
                }

                /// Every file or bare library name that [`load`](Self::load) would try now, in
                /// order. Loads nothing.
                pub fn candidates() -> Vec<PathBuf> {
                    #[cfg(feature = "link")]
                    return Self::linked().path().map(Into::into).into_iter().collect();
                    #[cfg(not(feature = "link"))]
                    return $component.candidates();
                }

                /// A table for this library file, which is never unloaded. A bare name is left to
                /// the system's search.
                ///
                /// # Errors
                ///
                /// The file cannot be opened, or is some other library.
                ///
                /// # Safety
                ///
                /// The file's initialisers run, and its functions must have this table's
                /// signatures. Two releases of Comgr in one process can crash it.
                pub unsafe fn from_path(path: impl AsRef<Path>) -> Result<Self, LoadError> {
                    // SAFETY: the caller vouches for the file and its signatures.
                    unsafe { Ok(Self::from_library($component.open(path.as_ref())?)) }
                }

                /// A table of the addresses that `resolve` gives for each C name. Null leaves a
                /// slot empty.
                ///
                /// # Safety
                ///
                /// Each address must be a function with its slot's signature that stays valid for
                /// as long as the table or any copy of it is used.
                pub unsafe fn from_resolver(mut resolve: impl FnMut(&CStr) -> *mut c_void) -> Self {
                    // SAFETY: the caller vouches for the addresses.
                    unsafe { Self::fill(&mut resolve) }
                }

                /// A table for the shared library that was linked at build time. Functions are
                /// still found by name, so any release links.
                #[cfg(feature = "link")]
                pub fn linked() -> Self {
                    unsafe extern "C" {
                        fn $anchor();
                    }
                    // Without a reference the linker would drop the library as unneeded.
                    ::std::hint::black_box($anchor as unsafe extern "C" fn());
                    match $component.mapped() {
                        // SAFETY: it is the component that these signatures describe.
                        Some(library) => unsafe { Self::from_library(library) },
                        // SAFETY: there is no address to be wrong.
                        None => unsafe { Self::fill(&mut |_| ptr::null_mut()) },
                    }
                }

                /// The file that is really mapped, with symbolic links resolved. `None` for a
                /// table from a resolver.
                pub fn path(&self) -> Option<&Path> {
                    self.library.as_deref().map(Library::path)
                }

                /// The address of anything that the library exports, by its C name. It reaches
                /// functions that are newer than this table, and stays valid until the process ends.
                /// `None` if there is no such symbol, and for a table from a resolver.
                pub fn symbol(&self, name: &CStr) -> Option<ptr::NonNull<c_void>> {
                    ptr::NonNull::new(self.library.as_ref()?.symbol(name))
                }

                /// The C names of the functions that this release lacks, whose slots are `None`.
                pub fn missing(&self) -> Vec<&'static str> {
                    let slots = [$((stringify!($name), self.$name.is_none())),*];
                    slots.into_iter().filter_map(|(name, empty)| empty.then_some(name)).collect()
                }

                unsafe fn from_library(library: Library) -> Self {
                    // SAFETY: the caller vouches for the signatures, and a `Library` stays mapped.
                    let table = unsafe { Self::fill(&mut |name| library.symbol(name)) };
                    Self { library: Some(library.into()), ..table }
                }

                // Not generic, so that its code is compiled once, here.
                unsafe fn fill(resolve: &mut dyn FnMut(&CStr) -> *mut c_void) -> Self {
                    let mut address = |name: &str| {
                        CStr::from_bytes_with_nul(name.as_bytes())
                            .map_or(ptr::null_mut(), &mut *resolve)
                    };
                    Self {
                        $(
                            // SAFETY: an optional function pointer has a pointer's layout, with
                            // null as `None`. The caller vouches for the signature.
                            $name: unsafe {
                                mem::transmute::<
                                    *mut c_void,
                                    Option<unsafe extern "C" fn($($type),*) $(-> $result)?>,
                                >(address(concat!(stringify!($name), "\0")))
                            },
                        )*
                        library: None,
                    }
                }
            }

            impl fmt::Debug for $table {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.debug_struct(stringify!($table))
                        .field("path", &self.path())
                        .field("missing", &self.missing())
                        .finish_non_exhaustive()
                }
            }
        };
    };
}
