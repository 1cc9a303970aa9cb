{% macro label(columns) %}{{ return(adapter.dispatch('label', 'toolkit')(columns)) }}{% endmacro %}
{% macro postgres__label(columns) %}{{ columns[0] }}{% endmacro %}

{% macro row_key(columns) %}
  {%- set parts = [] %}
  {%- for column in columns %}{% do parts.append("coalesce(" ~ dbt.cast(column, dbt.type_string()) ~ ", '')") %}{% endfor %}
  {{- dbt.hash(dbt.concat(parts)) }}
{% endmacro %}

{% macro names_in(relation, without=[]) %}
  {{ return(adapter.get_columns_in_relation(relation) | map(attribute='name') | reject('in', without) | list) }}
{% endmacro %}

{% macro all_but(relation, without, prefix='') %}
  {% for name in toolkit.names_in(relation, without) %}{{ adapter.quote(name) }} as {{ adapter.quote(prefix ~ name) }}{{ ', ' if not loop.last }}{% endfor %}
{% endmacro %}

{% macro stacked(relations) %}
  {% set all = namespace(names=[]) %}
  {% for relation in relations %}{% set all.names = (all.names + toolkit.names_in(relation)) | unique | list %}{% endfor %}
  {% for relation in relations %}
    {% set own = toolkit.names_in(relation) %}
    select {% for name in all.names %}{{ name if name in own else 'null' }}::text as {{ name }}, {% endfor %}{{ dbt.string_literal(relation.identifier) }} as origin
    from {{ relation }}
    {% if not loop.last %}union all{% endif %}
  {% endfor %}
{% endmacro %}
