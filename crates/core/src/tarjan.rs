//! Strongly connected components, by Tarjan's algorithm without recursion.

const NONE: usize = usize::MAX;

/// The component of each state. No edge leads to a component with a higher number.
pub fn components<E>(states: &[Vec<E>], target: impl Fn(&E) -> usize) -> Vec<usize> {
    let mut components = vec![NONE; states.len()];
    // A state's place in `open` serves as its index.
    let mut low = vec![NONE; states.len()];
    let (mut open, mut path, mut count) = (Vec::new(), Vec::new(), 0);
    for root in 0..states.len() {
        let mut next = Some(root).filter(|&root| low[root] == NONE);
        loop {
            if let Some(state) = next.take() {
                low[state] = open.len();
                path.push((state, open.len(), states[state].iter().map(&target).peekable()));
                open.push(state);
            }
            let Some((state, index, targets)) = path.last_mut() else { break };
            match targets.peek().copied() {
                Some(target) if low[target] == NONE => next = Some(target),
                Some(target) => {
                    if components[target] == NONE {
                        low[*state] = low[*state].min(low[target]);
                    }
                    targets.next();
                }
                None => {
                    if low[*state] == *index {
                        open.drain(*index..).for_each(|member| components[member] = count);
                        count += 1;
                    }
                    path.pop();
                }
            }
        }
    }
    components
}
