"""The parts of the screen around the transcript, as functions from state to rows."""
