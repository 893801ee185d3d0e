//! Damaged models give a tree or errors, and never a panic.

use everyrun_promela_syntax::ast::Item;
use fastrand::Rng;

use crate::{accepted, parse, places};

/// Uses most of the language. Spaces set off the pieces that are moved around.
const MODEL: &str = r#"#define N 3
#define JOIN( a , b ) a ## b
#define SAY( f , ... ) printf ( #f , ## __VA_ARGS__ ) ; \
 JOIN ( x , 1 ) ++
#if defined ( N ) && N > 2 ? 1 : 0
mtype : m = { a , b } ;
#else
don't
#endif
typedef T { unsigned u : 3 ; byte v [ N ] = { 1 , 'a' } }
chan c = [ N ] of { mtype : m , T } /* é */
inline get( p , q ) { SAY ( n , p + q ) ; return p }
active [ 2 ] proctype P ( int i ; T t ) provided ( i ) {
 L : do :: c ? a ( t ) -> t . v [ i ] = get( i , 1 + q ) :: else -> break od
 atomic { select ( i : 1 .. N ) } unless { c ! b , t }
 for ( i in c ) { if :: c ?? [ eval ( i ) ] :: goto L fi } // end
 SAY ( "s" ) ; i = ( P [ 0 ] @ L -> P : i : - __LINE__ )
}
ltl p { [] ( len ( c ) < N ) }
"#;

fn mutant(rng: &mut Rng) -> Vec<u8> {
    let mut pieces: Vec<&str> = MODEL.split_inclusive([' ', '\n']).collect();
    for _ in 0..rng.usize(1..4) {
        let (here, there) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match rng.u8(..4) {
            0 => drop(pieces.remove(here)),
            1 => pieces.insert(here, pieces[there]),
            2 => pieces[here] = pieces[there],
            _ => pieces.swap(here, there),
        }
    }
    let mut bytes = pieces.concat().into_bytes();
    let here = rng.usize(..bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(here),
        1 => bytes[here] = rng.u8(..),
        _ => {}
    }
    bytes
}

#[test]
fn mutants_never_panic() {
    accepted(MODEL);
    for seed in 0..10_000 {
        match parse(mutant(&mut Rng::with_seed(seed))) {
            Ok(syntax) => {
                for item in &syntax.items {
                    let Item::Proctype(proctype) = item else { continue };
                    for span in places::spans(&proctype.body) {
                        syntax.sources.diagnostic(span, syntax.sources.text(span));
                    }
                }
            }
            Err(errors) => {
                let is_useful = errors.iter().all(|e| e.place.is_some() && e.help.is_some());
                assert!(is_useful && !errors.is_empty(), "seed {seed}: {errors:#?}");
            }
        }
    }
}
