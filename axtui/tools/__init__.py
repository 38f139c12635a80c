"""What a model can do: one module per tool or family, behind `base.Tool`."""
