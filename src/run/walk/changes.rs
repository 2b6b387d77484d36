use std::cell::Cell;
use std::rc::Rc;

/// Whether anything has changed inside a region, and which handlers a change there notifies.
#[derive(Default)]
pub struct Changes {
    any: Cell<bool>,
    notify: Vec<&'static str>,
    outer: Option<Rc<Changes>>,
}

impl Changes {
    pub fn inner(self: &Rc<Self>, notify: Vec<&'static str>) -> Rc<Self> {
        Rc::new(Self { any: Cell::new(false), notify, outer: Some(Rc::clone(self)) })
    }

    pub fn any(&self) -> bool {
        self.any.get()
    }

    /// Marks this region and all around it, and gives the handlers that they notify.
    pub fn mark(&self) -> Vec<&'static str> {
        self.outwards().for_each(|region| region.any.set(true));
        self.handlers()
    }

    pub fn handlers(&self) -> Vec<&'static str> {
        self.outwards().flat_map(|region| &region.notify).copied().collect()
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |region| region.outer.as_deref())
    }
}
