select member_id,
    {{ dbt.any_value('channel') }} as some_channel,
    {{ dbt.bool_or('back_at > due_at') }} as ever_late,
    {{ dbt.listagg('channel', "', '", 'order by lent_at') }} as channels,
    {{ dbt.listagg('channel', limit_num=2) }} as two_channels
from {{ ref('stg_loans') }}
where member_id in (select member_id from {{ ref('stg_members') }} {{ dbt.except() }} select member_id from {{ ref('member_activity') }})
group by 1
