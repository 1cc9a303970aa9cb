name: toolkit
vars:
  audited: email
models:
  toolkit:
    +schema: overruled
