library:
  target: dev
  outputs:
    dev: {type: postgres, schema: lib}
