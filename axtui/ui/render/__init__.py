"""Pure functions from text to styled rows. Nothing here knows of Textual or of a session."""
