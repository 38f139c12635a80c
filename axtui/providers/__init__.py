"""Model providers: one module per wire protocol, behind `base.Provider`."""
