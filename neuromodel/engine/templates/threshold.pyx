{# Brian2's threshold test. Spikes are rare, so each block of cells is first tested in a loop that vectorises,
   and searched only if one of them fires. #}
{# USES_VARIABLES { N } #}
{% extends 'common_group.pyx' %}

{% block maincode %}
    {% set _events = get_array_name(eventspace_variable) %}
    cdef size_t _block, _first, _offset, _count = 0, _size = N
    cdef int64_t _found
    _vectorisation_idx = 1
    {{ scalar_code | autoindent }}

    for _block in range((_size + 31) >> 5):
        _first = _block << 5
        _found = _first + 32 > _size
        if not _found:
            for _offset in range(32):
                _idx = _vectorisation_idx = _first + _offset
                {{ vector_code | autoindent }}
                _found |= _cond
        if _found:
            for _idx in range(_first, min(_first + 32, _size)):
                _vectorisation_idx = _idx
                {{ vector_code | autoindent }}
                {# Without a branch to mispredict: the entry counts only if the cell fires. #}
                {{_events}}[_count] = _idx
                _count += _cond
                {% if _uses_refractory %}
                if _cond:
                    {{not_refractory}}[_idx] = False
                    {{lastspike}}[_idx] = {{t}}
                {% endif %}
    {{_events}}[N] = _count
{% endblock %}
