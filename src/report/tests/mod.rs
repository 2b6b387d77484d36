//! What each form prints for a given series of events.
