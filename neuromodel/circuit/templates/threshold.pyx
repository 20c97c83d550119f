{# Brian2's threshold test. Spikes are rare, so each block of cells is first counted in a loop that vectorises,
   and searched only if one of them fires. #}
{# USES_VARIABLES { N } #}
{% extends 'common_group.pyx' %}

{% block maincode %}
    {% set _events = get_array_name(eventspace_variable) %}
    cdef size_t _block, _first, _last, _found, _count = 0, _size = N
    _vectorisation_idx = 1
    {{ scalar_code | autoindent }}

    for _block in range((_size + 63) >> 6):
        _first = _block << 6
        _last = min(_first + 64, _size)
        _found = 0
        for _idx in range(_first, _last):
            _vectorisation_idx = _idx
            {{ vector_code | autoindent }}
            _found += _cond
        if _found:
            for _idx in range(_first, _last):
                _vectorisation_idx = _idx
                {{ vector_code | autoindent }}
                if _cond:
                    {{_events}}[_count] = _idx
                    _count += 1
                    {% if _uses_refractory %}
                    {{not_refractory}}[_idx] = False
                    {{lastspike}}[_idx] = {{t}}
                    {% endif %}
    {{_events}}[N] = _count
{% endblock %}
