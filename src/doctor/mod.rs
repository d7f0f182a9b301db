//! Checks that a machine is fit to run the kiosk.
