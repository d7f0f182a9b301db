//! The kiosk as a state machine: events in, state out.
