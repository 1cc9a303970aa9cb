sources:
  - name: desk
    schema: raw
    tables:
      - name: members
      - name: books
        identifier: "books_v{{ var('books_version', 2) }}"
      - name: loans
  - name: raw
    tables: [{name: old_loans}, {name: watermarks}]
