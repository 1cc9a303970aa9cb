name: overrides
