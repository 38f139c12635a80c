"""The full-screen client. The only package that imports Textual."""
