select
    {{ renamed({'id': 'member_id', 'Card No': 'card_number', 'email': none, 'branch_code': none}) }},
    {{ toolkit.label(['first_name', 'last_name']) }} as label,
    {{ first_known(['email', 'last_name', 'first_name']) }} as contact,
    {{ dbt.length('email') }} as weight,
    {{ dbt.date_trunc(var('period'), 'joined_at') }} as joined_{{ var('period') }}
from {{ source('desk', 'members') }}
