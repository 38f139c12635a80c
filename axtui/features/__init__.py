"""Optional behaviour of a session, each part a `runtime.features.Feature`."""
