"""What takes the composer's place for a while. Dialogs are plain objects, so a key never finds one half open."""
