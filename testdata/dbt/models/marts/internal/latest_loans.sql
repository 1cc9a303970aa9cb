with {% call ranked('numbered', 'member_id', order='lent_at desc') %}select * from {{ var('history') }}{% endcall %}
select {{ toolkit.all_but(ref('stg_loans'), ['channel', 'owed']) }} from numbered where place = 1
