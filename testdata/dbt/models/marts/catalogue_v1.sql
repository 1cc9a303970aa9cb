select book_id, book_title as title from {{ ref('stg_books') }}
