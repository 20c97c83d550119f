{# Brian2's state update, as two loops for a group laid out in rows and columns. Its `row` and `column` then
   come from the loop counters, so the compiler sees contiguous reads in place of look-ups, and vectorises. #}
{# ITERATE_ALL { _idx } #}
{# USES_VARIABLES { N } #}
{# ALLOWS_SCALAR_WRITE #}
{% extends 'common_group.pyx' %}

{% block maincode %}
    cdef size_t _row, _column, _columns = N
    {% set _prefix = '_array_' ~ owner.name %}
    {% set _code = vector_code %}
    {% if _prefix ~ '_column[_idx]' in vector_code %}
    _columns = {{_prefix}}_column[N - 1] + 1
    {% set _code = vector_code | replace(_prefix ~ '_row[_idx]', '_row') | replace(_prefix ~ '_column[_idx]', '_column')
                               | replace('[row]', '[_row]') | replace('[column]', '[_column]') %}
    {% endif %}
    _vectorisation_idx = 1
    {{ scalar_code | autoindent }}

    for _row in range(N // _columns):
        for _column in range(_columns):
            _idx = _row * _columns + _column
            _vectorisation_idx = _idx
            {{ _code | autoindent }}
{% endblock %}
