//! What an operator can do, shared by the screen and the command line.
