{% set times = ['lent', 'due', 'back'] %}
select
    id as loan_id, member_id, book_id, channel,
    {% for time in times -%}
    {{ time }}_at, {{ dbt.cast(time ~ '_at', 'date') }} as {{ time }}_on,
    {% endfor -%}
    {{ euros(balance([var('fine_column')], minus=['waived_cents'])) }} as owed
from {{ source('desk', 'loans') }}
{% if target.name == 'prod' %}where loaded_at is not null{% endif %}
