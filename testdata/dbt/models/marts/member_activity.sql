{% set totals %}
    select member_id
    {% for channel in var('channels') if channel != 'post' %}
        , count(*) filter (where channel = '{{ channel }}') as {{ channel }}_loans
        , sum(case when channel = '{{ channel }}' then owed end) as {{ channel | upper }}_owed
    {% endfor %}
    from {{ ref('stg_loans') }} group by 1
{% endset %}
with totals as ({{ totals }})
select m.member_id, m.label, b."Region", latest.due_on,
    {% for channel in var('channels')[:2] %}{{ channel }}_owed {{ '+' if not loop.last }}{% endfor %} as owed,
    totals.desk_loans
from {{ ref('stg_members') }} as m
join totals using (member_id)
left join {{ ref('library', 'latest_loans') }} as latest on latest.member_id = m.member_id
left join {{ ref('branches') }} as b on b.code = m.branch_code
