"""Tools that need their session: batch, recipes, subagents, the checklist and questions."""
