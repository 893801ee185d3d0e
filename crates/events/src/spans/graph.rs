//! Directed graphs, walked without recursion.

pub type Edge = (u32, u32);

pub struct Graph {
    /// By node: where its successors start, and then their number.
    first: Vec<u32>,
    successors: Vec<u32>,
}

impl Graph {
    pub fn new(nodes: usize, edges: impl Iterator<Item = Edge> + Clone) -> Self {
        let mut first = vec![0; nodes + 1];
        edges.clone().for_each(|(from, _)| first[from as usize] += 1);
        let mut total = 0;
        for count in &mut first {
            total += *count;
            *count = total;
        }
        let mut successors = vec![0; total as usize];
        for (from, to) in edges {
            first[from as usize] -= 1;
            successors[first[from as usize] as usize] = to;
        }
        Self { first, successors }
    }

    pub fn successors(&self, node: usize) -> &[u32] {
        &self.successors[self.first[node] as usize..self.first[node + 1] as usize]
    }

    /// By node: the number of its strongly connected component. No edge leads to a greater one.
    pub fn components(&self) -> Vec<u32> {
        const NONE: u32 = u32::MAX;
        let nodes = self.first.len() - 1;
        let (mut component, mut low) = (vec![NONE; nodes], vec![NONE; nodes]);
        // Each step is a node, its height in `open`, and how many of its successors are done.
        let mut path: Vec<(usize, u32, usize)> = Vec::new();
        let mut open = Vec::new();
        let mut count = 0;
        for root in 0..nodes {
            path.extend((low[root] == NONE).then_some((root, 0, 0)));
            while let Some(&mut (node, height, ref mut done)) = path.last_mut() {
                if low[node] == NONE {
                    low[node] = height;
                    open.push(node);
                }
                match self.successors(node).get(*done).map(|&it| it as usize) {
                    Some(next) if low[next] == NONE => path.push((next, open.len() as u32, 0)),
                    Some(next) => {
                        *done += 1;
                        if component[next] == NONE {
                            low[node] = low[node].min(low[next]);
                        }
                    }
                    None => {
                        path.pop();
                        if low[node] == height {
                            open.drain(height as usize..).for_each(|it| component[it] = count);
                            count += 1;
                        }
                    }
                }
            }
        }
        component
    }
}
