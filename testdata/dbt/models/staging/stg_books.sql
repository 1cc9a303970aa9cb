{%- set books = source('desk', 'books') -%}
select
    {{ toolkit.all_but(books, ['loaded_at', 'price_cents'], prefix='book_') }},
    {{ euros('price_cents', digits=0) }} as price,
    {{ shelf.shelved('isbn') }} as shelf
from {{ books }}
