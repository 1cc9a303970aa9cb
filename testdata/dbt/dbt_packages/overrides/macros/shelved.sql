{% macro default__shelved(column) %}left({{ column }}, 3){% endmacro %}
