select
    {% for part in ['year', 'quarter', 'month', 'week', 'day', 'hour', 'second'] %}
    {{ dbt.datediff('lent_at', 'back_at', part) }} as {{ part }}s_out,
    {% endfor %}
    {{ dbt.dateadd('day', 'l.book_id', 'due_at') }} as extended,
    {{ dbt.last_day('lent_on', 'quarter') }} as quarter_end,
    {{ dbt.split_part('book_isbn', "'-'", -1) }} as check_digit,
    {{ split_part(string_text='book_title', delimiter_text='shelf', part_number=1) }} as first_word,
    {{ dbt.position('shelf', 'book_isbn') }} as shelf_at,
    {{ dbt.replace('book_title', 'channel', 'shelf') }} as replaced,
    {{ dbt.right('book_isbn', 'member_id') }} as tail,
    {{ dbt.safe_cast('price', dbt.type_numeric()) }} as exact_price,
    {{ dbt.cast_bool_to_text('owed > 0') }} as owes,
    {{ dbt.array_concat(dbt.array_append('book_tags', 'channel'), dbt.array_construct(['shelf'])) }} as tags,
    {{ dbt.array_construct() }} as nothing,
    {{ dbt.string_literal(dbt.escape_single_quotes("it's")) }} as phrase,
    {{ dbt.current_timestamp() }} as built_at
from {{ ref('stg_loans') }} as l join {{ ref('stg_books') }} as b on b.book_id = l.book_id
