//! The newest frame, from a device, from files or from the simulation.
