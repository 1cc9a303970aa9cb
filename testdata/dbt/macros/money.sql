{% macro euros(cents, digits=2) %}{{ return(adapter.dispatch('euros')(cents, digits)) }}{% endmacro %}
{% macro default__euros(cents, digits) %}0{% endmacro %}
{% macro postgres__euros(cents, digits) %}round({{ cents }} / 100.0, {{ digits }}){% endmacro %}

{% macro balance(plus, minus=[]) -%}
  {%- set terms = [] -%}
  {%- for column in plus + minus %}{% do terms.append(('+' if column in plus else '-') ~ ' coalesce(%s, 0)' % column) %}{% endfor -%}
  (0 {{ terms | join(' ') }})
{%- endmacro %}
