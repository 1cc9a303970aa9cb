{% set kind = 'incremental' %}
{{ config(materialized=kind, alias='log') }}
select
    {{ toolkit.row_key(['loan_id', 'lent_at']) }} as log_key,
    {% if is_incremental() %} back_at {% else %} lent_at {% endif %} as seen_at
from {{ ref('stg_loans') }}
{% if is_incremental() %}
where due_at > (select max(reached) from {{ source('raw', 'watermarks') }} where model = '{{ this.name }}')
{% endif %}
