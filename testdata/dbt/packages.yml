packages:
  - {git: toolkit}
  - {git: shelf}
  - {git: overrides}
