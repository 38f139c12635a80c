"""OpenAI Responses, used without server-side state."""
