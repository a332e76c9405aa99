"""The parts of the `features` suite: its inputs, the calls and commands, and how they are timed."""
