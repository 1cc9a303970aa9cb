select old.title as before, new.title as after
from {{ ref('catalogue') }} as old join {{ ref('catalogue', v=2) }} as new on new.book_id = old.book_id
