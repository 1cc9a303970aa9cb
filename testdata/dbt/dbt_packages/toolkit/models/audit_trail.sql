{{ config(schema='also_overruled') }}
select {{ var('audited') }} as audited, {{ row_key(['member_id', 'email']) }} as row_key from {{ ref('stg_members') }}
