//! The resource, in some state, that declares a record or an object.

use zonedrift_model::Resource;

#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub state: &'a str,
    pub resource: &'a Resource,
    /// How many addresses before this one, in the same state, claim the same thing.
    pub twin: usize,
}

impl<'a> Owner<'a> {
    pub fn new(state: &'a str, resource: &'a Resource) -> Self {
        Self {
            state,
            resource,
            twin: 0,
        }
    }

    /// The order of the owners of one thing.
    pub fn rank(&self) -> (&'a str, &'a str) {
        (self.state, &self.resource.address)
    }
}

pub struct Owned<'a, T> {
    pub owner: Owner<'a>,
    pub value: &'a T,
}

/// Adds an owner, which must come in the order of [`Owner::rank`].
pub fn claim<'a, T>(claims: &mut Vec<Owned<'a, T>>, owner: Owner<'a>, value: &'a T) {
    let earlier = claims.last().filter(|last| last.owner.state == owner.state);
    let twin = earlier.map_or(0, |last| last.owner.twin + 1);
    claims.push(Owned {
        owner: Owner { twin, ..owner },
        value,
    });
}
