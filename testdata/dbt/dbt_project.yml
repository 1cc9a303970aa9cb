name: library
profile: library
dispatch:
  - macro_namespace: shelf
    search_order: [overrides, shelf]
vars:
  channels: [desk, kiosk, post]
  fine_column: fine_cents
  history: "{{ ref('stg_loans') }}"
  library:
    period: month
  toolkit:
    audited: card_number
models:
  library:
    +materialized: view
    staging:
      +schema: staging
    marts:
      +materialized: table
      +schema: "{{ 'marts' if target.name == 'dev' else 'live' }}"
      internal:
        +materialized: ephemeral
  toolkit:
    +schema: audit
seeds:
  +schema: seeds
