//! What a model may not exceed. Together these bound the time, memory and stack that any input
//! can take, here and in whatever walks the tree. Each is far above what real models need.

/// The bytes in a model and all that it includes, counting a file each time it is included.
pub const SOURCE_BYTES: usize = 32 << 20;

/// How many `#include` directives are carried out.
pub const INCLUDES: usize = 10_000;

/// How deeply included files nest.
pub const INCLUDE_DEPTH: usize = 200;

/// How many tokens macros and inlines produce in all. A long token counts as several.
pub const EXPANDED_TOKENS: usize = 4_000_000;

/// How deeply macro calls nest in each other's arguments, and operators in an `#if`.
pub const PREPROCESSOR_DEPTH: usize = 500;

/// The bytes in a name.
pub const NAME_BYTES: usize = 1024;

/// How deeply statements nest, through inline calls too.
pub const STATEMENT_DEPTH: usize = 1000;

/// The depth of an expression's tree. Parentheses and each operator of a chain such as
/// `a || b || c` add one level.
pub const EXPRESSION_DEPTH: usize = 10_000;

/// The stack that is enough to parse and drop the deepest tree, even in an unoptimised build.
pub const STACK_BYTES: usize = 128 << 20;

/// How many errors are reported, and how many warnings.
pub const DIAGNOSTICS: usize = 20;

/// How many macros, and how many inline calls, the notes of one diagnostic name.
pub const NOTES: usize = 8;

/// The tokens after which [`Sources::text`](crate::Sources::text) breaks off with an ellipsis.
pub const QUOTED_TOKENS: usize = 500;
