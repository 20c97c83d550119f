{# Brian2's state update, as nested loops for a group that is laid out in rows and columns. Such a group has a
   variable `column`, and starts with `row` the names of those that are the same all along a row. The compiler
   then sees contiguous reads and constants in place of look-ups, and vectorises the inner loop. Long rows are
   taken in strips, so that what the columns share stays in the nearest cache. #}
{# ITERATE_ALL { _idx } #}
{# USES_VARIABLES { N } #}
{# ALLOWS_SCALAR_WRITE #}
{% extends 'common_group.pyx' %}

{% block maincode %}
    cdef size_t _row, _column, _first, _strip, _start, _stop, _columns = N, _rows = 1, _strips = 1
    {% set _width = 384 %}
    {% set _prefix = '_array_' ~ owner.name ~ '_' %}
    {% set _gridded = owner._neuromodel_columns is defined and _prefix ~ 'column[_idx]' in vector_code %}
    {% if _gridded %}
    _columns = {{_prefix}}column[N - 1] + 1
    _rows = N // _columns
    _strips = max(_columns // {{_width}}, 1)
    {% endif %}
    _vectorisation_idx = 1
    {{ scalar_code | autoindent }}

    for _strip in range(_strips):
        _start = _strip * {{_width}}
        _stop = _start + {{_width}} if _strip + 1 < _strips else _columns
        for _row in range(_rows):
            _first = _row * _columns
            {% for _line in vector_code.splitlines() if _gridded and _prefix ~ 'row' in _line %}
            {{ _line | replace('[_idx]', '[_first]') }}
            {% endfor %}
            for _column in range(_start, _stop):
                _idx = _first + _column
                _vectorisation_idx = _idx
                {% for _line in vector_code.splitlines() if not (_gridded and _prefix ~ 'row' in _line) %}
                {{ _line | replace('[column]', '[_column]') if _gridded else _line }}
                {% endfor %}
{% endblock %}
