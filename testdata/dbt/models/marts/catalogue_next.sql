select book_id, book_isbn || book_title as title, shelf from {{ ref('stg_books') }}
