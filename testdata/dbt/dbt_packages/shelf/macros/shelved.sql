{% macro shelved(column) %}{{ adapter.dispatch('shelved', macro_namespace='shelf')(column) }}{% endmacro %}
{% macro postgres__shelved(column) %}null{% endmacro %}
