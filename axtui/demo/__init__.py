"""A scripted model and a sample project, for trying axtui without a provider."""
