{# Takes the place of Brian2's wrapper, in its templates as well as ours. `kernels.py` makes a C function of
   these two parts. #}
{% macro declarations() %}
{{ load_namespace }}
{% endmacro %}

{% macro body() %}
    cdef size_t _idx, _vectorisation_idx
    {% block maincode %}
    {% endblock %}
{% endmacro %}
