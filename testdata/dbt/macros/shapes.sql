{% macro renamed(pairs) %}
  {%- for old, new in pairs.items() %}
    {{ adapter.quote(old) if ' ' in old else old }} as {{ new or old }}{{ ',' if not loop.last }}
  {%- endfor %}
{% endmacro %}

{% macro first_known(columns) -%}
  {%- if columns | length == 1 %}{{ columns[0] }}{% else %}coalesce({{ columns[0] }}, {{ first_known(columns[1:]) }}){% endif -%}
{%- endmacro %}

{% macro ranked(name, by) %}
  {{ name }} as (select *, row_number() over (partition by {{ by }} order by {{ kwargs.get('order', by) }}) as place from ({{ caller() }}) as inner_rows)
{% endmacro %}

{% macro generate_alias_name(custom_alias_name=none, node=none) -%}
  {{ ('t_' if node.config.materialized == 'incremental' else '') ~ dbt.default__generate_alias_name(custom_alias_name, node) }}
{%- endmacro %}

{# The root project's default comes before the package's PostgreSQL version, and before dbt's. #}
{% macro default__label(columns) %}concat_ws('/', {{ columns | reverse | join(', ') }}, branch_code){% endmacro %}
{% macro default__length(text) %}(length({{ text }}) + id){% endmacro %}
{# The search order of shelf leaves the root project out. #}
{% macro postgres__shelved(column) %}title{% endmacro %}
