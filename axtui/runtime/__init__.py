"""Sessions and what drives them. Commands come in as method calls; `axtui.events` go out."""
