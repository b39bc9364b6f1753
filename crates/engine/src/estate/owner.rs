//! The resource, in some state, that declares a record or an object.

use zonedrift_model::Resource;

#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub state: &'a str,
    pub resource: &'a Resource,
    /// How many earlier resources in the same state declare the same thing. Keeps finding ids
    /// distinct.
    pub duplicate_index: usize,
}

impl<'a> Owner<'a> {
    pub fn new(state: &'a str, resource: &'a Resource) -> Self {
        Self {
            state,
            resource,
            duplicate_index: 0,
        }
    }

    /// The sort key for several owners of one record or object.
    pub fn sort_key(&self) -> (&'a str, &'a str) {
        (self.state, &self.resource.address)
    }
}

/// A declared value, and the resource that declares it.
pub struct Claimed<'a, T> {
    pub owner: Owner<'a>,
    pub value: &'a T,
}

/// Appends a claim. Owners must be added in [`Owner::sort_key`] order.
pub fn claim<'a, T>(claims: &mut Vec<Claimed<'a, T>>, owner: Owner<'a>, value: &'a T) {
    let earlier = claims.last().filter(|last| last.owner.state == owner.state);
    let duplicate_index = earlier.map_or(0, |last| last.owner.duplicate_index + 1);
    claims.push(Claimed {
        owner: Owner {
            duplicate_index,
            ..owner
        },
        value,
    });
}
