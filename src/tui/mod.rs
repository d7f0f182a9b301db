//! Draws the kiosk's state in a terminal.
